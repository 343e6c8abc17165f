// Scales fold and branches merge whatever layouts the graph already has.
// RUN: relayout-opt %s --nn-fold-scales --nn-combine-parallel-conv=policy=always --nn-fold-constants \
// RUN:   | FileCheck %s --implicit-check-not=nn.mul --implicit-check-not=nn.conv --implicit-check-not=nn.matmul
// RUN: %verify-each %s --passes='nn-fold-scales,nn-combine-parallel-conv{policy=always}'
// RUN: relayout-opt %s --nn-use-winograd=points=4 | FileCheck %s --check-prefix=WINOGRAD

!last = tensor<1x6x6x2xf32>
!blocked = tensor<1x1x6x6x2xf32>
!plain = tensor<1x2x6x6xf32>
!m = tensor<2x2xf32>

// CHECK-LABEL: @channels_last
// CHECK: nn.conv {{.*}} as <NHWC>
// WINOGRAD-LABEL: @channels_last
// WINOGRAD: nn.winograd_input
func.func @channels_last(%x: !last) -> !last {
  %w = arith.constant dense<0.5> : tensor<3x3x2x2xf32>
  %s = arith.constant dense<[[[[2.0, -3.0]]]]> : tensor<1x1x1x2xf32>
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!last as <NHWC>, tensor<3x3x2x2xf32> as <HWIO>) -> !last as <NHWC>
  %1 = nn.mul %0, %s : (!last as <NHWC>, tensor<1x1x1x2xf32> as <NHWC>) -> !last as <NHWC>
  return %1 : !last
}

// CHECK-LABEL: @blocked_branches
// CHECK: nn.conv
func.func @blocked_branches(%x: !blocked) -> (!blocked, !blocked) {
  %v = arith.constant dense<[[[[1.0]], [[2.0]]], [[[3.0]], [[4.0]]]]> : tensor<2x2x1x1xf32>
  %w = arith.constant dense<0.25> : tensor<2x2x1x1xf32>
  %s = arith.constant dense<[[[[[2.0, -3.0]]]]]> : tensor<1x1x1x1x2xf32>
  %0 = nn.mul %x, %s : (!blocked as <NCHW2c>, tensor<1x1x1x1x2xf32> as <NCHW2c>) -> !blocked as <NCHW2c>
  %1 = nn.conv %0, %v : (!blocked as <NCHW2c>, tensor<2x2x1x1xf32>) -> !blocked as <NCHW2c>
  %2 = nn.conv %0, %w : (!blocked as <NCHW2c>, tensor<2x2x1x1xf32>) -> !blocked as <NCHW2c>
  return %1, %2 : !blocked, !blocked
}

// CHECK-LABEL: @through_a_sum
// CHECK-COUNT-2: nn.conv
func.func @through_a_sum(%x: !plain, %y: !plain) -> !plain {
  %w = arith.constant dense<[[[[1.0]], [[-2.0]]], [[[3.0]], [[4.0]]]]> : tensor<2x2x1x1xf32>
  %s = arith.constant dense<[[[2.0]], [[3.0]]]> : tensor<2x1x1xf32>
  %0 = nn.conv %x, %w : (!plain, tensor<2x2x1x1xf32>) -> !plain
  %1 = nn.conv %y, %w : (!plain, tensor<2x2x1x1xf32>) -> !plain
  %2 = nn.relu %1 : (!plain) -> !plain
  %3 = nn.add %0, %2 : (!plain, !plain) -> !plain
  %4 = nn.mul %3, %s : (!plain, tensor<2x1x1xf32>) -> !plain
  return %4 : !plain
}

// CHECK-LABEL: @scaled_product
// CHECK: nn.matmul
func.func @scaled_product(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, -2.0], [3.0, 4.0]]> : !m
  %s = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %0 = nn.matmul %x, %w : (!m, !m) -> !m
  %1 = nn.add %0, %s : (!m, tensor<2xf32>) -> !m
  %2 = nn.mul %1, %s : (!m, tensor<2xf32>) -> !m
  return %2 : !m
}

// CHECK-LABEL: @transposed_weights
// CHECK: nn.matmul
// CHECK: nn.add
// CHECK-NOT: nn.add
func.func @transposed_weights(%x: !m, %v: !m, %w: !m, %a: tensor<2xf32>, %b: tensor<2xf32>) -> (!m, !m) {
  %0 = nn.transpose %v [1, 0] : (!m) -> !m
  %1 = nn.matmul %x, %0 : (!m, !m) -> !m
  %2 = nn.add %1, %a : (!m, tensor<2xf32>) -> !m
  %3 = nn.transpose %w [1, 0] : (!m) -> !m
  %4 = nn.matmul %x, %3 : (!m, !m) -> !m
  %5 = nn.add %4, %b : (!m, tensor<2xf32>) -> !m
  return %2, %5 : !m, !m
}
