// RUN: relayout-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func @shuffle(
// CHECK-NEXT: nn.shuffle %arg0 axis 1 groups 2
// CHECK-NEXT: return
func.func @shuffle(%x: tensor<1x6x5xf32>) -> tensor<1x6x5xf32> {
  %0 = nn.reshape %x to [1, 2, 3, 5] : (tensor<1x6x5xf32>) -> tensor<1x2x3x5xf32>
  %1 = nn.transpose %0 [0, 2, 1, 3] : (tensor<1x2x3x5xf32>) -> tensor<1x3x2x5xf32>
  %2 = nn.reshape %1 to [1, 6, 5] : (tensor<1x3x2x5xf32>) -> tensor<1x6x5xf32>
  return %2 : tensor<1x6x5xf32>
}

// CHECK-LABEL: func @shuffle_with_dynamic_batch(
// CHECK-NEXT: nn.shuffle %arg0 axis 1 groups 2
// CHECK-NEXT: return
func.func @shuffle_with_dynamic_batch(%x: tensor<?x6x5xf32>) -> tensor<?x6x5xf32> {
  %0 = nn.reshape %x to [0, 2, 3, 5] : (tensor<?x6x5xf32>) -> tensor<?x2x3x5xf32>
  %1 = nn.transpose %0 [0, 2, 1, 3] : (tensor<?x2x3x5xf32>) -> tensor<?x3x2x5xf32>
  %2 = nn.reshape %1 to [0, 6, 5] : (tensor<?x3x2x5xf32>) -> tensor<?x6x5xf32>
  return %2 : tensor<?x6x5xf32>
}

// CHECK-LABEL: func @swap_of_other_axes(
// CHECK-NEXT: nn.reshape %arg0 to [1, 2, 3, 5] :
// CHECK-NEXT: nn.transpose %0 [0, 1, 3, 2] :
// CHECK-NEXT: nn.reshape %1 to [1, 6, 5] :
func.func @swap_of_other_axes(%x: tensor<1x6x5xf32>) -> tensor<1x6x5xf32> {
  %0 = nn.reshape %x to [1, 2, 3, 5] : (tensor<1x6x5xf32>) -> tensor<1x2x3x5xf32>
  %1 = nn.transpose %0 [0, 1, 3, 2] : (tensor<1x2x3x5xf32>) -> tensor<1x2x5x3xf32>
  %2 = nn.reshape %1 to [1, 6, 5] : (tensor<1x2x5x3xf32>) -> tensor<1x6x5xf32>
  return %2 : tensor<1x6x5xf32>
}

// CHECK-LABEL: func @swap_then_another_shape(
// CHECK-NEXT: nn.reshape %arg0 to [1, 2, 3, 5] :
// CHECK-NEXT: nn.transpose %0 [0, 2, 1, 3] :
// CHECK-NEXT: nn.reshape %1 to [1, 3, 10] :
func.func @swap_then_another_shape(%x: tensor<1x6x5xf32>) -> tensor<1x3x10xf32> {
  %0 = nn.reshape %x to [1, 2, 3, 5] : (tensor<1x6x5xf32>) -> tensor<1x2x3x5xf32>
  %1 = nn.transpose %0 [0, 2, 1, 3] : (tensor<1x2x3x5xf32>) -> tensor<1x3x2x5xf32>
  %2 = nn.reshape %1 to [1, 3, 10] : (tensor<1x3x2x5xf32>) -> tensor<1x3x10xf32>
  return %2 : tensor<1x3x10xf32>
}

// CHECK-LABEL: func @concat_undoes_split(
// CHECK-NEXT: return %arg0
func.func @concat_undoes_split(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = nn.slice %x axis 0 start 0 extent 3 : (tensor<8xf32>) -> tensor<3xf32>
  %1 = nn.slice %x axis 0 start 3 extent 5 : (tensor<8xf32>) -> tensor<5xf32>
  %2 = nn.concat %0, %1 axis 0 : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  return %2 : tensor<8xf32>
}

// CHECK-LABEL: func @concat_of_neighbouring_slices(
// CHECK-NEXT: %[[JOINED:.*]] = nn.slice %arg0 axis 0 start 1 extent 5
// CHECK-NEXT: nn.concat %arg1, %[[JOINED]] axis 0
func.func @concat_of_neighbouring_slices(%x: tensor<8xf32>, %y: tensor<4xf32>) -> tensor<9xf32> {
  %0 = nn.slice %x axis 0 start 1 extent 2 : (tensor<8xf32>) -> tensor<2xf32>
  %1 = nn.slice %x axis 0 start 3 extent 3 : (tensor<8xf32>) -> tensor<3xf32>
  %2 = nn.concat %y, %0, %1 axis 0 : (tensor<4xf32>, tensor<2xf32>, tensor<3xf32>) -> tensor<9xf32>
  return %2 : tensor<9xf32>
}

// CHECK-LABEL: func @concat_swaps_slices(
// CHECK-NEXT: nn.slice %arg0 axis 0 start 0 extent 3 :
// CHECK-NEXT: nn.slice %arg0 axis 0 start 3 extent 5 :
// CHECK-NEXT: nn.concat %1, %0 axis 0 :
func.func @concat_swaps_slices(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = nn.slice %x axis 0 start 0 extent 3 : (tensor<8xf32>) -> tensor<3xf32>
  %1 = nn.slice %x axis 0 start 3 extent 5 : (tensor<8xf32>) -> tensor<5xf32>
  %2 = nn.concat %1, %0 axis 0 : (tensor<5xf32>, tensor<3xf32>) -> tensor<8xf32>
  return %2 : tensor<8xf32>
}

// CHECK-LABEL: func @concat_of_slices_of_two_values(
// CHECK-NEXT: nn.slice %arg0 axis 0 start 0 extent 3 :
// CHECK-NEXT: nn.slice %arg1 axis 0 start 3 extent 5 :
// CHECK-NEXT: nn.concat %0, %1 axis 0 :
func.func @concat_of_slices_of_two_values(%x: tensor<8xf32>, %y: tensor<8xf32>) -> tensor<8xf32> {
  %0 = nn.slice %x axis 0 start 0 extent 3 : (tensor<8xf32>) -> tensor<3xf32>
  %1 = nn.slice %y axis 0 start 3 extent 5 : (tensor<8xf32>) -> tensor<5xf32>
  %2 = nn.concat %0, %1 axis 0 : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  return %2 : tensor<8xf32>
}

// CHECK-LABEL: func @concat_of_slices_with_a_step(
// CHECK-NEXT: nn.slice %arg0 axis 0 start 0 extent 2 step 2 :
// CHECK-NEXT: nn.slice %arg0 axis 0 start 2 extent 2 :
// CHECK-NEXT: nn.concat %0, %1 axis 0 :
func.func @concat_of_slices_with_a_step(%x: tensor<8xf32>) -> tensor<4xf32> {
  %0 = nn.slice %x axis 0 start 0 extent 2 step 2 : (tensor<8xf32>) -> tensor<2xf32>
  %1 = nn.slice %x axis 0 start 2 extent 2 : (tensor<8xf32>) -> tensor<2xf32>
  %2 = nn.concat %0, %1 axis 0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  return %2 : tensor<4xf32>
}

// CHECK-LABEL: func @concat_extends_an_earlier_one(
// CHECK-NEXT: %[[PREFIX:.*]] = nn.concat %arg0, %arg1 axis 0
// CHECK-NEXT: nn.concat %[[PREFIX]], %arg2 axis 0
func.func @concat_extends_an_earlier_one(%x: tensor<4xf32>, %y: tensor<4xf32>, %z: tensor<4xf32>)
    -> (tensor<8xf32>, tensor<12xf32>) {
  %0 = nn.concat %x, %y axis 0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  %1 = nn.concat %x, %y, %z axis 0 : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<12xf32>
  return %0, %1 : tensor<8xf32>, tensor<12xf32>
}

// CHECK-LABEL: func @concat_precedes_its_prefix(
// CHECK-NEXT: nn.concat %arg0, %arg1, %arg2 axis 0 :
// CHECK-NEXT: nn.concat %arg0, %arg1 axis 0 :
func.func @concat_precedes_its_prefix(%x: tensor<4xf32>, %y: tensor<4xf32>, %z: tensor<4xf32>)
    -> (tensor<12xf32>, tensor<8xf32>) {
  %0 = nn.concat %x, %y, %z axis 0 : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<12xf32>
  %1 = nn.concat %x, %y axis 0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  return %0, %1 : tensor<12xf32>, tensor<8xf32>
}

// CHECK-LABEL: func @concat_along_another_axis(
// CHECK-NEXT: nn.concat %arg0, %arg0 axis 1 :
// CHECK-NEXT: nn.concat %arg0, %arg0, %arg0 axis 0 :
func.func @concat_along_another_axis(%x: tensor<1x1xf32>) -> (tensor<1x2xf32>, tensor<3x1xf32>) {
  %0 = nn.concat %x, %x axis 1 : (tensor<1x1xf32>, tensor<1x1xf32>) -> tensor<1x2xf32>
  %1 = nn.concat %x, %x, %x axis 0
      : (tensor<1x1xf32>, tensor<1x1xf32>, tensor<1x1xf32>) -> tensor<3x1xf32>
  return %0, %1 : tensor<1x2xf32>, tensor<3x1xf32>
}

// CHECK-LABEL: func @concat_in_a_layout(
// CHECK-NEXT: %[[PREFIX:.*]] = nn.concat %arg0, %arg0 axis 0 :
// CHECK-NEXT: nn.concat %[[PREFIX]], %arg0 axis 0 : (tensor<2x4xf32> as <C4c>,
func.func @concat_in_a_layout(%x: tensor<1x4xf32>) -> (tensor<2x4xf32>, tensor<3x4xf32>) {
  %0 = nn.concat %x, %x axis 0
      : (tensor<1x4xf32> as <C4c>, tensor<1x4xf32> as <C4c>) -> tensor<2x4xf32> as <C4c>
  %1 = nn.concat %x, %x, %x axis 0
      : (tensor<1x4xf32> as <C4c>, tensor<1x4xf32> as <C4c>, tensor<1x4xf32> as <C4c>)
      -> tensor<3x4xf32> as <C4c>
  return %0, %1 : tensor<2x4xf32>, tensor<3x4xf32>
}

// CHECK-LABEL: func @conv_absorbs_zeros(
// CHECK-NEXT: nn.conv %arg0, %arg1 pads [2, 1] :
// CHECK-NEXT: return
func.func @conv_absorbs_zeros(%x: tensor<1x2x6xf32>, %w: tensor<4x2x3xf32>) -> tensor<1x4x7xf32> {
  %0 = nn.pad %x pads [0, 0, 1, 0, 0, 1] value 0.0 : (tensor<1x2x6xf32>) -> tensor<1x2x8xf32>
  %1 = nn.conv %0, %w pads [1, 0] : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x7xf32>
  return %1 : tensor<1x4x7xf32>
}

// CHECK-LABEL: func @conv_after_other_value(
// CHECK-NEXT: nn.pad %arg0 pads [0, 0, 1, 0, 0, 1] value
// CHECK-NEXT: nn.conv %0, %arg1 :
func.func @conv_after_other_value(%x: tensor<1x2x6xf32>, %w: tensor<4x2x3xf32>)
    -> tensor<1x4x6xf32> {
  %0 = nn.pad %x pads [0, 0, 1, 0, 0, 1] value 1.0 : (tensor<1x2x6xf32>) -> tensor<1x2x8xf32>
  %1 = nn.conv %0, %w : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  return %1 : tensor<1x4x6xf32>
}

// CHECK-LABEL: func @conv_after_padded_channels(
// CHECK-NEXT: nn.pad %arg0 pads [0, 0, 0, 0, 1, 0] value
// CHECK-NEXT: nn.conv %0, %arg1 :
func.func @conv_after_padded_channels(%x: tensor<1x2x6xf32>, %w: tensor<4x3x3xf32>)
    -> tensor<1x4x4xf32> {
  %0 = nn.pad %x pads [0, 0, 0, 0, 1, 0] value 0.0 : (tensor<1x2x6xf32>) -> tensor<1x3x6xf32>
  %1 = nn.conv %0, %w : (tensor<1x3x6xf32>, tensor<4x3x3xf32>) -> tensor<1x4x4xf32>
  return %1 : tensor<1x4x4xf32>
}

// CHECK-LABEL: func @conv_window_wholly_in_pad(
// CHECK-NEXT: nn.pad %arg0 pads [0, 0, 1, 0, 0, 1] value
// CHECK-NEXT: nn.conv %0, %arg1 :
func.func @conv_window_wholly_in_pad(%x: tensor<1x2x6xf32>, %w: tensor<4x2x1xf32>)
    -> tensor<1x4x8xf32> {
  %0 = nn.pad %x pads [0, 0, 1, 0, 0, 1] value 0.0 : (tensor<1x2x6xf32>) -> tensor<1x2x8xf32>
  %1 = nn.conv %0, %w : (tensor<1x2x8xf32>, tensor<4x2x1xf32>) -> tensor<1x4x8xf32>
  return %1 : tensor<1x4x8xf32>
}

// CHECK-LABEL: func @max_pool_absorbs_minus_infinity(
// CHECK-NEXT: nn.pool max %arg0 size [3] pads [1, 1] :
// CHECK-NEXT: return
func.func @max_pool_absorbs_minus_infinity(%x: tensor<1x2x6xf32>) -> tensor<1x2x6xf32> {
  %0 = nn.pad %x pads [0, 0, 1, 0, 0, 1] value 0xFFF0000000000000
      : (tensor<1x2x6xf32>) -> tensor<1x2x8xf32>
  %1 = nn.pool max %0 size [3] : (tensor<1x2x8xf32>) -> tensor<1x2x6xf32>
  return %1 : tensor<1x2x6xf32>
}

// CHECK-LABEL: func @max_pool_after_zeros(
// CHECK-NEXT: nn.pad %arg0 pads [0, 0, 1, 0, 0, 1] value
// CHECK-NEXT: nn.pool max %0 size [3] :
func.func @max_pool_after_zeros(%x: tensor<1x2x6xf32>) -> tensor<1x2x6xf32> {
  %0 = nn.pad %x pads [0, 0, 1, 0, 0, 1] value 0.0 : (tensor<1x2x6xf32>) -> tensor<1x2x8xf32>
  %1 = nn.pool max %0 size [3] : (tensor<1x2x8xf32>) -> tensor<1x2x6xf32>
  return %1 : tensor<1x2x6xf32>
}

// CHECK-LABEL: func @mean_pool_absorbs_zeros(
// CHECK-NEXT: nn.pool mean %arg0 size [3] pads [1, 1] count_pads :
// CHECK-NEXT: return
func.func @mean_pool_absorbs_zeros(%x: tensor<1x2x6xf32>) -> tensor<1x2x6xf32> {
  %0 = nn.pad %x pads [0, 0, 1, 0, 0, 1] value 0.0 : (tensor<1x2x6xf32>) -> tensor<1x2x8xf32>
  %1 = nn.pool mean %0 size [3] : (tensor<1x2x8xf32>) -> tensor<1x2x6xf32>
  return %1 : tensor<1x2x6xf32>
}

// CHECK-LABEL: func @mean_pool_ignores_its_own_pads(
// CHECK-NEXT: nn.pad %arg0 pads [0, 0, 1, 0, 0, 1] value
// CHECK-NEXT: nn.pool mean %0 size [3] pads [1, 0] :
func.func @mean_pool_ignores_its_own_pads(%x: tensor<1x2x6xf32>) -> tensor<1x2x7xf32> {
  %0 = nn.pad %x pads [0, 0, 1, 0, 0, 1] value 0.0 : (tensor<1x2x6xf32>) -> tensor<1x2x8xf32>
  %1 = nn.pool mean %0 size [3] pads [1, 0] : (tensor<1x2x8xf32>) -> tensor<1x2x7xf32>
  return %1 : tensor<1x2x7xf32>
}

// CHECK-LABEL: func @pool_in_ceil_mode(
// CHECK-NEXT: nn.pad %arg0 pads [0, 0, 1, 0, 0, 1] value
// CHECK-NEXT: nn.pool max %0 size [3] strides [2] ceil_mode :
func.func @pool_in_ceil_mode(%x: tensor<1x2x6xf32>) -> tensor<1x2x4xf32> {
  %0 = nn.pad %x pads [0, 0, 1, 0, 0, 1] value 0xFFF0000000000000
      : (tensor<1x2x6xf32>) -> tensor<1x2x8xf32>
  %1 = nn.pool max %0 size [3] strides [2] ceil_mode : (tensor<1x2x8xf32>) -> tensor<1x2x4xf32>
  return %1 : tensor<1x2x4xf32>
}
