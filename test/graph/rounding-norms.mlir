// A norm magnifies noise where its input may be all zeros, and its epsilon does not cover that.
// RUN: relayout-opt %s --nn-use-winograd=points=4 | FileCheck %s
// RUN: relayout-opt %s --convert-nn-to-linalg | FileCheck %s --check-prefix=LINALG
// RUN: %verify-each %s

!x = tensor<1x2x6x6xf32>
!pixels = tensor<1x1x6x6xf32>
!channels = tensor<1x2x1x1xf32>
!w = tensor<2x2x3x3xf32>
!s = tensor<f32>

// CHECK-LABEL: @small_epsilon
// CHECK-NOT: nn.winograd_input
func.func @small_epsilon(%x: !x) -> !x {
  %w = arith.constant dense<0.3> : !w
  %epsilon = arith.constant dense<1.0e-6> : !s
  %y = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %squares = nn.mul %y, %y : (!x, !x) -> !x
  %sum = nn.reduce sum %squares axes [1] : (!x) -> !pixels
  %safe = nn.add %sum, %epsilon : (!pixels, !s) -> !pixels
  %norm = nn.sqrt %safe : (!pixels) -> !pixels
  %unit = nn.div %y, %norm : (!x, !pixels) -> !x
  return %unit : !x
}

// CHECK-LABEL: @large_epsilon
// CHECK: nn.winograd_input
func.func @large_epsilon(%x: !x) -> !x {
  %w = arith.constant dense<0.3> : !w
  %epsilon = arith.constant dense<1.0e-4> : !s
  %y = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %squares = nn.mul %y, %y : (!x, !x) -> !x
  %sum = nn.reduce sum %squares axes [1] : (!x) -> !pixels
  %safe = nn.add %sum, %epsilon : (!pixels, !s) -> !pixels
  %norm = nn.sqrt %safe : (!pixels) -> !pixels
  %unit = nn.div %y, %norm : (!x, !pixels) -> !x
  return %unit : !x
}

// CHECK-LABEL: @bias
// CHECK: nn.winograd_input
func.func @bias(%x: !x) -> !x {
  %w = arith.constant dense<0.3> : !w
  %epsilon = arith.constant dense<1.0e-12> : !s
  %b = arith.constant dense<[[[[0.5]], [[-0.1]]]]> : !channels
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %y = nn.add %0, %b : (!x, !channels) -> !x
  %squares = nn.mul %y, %y : (!x, !x) -> !x
  %sum = nn.reduce sum %squares axes [1] : (!x) -> !pixels
  %safe = nn.add %sum, %epsilon : (!pixels, !s) -> !pixels
  %norm = nn.sqrt %safe : (!pixels) -> !pixels
  %unit = nn.div %y, %norm : (!x, !pixels) -> !x
  return %unit : !x
}

// CHECK-LABEL: @bias_of_zeros
// CHECK-NOT: nn.winograd_input
func.func @bias_of_zeros(%x: !x) -> !x {
  %w = arith.constant dense<0.3> : !w
  %epsilon = arith.constant dense<1.0e-12> : !s
  %b = arith.constant dense<0.0> : !channels
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %y = nn.add %0, %b : (!x, !channels) -> !x
  %squares = nn.mul %y, %y : (!x, !x) -> !x
  %sum = nn.reduce sum %squares axes [1] : (!x) -> !pixels
  %safe = nn.add %sum, %epsilon : (!pixels, !s) -> !pixels
  %norm = nn.sqrt %safe : (!pixels) -> !pixels
  %unit = nn.div %y, %norm : (!x, !pixels) -> !x
  return %unit : !x
}

// CHECK-LABEL: @through_a_product
// CHECK-NOT: nn.winograd_input
func.func @through_a_product(%x: !x) -> !x {
  %w = arith.constant dense<0.3> : !w
  %epsilon = arith.constant dense<1.0e-12> : !s
  %p = arith.constant dense<0.3> : tensor<2x2x1x1xf32>
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %1 = nn.relu %0 : (!x) -> !x
  %y = nn.conv %1, %p : (!x, tensor<2x2x1x1xf32>) -> !x
  %squares = nn.mul %y, %y : (!x, !x) -> !x
  %sum = nn.reduce sum %squares axes [1] : (!x) -> !pixels
  %safe = nn.add %sum, %epsilon : (!pixels, !s) -> !pixels
  %norm = nn.sqrt %safe : (!pixels) -> !pixels
  %unit = nn.div %y, %norm : (!x, !pixels) -> !x
  return %unit : !x
}

// Noise spreads only from a part of the image that is not zero.
// CHECK-LABEL: @whole_image
// CHECK: nn.winograd_input
func.func @whole_image(%x: !x) -> !x {
  %w = arith.constant dense<0.3> : !w
  %epsilon = arith.constant dense<1.0e-6> : !s
  %y = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %squares = nn.mul %y, %y : (!x, !x) -> !x
  %sum = nn.reduce sum %squares axes [2, 3] : (!x) -> !channels
  %safe = nn.add %sum, %epsilon : (!channels, !s) -> !channels
  %norm = nn.sqrt %safe : (!channels) -> !channels
  %unit = nn.div %y, %norm : (!x, !channels) -> !x
  return %unit : !x
}

// CHECK-LABEL: @length_alone
// CHECK: nn.winograd_input
func.func @length_alone(%x: !x) -> !pixels {
  %w = arith.constant dense<0.3> : !w
  %y = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %squares = nn.mul %y, %y : (!x, !x) -> !x
  %sum = nn.reduce sum %squares axes [1] : (!x) -> !pixels
  %norm = nn.sqrt %sum : (!pixels) -> !pixels
  return %norm : !pixels
}

// A product and a term that cancel give 0, but not once they are fused.
// LINALG-LABEL: @group_norm_of_a_sum
// LINALG: arith.addf {{.*}} {nn.unfused}
func.func @group_norm_of_a_sum(%x: !x, %y: !x) -> !x {
  %0 = nn.mul %x, %y : (!x, !x) -> !x
  %1 = nn.add %0, %y : (!x, !x) -> !x
  %2 = nn.group_norm %1 groups 1 epsilon 1.0e-12 : (!x) -> !x
  return %2 : !x
}

// LINALG-LABEL: @group_norm_with_usual_epsilon
// LINALG-NOT: nn.unfused
func.func @group_norm_with_usual_epsilon(%x: !x, %y: !x) -> !x {
  %0 = nn.mul %x, %y : (!x, !x) -> !x
  %1 = nn.add %0, %y : (!x, !x) -> !x
  %2 = nn.group_norm %1 groups 1 epsilon 1.0e-6 : (!x) -> !x
  return %2 : !x
}
