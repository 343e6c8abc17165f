// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c %remarks=nn-alter-op-layout | FileCheck %s
// RUN: %verify-each %s --passes='nn-alter-op-layout{layout=NCHW8c}'
// A second run changes nothing.
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c -o %t.forced
// RUN: relayout-opt %t.forced --nn-alter-op-layout=layout=NCHW8c | diff %t.forced -
// RUN: relayout-opt %s --nn-alter-op-layout -o %t.chosen
// RUN: relayout-opt %t.chosen --nn-alter-op-layout | diff %t.chosen -

!x = tensor<1x8x4x4xf32>
!w = tensor<8x8x1x1xf32>
!last = tensor<1x4x4x8xf32>

// CHECK-LABEL: @inverse_transforms_cancel
// CHECK-NEXT: return %arg0
func.func @inverse_transforms_cancel(%x: !x) -> !x {
  %0 = nn.layout_transform %x : (!x as <NCHW>) -> !last as <NHWC>
  %1 = nn.layout_transform %0 : (!last as <NHWC>) -> tensor<1x3x4x4x3xf32> as <NCHW3c, pad C = 1>
  %2 = nn.layout_transform %1 : (tensor<1x3x4x4x3xf32> as <NCHW3c, pad C = 1>) -> !x as <NCHW>
  return %2 : !x
}

// CHECK-LABEL: @users_share_a_transform
// CHECK-NEXT: %[[X:.*]] = nn.layout_transform %arg0
// CHECK-NEXT: nn.pool max %[[X]]
// CHECK: nn.pool mean %[[X]]
func.func @users_share_a_transform(%x: !x) -> (!x, !x) {
  // expected-remark@+2 {{transforms NCHW to NCHW8c: graph input}}
  // expected-remark@+1 {{transforms NCHW8c to NCHW: graph output}}
  %0 = nn.pool max %x size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  %1 = nn.pool mean %x size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  return %0, %1 : !x, !x
}

// CHECK-LABEL: @pin
// CHECK: nn.conv {{.*}} -> tensor<1x4x4x8xf32> as <NHWC>
// CHECK-NEXT: nn.layout_transform {{.*}} as <NHWC>) -> {{.*}} as <NCHW8c>
// CHECK-NEXT: nn.conv {{.*}} -> tensor<1x1x4x4x8xf32> as <NCHW8c>
func.func @pin(%x: !x, %w: !w) -> !x {
  %0 = nn.conv %x, %w {nn.pin = #nn.layout<NHWC>} : (!x, !w) -> !x
  %1 = nn.conv %0, %w : (!x, !w) -> !x
  return %1 : !x
}

// CHECK-LABEL: @arguments_and_results_keep_their_layouts
// CHECK-NEXT: nn.layout_transform %arg0 : (tensor<1x4x4x8xf32> as <NHWC>) -> {{.*}} as <NCHW8c>
// CHECK-NEXT: nn.pool
// CHECK-NEXT: nn.layout_transform {{.*}} -> tensor<1x4x4x8xf32> as <NHWC>
func.func @arguments_and_results_keep_their_layouts(%x: !last) -> !last {
  %0 = nn.pool max %x size [3, 3] pads [1, 1, 1, 1] : (!last as <NHWC>) -> !last as <NHWC>
  return %0 : !last
}

// CHECK-LABEL: @any_rank
// CHECK: nn.pool {{.*}} as <NCW8c>
// CHECK: nn.pool {{.*}} as <NCDHW8c>
func.func @any_rank(%a: tensor<1x8x4xf32>, %b: tensor<1x8x2x2x2xf32>) -> (tensor<1x8x3xf32>, tensor<1x8x1x1x1xf32>) {
  %0 = nn.pool max %a size [2] : (tensor<1x8x4xf32>) -> tensor<1x8x3xf32>
  %1 = nn.pool max %b size [2, 2, 2] : (tensor<1x8x2x2x2xf32>) -> tensor<1x8x1x1x1xf32>
  return %0, %1 : tensor<1x8x3xf32>, tensor<1x8x1x1x1xf32>
}

// CHECK-LABEL: @a_block_would_straddle_groups
// CHECK: nn.conv
// CHECK-NOT: NCHW8c
// CHECK: return
func.func @a_block_would_straddle_groups(%x: tensor<1x12x4x4xf32>, %w: tensor<12x6x1x1xf32>) -> tensor<1x12x4x4xf32> {
  // expected-remark@+1 {{it cannot work in the layout asked for}}
  %0 = nn.conv %x, %w groups 2 : (tensor<1x12x4x4xf32>, tensor<12x6x1x1xf32>) -> tensor<1x12x4x4xf32>
  return %0 : tensor<1x12x4x4xf32>
}
