// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c | FileCheck %s --implicit-check-not=nn.broadcast
// RUN: relayout-opt %s --nn-alter-op-layout | FileCheck %s --check-prefix=CHOSEN
// RUN: %verify-each %s --passes='nn-alter-op-layout{layout=NCHW8c}'

!x = tensor<1x8x32x32xf32>
!w = tensor<8x8x3x3xf32>
!plane = tensor<1x1x32x32xf32>

// The plane has the same bytes as before: one lane, not eight.
// CHECK-LABEL: @noise_plane
// CHECK: %[[PLANE:.*]] = nn.layout_transform %arg2 {{.*}} -> tensor<1x1x32x32x1xf32> as <NCHW1c>
// CHECK: %[[CONV:.*]] = nn.conv {{.*}} -> tensor<1x1x32x32x8xf32> as <NCHW8c>
// CHECK-NEXT: %[[SUM:.*]] = nn.add %[[CONV]], %[[PLANE]] {{.*}} -> tensor<1x1x32x32x8xf32> as <NCHW8c>
// CHECK-NEXT: nn.conv %[[SUM]]
// CHOSEN-LABEL: @noise_plane
// CHOSEN: %[[CONV:.*]] = nn.conv
// CHOSEN-NEXT: %[[SUM:.*]] = nn.add %[[CONV]]
// CHOSEN-NEXT: nn.conv %[[SUM]]
func.func @noise_plane(%x: !x, %w: !w, %noise: !plane) -> !x {
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %1 = nn.add %0, %noise : (!x, !plane) -> !x
  %2 = nn.conv %1, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  return %2 : !x
}

!s = tensor<1x8x2x8xf32>

// A list of 8 lies along the width, though the channels are 8 as well.
// CHECK-LABEL: @right_aligned
// CHECK: nn.mul {{.*}} : (tensor<1x1x1x8x1xf32> as <NCHW1c>, tensor<1x1x2x8x8xf32> as <NCHW8c>)
// CHECK: nn.add {{.*}} as <NCHW8c>, tensor<1x1x1x1x8xf32> as <NCHW8c>)
// CHECK: nn.sub {{.*}} as <NCHW8c>, tensor<f32>)
func.func @right_aligned(%x: !s, %row: tensor<8xf32>, %bias: tensor<8x1x1xf32>, %scalar: tensor<f32>) -> !s {
  %0 = nn.pool max %x size [1, 2] pads [0, 0, 0, 1] : (!s) -> !s
  %1 = nn.mul %row, %0 : (tensor<8xf32>, !s) -> !s
  %2 = nn.add %1, %bias : (!s, tensor<8x1x1xf32>) -> !s
  %3 = nn.sub %2, %scalar : (!s, tensor<f32>) -> !s
  %4 = nn.pool max %3 size [1, 2] pads [0, 0, 0, 1] : (!s) -> !s
  return %4 : !s
}

// One channel in a block of 8 must leave it to broadcast.
// CHECK-LABEL: @one_channel_convolution
// CHECK: nn.mul {{.*}} as <NCHW8c>, tensor<1x1x2x8x1xf32> as <NCHW1c>)
func.func @one_channel_convolution(%x: !s, %w: tensor<1x8x1x1xf32>) -> !s {
  %0 = nn.conv %x, %w : (!s, tensor<1x8x1x1xf32>) -> tensor<1x1x2x8xf32>
  %1 = nn.mul %x, %0 : (!s, tensor<1x1x2x8xf32>) -> !s
  %2 = nn.pool max %1 size [1, 2] pads [0, 0, 0, 1] : (!s) -> !s
  return %2 : !s
}
