// Between two pools in NCHW8c, with a partial block, these ops need no transform.
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c %remarks=nn-alter-op-layout | FileCheck %s
// RUN: %verify-each %s --passes='nn-alter-op-layout{layout=NHWC},nn-alter-op-layout{layout=NCHW8c}'
// A second run changes nothing.
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c -o %t.forced
// RUN: relayout-opt %t.forced --nn-alter-op-layout=layout=NCHW8c | diff %t.forced -
// RUN: relayout-opt %s --nn-alter-op-layout -o %t.chosen
// RUN: relayout-opt %t.chosen --nn-alter-op-layout | diff %t.chosen -

!x = tensor<1x12x4x4xf32>

// CHECK-LABEL: @split_on_a_block
// CHECK: nn.pool max
// CHECK-NEXT: nn.slice
// CHECK-NEXT: nn.slice
// CHECK-NEXT: nn.concat {{.*}} -> tensor<1x3x4x4x8xf32> as <NCHW8c, pad C = 4>
// CHECK-NEXT: nn.pool max
func.func @split_on_a_block(%x: !x) -> tensor<1x20x4x4xf32> {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  %0 = nn.slice %in axis 1 start 0 extent 8 : (!x) -> tensor<1x8x4x4xf32>
  %1 = nn.slice %in axis 1 start 8 extent 4 : (!x) -> tensor<1x4x4x4xf32>
  %2 = nn.concat %0, %0, %1 axis 1 : (tensor<1x8x4x4xf32>, tensor<1x8x4x4xf32>, tensor<1x4x4x4xf32>) -> tensor<1x20x4x4xf32>
  %out = nn.pool max %2 size [1, 1] : (tensor<1x20x4x4xf32>) -> tensor<1x20x4x4xf32>
  return %out : tensor<1x20x4x4xf32>
}

// CHECK-LABEL: @slice_that_ends_within_a_block
// CHECK: nn.pool max
// CHECK-NEXT: nn.slice %{{.*}} axis 1 start 0 extent 5
// CHECK-NEXT: nn.pool max
func.func @slice_that_ends_within_a_block(%x: !x) -> tensor<1x5x4x4xf32> {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  %0 = nn.slice %in axis 1 start 0 extent 5 : (!x) -> tensor<1x5x4x4xf32>
  %out = nn.pool max %0 size [1, 1] : (tensor<1x5x4x4xf32>) -> tensor<1x5x4x4xf32>
  return %out : tensor<1x5x4x4xf32>
}

// CHECK-LABEL: @strided_slice_of_rows
// CHECK: nn.pool max
// CHECK-NEXT: nn.slice %{{.*}} axis 2 start 1 extent 2 step 2
// CHECK-NEXT: nn.pool max
func.func @strided_slice_of_rows(%x: !x) -> tensor<1x12x2x4xf32> {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  %0 = nn.slice %in axis 2 start 1 extent 2 step 2 : (!x) -> tensor<1x12x2x4xf32>
  %out = nn.pool max %0 size [1, 1] : (tensor<1x12x2x4xf32>) -> tensor<1x12x2x4xf32>
  return %out : tensor<1x12x2x4xf32>
}

// CHECK-LABEL: @concat_of_columns
// CHECK: nn.pool max
// CHECK-NEXT: nn.concat
// CHECK-NEXT: nn.pool max
func.func @concat_of_columns(%x: !x) -> tensor<1x12x4x8xf32> {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  %0 = nn.concat %in, %in axis 3 : (!x, !x) -> tensor<1x12x4x8xf32>
  %out = nn.pool max %0 size [1, 1] : (tensor<1x12x4x8xf32>) -> tensor<1x12x4x8xf32>
  return %out : tensor<1x12x4x8xf32>
}

// CHECK-LABEL: @spatial_pad
// CHECK: nn.pool max
// CHECK-NEXT: nn.pad %{{.*}} pads [0, 0, 1, 0, 0, 0, 0, 2]
// CHECK-NEXT: nn.pool max
func.func @spatial_pad(%x: !x) -> tensor<1x12x5x6xf32> {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  %0 = nn.pad %in pads [0, 0, 1, 0, 0, 0, 0, 2] value 1.5 : (!x) -> tensor<1x12x5x6xf32>
  %out = nn.pool max %0 size [1, 1] : (tensor<1x12x5x6xf32>) -> tensor<1x12x5x6xf32>
  return %out : tensor<1x12x5x6xf32>
}

// CHECK-LABEL: @resize
// CHECK: nn.pool max
// CHECK-NEXT: nn.resize linear %{{.*}} axis 3 extent 8
// CHECK-NEXT: nn.pool max
func.func @resize(%x: !x) -> tensor<1x12x4x8xf32> {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  %0 = nn.resize linear %in axis 3 extent 8 origin -0.25 step 0.5 : (!x) -> tensor<1x12x4x8xf32>
  %out = nn.pool max %0 size [1, 1] : (tensor<1x12x4x8xf32>) -> tensor<1x12x4x8xf32>
  return %out : tensor<1x12x4x8xf32>
}

// CHECK-LABEL: @mean_pool
// CHECK: nn.pool max
// CHECK-NEXT: nn.pool mean %{{.*}} size [3, 3] strides [2, 2] ceil_mode
// CHECK-NEXT: nn.pool max
func.func @mean_pool(%x: !x) -> tensor<1x12x2x2xf32> {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  %0 = nn.pool mean %in size [3, 3] strides [2, 2] ceil_mode : (!x) -> tensor<1x12x2x2xf32>
  %out = nn.pool max %0 size [1, 1] : (tensor<1x12x2x2xf32>) -> tensor<1x12x2x2xf32>
  return %out : tensor<1x12x2x2xf32>
}

// CHECK-LABEL: @spatial_mean
// CHECK: nn.pool max
// CHECK-NEXT: nn.reduce mean %{{.*}} axes [2, 3]
// CHECK-NEXT: nn.pool max
func.func @spatial_mean(%x: !x) -> tensor<1x12x1x1xf32> {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  %0 = nn.reduce mean %in axes [2, 3] : (!x) -> tensor<1x12x1x1xf32>
  %out = nn.pool max %0 size [1, 1] : (tensor<1x12x1x1xf32>) -> tensor<1x12x1x1xf32>
  return %out : tensor<1x12x1x1xf32>
}

// CHECK-LABEL: @maximum_of_channels
// CHECK: nn.pool max
// CHECK-NEXT: nn.reduce {{.*}} -> tensor<1x1x4x4x1xf32> as <NCHW1c>
// CHECK-NEXT: nn.sub
// CHECK-NEXT: nn.pool max
func.func @maximum_of_channels(%x: !x) -> !x {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  %0 = nn.reduce max %in axes [1] : (!x) -> tensor<1x1x4x4xf32>
  %1 = nn.sub %in, %0 : (!x, tensor<1x1x4x4xf32>) -> !x
  %out = nn.pool max %1 size [1, 1] : (!x) -> !x
  return %out : !x
}

// CHECK-LABEL: @softmax_of_channels
// CHECK: nn.pool max
// CHECK-NEXT: nn.softmax %{{.*}} axis 1
// CHECK-NEXT: nn.pool max
func.func @softmax_of_channels(%x: !x) -> !x {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  %0 = nn.softmax %in axis 1 : (!x) -> !x
  %out = nn.pool max %0 size [1, 1] : (!x) -> !x
  return %out : !x
}

// CHECK-LABEL: @log_softmax_of_columns
// CHECK: nn.pool max
// CHECK-NEXT: nn.softmax %{{.*}} axis 3 log
// CHECK-NEXT: nn.pool max
func.func @log_softmax_of_columns(%x: !x) -> !x {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  %0 = nn.softmax %in axis 3 log : (!x) -> !x
  %out = nn.pool max %0 size [1, 1] : (!x) -> !x
  return %out : !x
}

// CHECK-LABEL: @group_norm
// CHECK: nn.pool max
// CHECK-NEXT: nn.group_norm %{{.*}} groups 4
// CHECK-NEXT: nn.pool max
func.func @group_norm(%x: !x) -> !x {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  %0 = nn.group_norm %in groups 4 epsilon 1.0e-5 : (!x) -> !x
  %out = nn.pool max %0 size [1, 1] : (!x) -> !x
  return %out : !x
}

// CHECK-LABEL: @batch_norm
// CHECK: nn.pool max
// CHECK-NEXT: arith.constant
// CHECK-NEXT: nn.batch_norm
// CHECK-NEXT: nn.pool max
func.func @batch_norm(%x: !x, %p: tensor<12xf32>) -> !x {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  %v = arith.constant dense<2.0> : tensor<12xf32>
  %0 = nn.batch_norm %in, %p, %p, %p, %v epsilon 1.0e-5
      : (!x, tensor<12xf32>, tensor<12xf32>, tensor<12xf32>, tensor<12xf32>) -> !x
  %out = nn.pool max %0 size [1, 1] : (!x) -> !x
  return %out : !x
}

// The interpreter checks that the unused lanes are still zero.
// CHECK-LABEL: @function_that_moves_zero
// CHECK: nn.pool max
// CHECK-NEXT: nn.exp %{{.*}}
// CHECK-NEXT: nn.pool max
func.func @function_that_moves_zero(%x: !x) -> !x {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  %0 = nn.exp %in : (!x) -> !x
  %out = nn.pool max %0 size [1, 1] : (!x) -> !x
  return %out : !x
}

// CHECK-LABEL: @transposes_only_rename_axes
// CHECK: nn.pool max
// CHECK-NEXT: nn.transpose {{.*}} -> tensor<1x2x4x4x8xf32> as <NWCH8w, pad W = 1>
// CHECK-NEXT: nn.softmax
// CHECK-NEXT: nn.transpose
// CHECK-NEXT: nn.pool max
func.func @transposes_only_rename_axes(%x: tensor<1x15x4x4xf32>) -> tensor<1x15x4x4xf32> {
  %in = nn.pool max %x size [1, 1] : (tensor<1x15x4x4xf32>) -> tensor<1x15x4x4xf32>
  %0 = nn.transpose %in [0, 2, 3, 1] : (tensor<1x15x4x4xf32>) -> tensor<1x4x4x15xf32>
  %1 = nn.softmax %0 axis 3 : (tensor<1x4x4x15xf32>) -> tensor<1x4x4x15xf32>
  %2 = nn.transpose %1 [0, 3, 1, 2] : (tensor<1x4x4x15xf32>) -> tensor<1x15x4x4xf32>
  %out = nn.pool max %2 size [1, 1] : (tensor<1x15x4x4xf32>) -> tensor<1x15x4x4xf32>
  return %out : tensor<1x15x4x4xf32>
}
