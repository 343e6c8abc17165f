// RUN: relayout-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func @cast_to_same_type(
// CHECK-NEXT: return %arg0
func.func @cast_to_same_type(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = nn.cast %x to f32 : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @cast_there_and_back_rounds(
// CHECK-NEXT: nn.cast %arg0 to f16 :
// CHECK-NEXT: nn.cast %0 to f32 :
func.func @cast_there_and_back_rounds(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = nn.cast %x to f16 : (tensor<4xf32>) -> tensor<4xf16>
  %1 = nn.cast %0 to f32 : (tensor<4xf16>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func @broadcast_to_same_shape(
// CHECK-NEXT: return %arg0
func.func @broadcast_to_same_shape(%x: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %0 = nn.broadcast %x to [1, 4] : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: func @broadcast_to_more_axes(
// CHECK-NEXT: nn.broadcast %arg0 to [1, 4] :
func.func @broadcast_to_more_axes(%x: tensor<4xf32>) -> tensor<1x4xf32> {
  %0 = nn.broadcast %x to [1, 4] : (tensor<4xf32>) -> tensor<1x4xf32>
  return %0 : tensor<1x4xf32>
}

// CHECK-LABEL: func @pad_by_nothing(
// CHECK-NEXT: return %arg0
func.func @pad_by_nothing(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = nn.pad %x pads [0, 0] value 1.0 : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @pad_of_dynamic_axis(
// CHECK-NEXT: nn.pad %arg0 pads [0, 1] value
func.func @pad_of_dynamic_axis(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = nn.pad %x pads [0, 1] value 1.0 : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func @transform_to_same_layout(
// CHECK-NEXT: return %arg0
func.func @transform_to_same_layout(%x: tensor<1x2x6x6x4xf32>) -> tensor<1x2x6x6x4xf32> {
  %0 = nn.layout_transform %x
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x2x6x6x4xf32> as <NCHW4c>
  return %0 : tensor<1x2x6x6x4xf32>
}

// CHECK-LABEL: func @transform_that_keeps_the_type(
// CHECK-NEXT: nn.layout_transform %arg0 :
func.func @transform_that_keeps_the_type(%x: tensor<1x6x6x6xf32>) -> tensor<1x6x6x6xf32> {
  %0 = nn.layout_transform %x : (tensor<1x6x6x6xf32>) -> tensor<1x6x6x6xf32> as <NHWC>
  return %0 : tensor<1x6x6x6xf32>
}

// CHECK-LABEL: func @inverse_transforms(
// CHECK-NEXT: return %arg0
func.func @inverse_transforms(%x: tensor<1x6x6x6xf32>) -> tensor<1x6x6x6xf32> {
  %0 = nn.layout_transform %x
      : (tensor<1x6x6x6xf32>) -> tensor<1x2x6x6x4xf32> as <NCHW4c, pad C = 2>
  %1 = nn.layout_transform %0
      : (tensor<1x2x6x6x4xf32> as <NCHW4c, pad C = 2>) -> tensor<1x6x6x6xf32>
  return %1 : tensor<1x6x6x6xf32>
}

// CHECK-LABEL: func @chained_transforms(
// CHECK-NEXT: nn.layout_transform %arg0
// CHECK-SAME: as <NHWC>) -> tensor<1x2x6x6x4xf32> as <NCHW4c>
// CHECK-NEXT: return
func.func @chained_transforms(%x: tensor<1x6x6x8xf32>) -> tensor<1x2x6x6x4xf32> {
  %0 = nn.layout_transform %x : (tensor<1x6x6x8xf32> as <NHWC>) -> tensor<1x8x6x6xf32>
  %1 = nn.layout_transform %0 : (tensor<1x8x6x6xf32>) -> tensor<1x2x6x6x4xf32> as <NCHW4c>
  return %1 : tensor<1x2x6x6x4xf32>
}

// CHECK-LABEL: func @identity_transpose(
// CHECK-NEXT: return %arg0
func.func @identity_transpose(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %0 = nn.transpose %x [0, 1, 2] : (tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  return %0 : tensor<2x3x4xf32>
}

// CHECK-LABEL: func @inverse_transposes(
// CHECK-NEXT: return %arg0
func.func @inverse_transposes(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %0 = nn.transpose %x [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = nn.transpose %0 [2, 0, 1] : (tensor<3x4x2xf32>) -> tensor<2x3x4xf32>
  return %1 : tensor<2x3x4xf32>
}

// CHECK-LABEL: func @chained_transposes(
// CHECK-NEXT: nn.transpose %arg0 [2, 1, 0]
// CHECK-NEXT: return
func.func @chained_transposes(%x: tensor<2x3x4xf32>) -> tensor<4x3x2xf32> {
  %0 = nn.transpose %x [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = nn.transpose %0 [1, 0, 2] : (tensor<3x4x2xf32>) -> tensor<4x3x2xf32>
  return %1 : tensor<4x3x2xf32>
}

// CHECK-LABEL: func @transpose_that_keeps_the_type(
// CHECK-NEXT: nn.transpose %arg0 [1, 0] :
func.func @transpose_that_keeps_the_type(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %0 = nn.transpose %x [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  return %0 : tensor<3x3xf32>
}

// CHECK-LABEL: func @transpose_that_only_renames(
// CHECK-NEXT: nn.transpose %arg0 [0, 2, 3, 1] :
// CHECK-NEXT: nn.transpose %0 [0, 3, 1, 2] :
func.func @transpose_that_only_renames(%x: tensor<1x8x6x6xf32>) -> tensor<1x6x6x8xf32> {
  %0 = nn.transpose %x [0, 2, 3, 1] : (tensor<1x8x6x6xf32>) -> tensor<1x6x6x8xf32>
  %1 = nn.transpose %0 [0, 3, 1, 2] : (tensor<1x6x6x8xf32>) -> tensor<1x6x6x8xf32> as <NHWC>
  return %1 : tensor<1x6x6x8xf32>
}

// CHECK-LABEL: func @reshape_to_same_shape(
// CHECK-NEXT: return %arg0
func.func @reshape_to_same_shape(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %0 = nn.reshape %x to [0, -1, 4] : (tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  return %0 : tensor<2x3x4xf32>
}

// CHECK-LABEL: func @inverse_reshapes(
// CHECK-NEXT: return %arg0
func.func @inverse_reshapes(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %0 = nn.reshape %x to [24] : (tensor<2x3x4xf32>) -> tensor<24xf32>
  %1 = nn.reshape %0 to [2, 3, 4] : (tensor<24xf32>) -> tensor<2x3x4xf32>
  return %1 : tensor<2x3x4xf32>
}

// CHECK-LABEL: func @chained_reshapes(
// CHECK-NEXT: nn.reshape %arg0 to [6, 2, 2]
// CHECK-NEXT: return
func.func @chained_reshapes(%x: tensor<2x3x4xf32>) -> tensor<6x2x2xf32> {
  %0 = nn.reshape %x to [6, 4] : (tensor<2x3x4xf32>) -> tensor<6x4xf32>
  %1 = nn.reshape %0 to [0, -1, 2] : (tensor<6x4xf32>) -> tensor<6x2x2xf32>
  return %1 : tensor<6x2x2xf32>
}

// CHECK-LABEL: func @dynamic_reshapes(
// CHECK-NEXT: nn.reshape %arg0 to [-1, 4] :
// CHECK-NEXT: nn.reshape %0 to [0, 2, 2] :
func.func @dynamic_reshapes(%x: tensor<?x3x4xf32>) -> tensor<?x2x2xf32> {
  %0 = nn.reshape %x to [-1, 4] : (tensor<?x3x4xf32>) -> tensor<?x4xf32>
  %1 = nn.reshape %0 to [0, 2, 2] : (tensor<?x4xf32>) -> tensor<?x2x2xf32>
  return %1 : tensor<?x2x2xf32>
}

// CHECK-LABEL: func @whole_slice(
// CHECK-NEXT: return %arg0
func.func @whole_slice(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = nn.slice %x axis 0 start 0 extent 4 : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @slice_that_only_drops_lanes(
// CHECK-NEXT: nn.slice %arg0 axis 1 start 0 extent 6 :
func.func @slice_that_only_drops_lanes(%x: tensor<1x2x6x6x4xf32>) -> tensor<1x2x6x6x4xf32> {
  %0 = nn.slice %x axis 1 start 0 extent 6
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x2x6x6x4xf32> as <NCHW4c, pad C = 2>
  return %0 : tensor<1x2x6x6x4xf32>
}

// CHECK-LABEL: func @slice_is_a_part_of_concat(
// CHECK-NEXT: return %arg1
func.func @slice_is_a_part_of_concat(%x: tensor<2xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = nn.concat %x, %y axis 0 : (tensor<2xf32>, tensor<4xf32>) -> tensor<6xf32>
  %1 = nn.slice %0 axis 0 start 2 extent 4 : (tensor<6xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func @slice_across_parts(
// CHECK-NEXT: nn.concat %arg0, %arg1 axis 0 :
// CHECK-NEXT: nn.slice %0 axis 0 start 0 extent 4 :
func.func @slice_across_parts(%x: tensor<2xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = nn.concat %x, %y axis 0 : (tensor<2xf32>, tensor<4xf32>) -> tensor<6xf32>
  %1 = nn.slice %0 axis 0 start 0 extent 4 : (tensor<6xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func @slice_with_a_step(
// CHECK-NEXT: nn.concat %arg0, %arg1 axis 0 :
// CHECK-NEXT: nn.slice %0 axis 0 start 0 extent 2 step 2 :
func.func @slice_with_a_step(%x: tensor<2xf32>, %y: tensor<4xf32>) -> tensor<2xf32> {
  %0 = nn.concat %x, %y axis 0 : (tensor<2xf32>, tensor<4xf32>) -> tensor<6xf32>
  %1 = nn.slice %0 axis 0 start 0 extent 2 step 2 : (tensor<6xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: func @slice_after_dynamic_part(
// CHECK-NEXT: nn.concat %arg0, %arg1 axis 0 :
// CHECK-NEXT: nn.slice %0 axis 0 start 0 extent 4 :
func.func @slice_after_dynamic_part(%x: tensor<?xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = nn.concat %x, %y axis 0 : (tensor<?xf32>, tensor<4xf32>) -> tensor<?xf32>
  %1 = nn.slice %0 axis 0 start 0 extent 4 : (tensor<?xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func @concat_of_one(
// CHECK-NEXT: return %arg0
func.func @concat_of_one(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = nn.concat %x axis 0 : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
