// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c | FileCheck %s
// RUN: %verify-each %s --passes='nn-alter-op-layout{layout=NHWC},nn-alter-op-layout{layout=NCHW8c},nn-simplify'
// RUN: %run-upstream %s 3 --nn-alter-op-layout=layout=NCHW8c

// CHECK-LABEL: @unit_axes
// CHECK: nn.pool
// CHECK-NEXT: nn.reshape {{.*}} as <NCW8c, pad C = 4>
// CHECK-NEXT: nn.pool
// CHECK-NEXT: nn.reshape {{.*}} as <NCDHW8c, pad C = 4>
// CHECK-NEXT: nn.pool
func.func @unit_axes(%x: tensor<1x12x1x9xf32>) -> tensor<1x12x1x6x1xf32> {
  %0 = nn.pool max %x size [1, 2] : (tensor<1x12x1x9xf32>) -> tensor<1x12x1x8xf32>
  %1 = nn.reshape %0 to [1, 12, 8] : (tensor<1x12x1x8xf32>) -> tensor<1x12x8xf32>
  %2 = nn.pool mean %1 size [2] : (tensor<1x12x8xf32>) -> tensor<1x12x7xf32>
  %3 = nn.reshape %2 to [1, 12, 1, 7, 1] : (tensor<1x12x7xf32>) -> tensor<1x12x1x7x1xf32>
  %4 = nn.pool max %3 size [1, 2, 1] : (tensor<1x12x1x7x1xf32>) -> tensor<1x12x1x6x1xf32>
  return %4 : tensor<1x12x1x6x1xf32>
}

// CHECK-LABEL: @positions_merge
// CHECK: nn.pool
// CHECK-NEXT: nn.reshape {{.*}} -> tensor<?x2x12x8xf32> as <NCW8c>
// CHECK-NEXT: nn.pool
func.func @positions_merge(%x: tensor<?x16x4x5xf32>) -> tensor<?x16x11xf32> {
  %0 = nn.pool max %x size [2, 2] : (tensor<?x16x4x5xf32>) -> tensor<?x16x3x4xf32>
  %1 = nn.reshape %0 to [-1, 16, 12] : (tensor<?x16x3x4xf32>) -> tensor<?x16x12xf32>
  %2 = nn.pool mean %1 size [2] : (tensor<?x16x12xf32>) -> tensor<?x16x11xf32>
  return %2 : tensor<?x16x11xf32>
}

// CHECK-LABEL: @channels_merge
// CHECK: nn.pool
// CHECK-NEXT: nn.layout_transform
// CHECK-NEXT: nn.reshape
// CHECK-NEXT: nn.layout_transform
func.func @channels_merge(%x: tensor<1x16x4x5xf32>) -> tensor<1x48x3xf32> {
  %0 = nn.pool max %x size [2, 2] : (tensor<1x16x4x5xf32>) -> tensor<1x16x3x4xf32>
  %1 = nn.reshape %0 to [1, 48, 4] : (tensor<1x16x3x4xf32>) -> tensor<1x48x4xf32>
  %2 = nn.pool mean %1 size [2] : (tensor<1x48x4xf32>) -> tensor<1x48x3xf32>
  return %2 : tensor<1x48x3xf32>
}
