// A rewrite that changes the last bit is declined where an op magnifies it.
// RUN: relayout-opt %s --nn-fold-scales %remarks=nn-fold-scales | FileCheck %s
// RUN: relayout-opt %s --nn-use-winograd=points=4 | FileCheck %s --check-prefix=WINOGRAD
// RUN: relayout-opt %s --convert-nn-to-linalg | FileCheck %s --check-prefix=LINALG
// RUN: %verify-each %s

!x = tensor<1x2x6x6xf32>
!w = tensor<2x2x3x3xf32>
!s = tensor<f32>
!p = tensor<2xf32>

// CHECK-LABEL: @quotient_then_floor
// CHECK: nn.div
func.func @quotient_then_floor(%x: !x) -> !x {
  %c = arith.constant dense<41.0> : !s
  // expected-remark@+1 {{it would change the last bit, which nn.floor}}
  %0 = nn.div %x, %c : (!x, !s) -> !x
  %1 = nn.neg %0 : (!x) -> !x
  %2 = nn.floor %1 : (!x) -> !x
  return %2 : !x
}

// The select's two sides are equal where its condition changes.
// CHECK-LABEL: @continuous_select
// CHECK: nn.mul %arg0
func.func @continuous_select(%x: !x) -> !x {
  %c = arith.constant dense<41.0> : !s
  %zero = arith.constant dense<0.0> : !s
  %0 = nn.div %x, %c : (!x, !s) -> !x
  %1 = nn.compare gt %0, %zero : (!x, !s) -> tensor<1x2x6x6xi1>
  %2 = nn.select %1, %0, %zero : (tensor<1x2x6x6xi1>, !x, !s) -> !x
  return %2 : !x
}

// CHECK-LABEL: @root_after_convolution
// WINOGRAD-LABEL: @root_after_convolution
// WINOGRAD-NOT: nn.winograd_input
func.func @root_after_convolution(%x: !x) -> !x {
  %w = arith.constant dense<0.3> : !w
  %0 = nn.relu %x : (!x) -> !x
  %1 = nn.conv %0, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %2 = nn.sqrt %1 : (!x) -> !x
  return %2 : !x
}

// WINOGRAD-LABEL: @divisor_clear_of_zero
// WINOGRAD: nn.winograd_input
func.func @divisor_clear_of_zero(%x: !x) -> !x {
  %w = arith.constant dense<0.3> : !w
  %one = arith.constant dense<1.0> : !s
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %1 = nn.exp %0 : (!x) -> !x
  %2 = nn.add %1, %one : (!x, !s) -> !x
  %3 = nn.div %0, %2 : (!x, !x) -> !x
  return %3 : !x
}

// CHECK-LABEL: @large_shift
// CHECK: %[[SHIFTED:.*]] = nn.add
// CHECK: nn.conv %[[SHIFTED]]
func.func @large_shift(%x: !x) -> tensor<1x2x4x4xf32> {
  %w = arith.constant dense<0.3> : !w
  %c = arith.constant dense<-1.0e5> : !s
  // expected-remark@+1 {{cancel}}
  %0 = nn.add %x, %c : (!x, !s) -> !x
  %1 = nn.conv %0, %w : (!x, !w) -> tensor<1x2x4x4xf32>
  return %1 : tensor<1x2x4x4xf32>
}

// The mean is taken off before the scale is applied.
// CHECK-LABEL: @large_mean
// CHECK: %[[CENTERED:.*]] = nn.{{add|sub}} %arg0
// CHECK: nn.mul %[[CENTERED]]
func.func @large_mean(%x: !x) -> !x {
  %one = arith.constant dense<1.5> : !p
  %mean = arith.constant dense<1.0e5> : !p
  %0 = nn.batch_norm %x, %one, %one, %mean, %one epsilon 1.0e-5 : (!x, !p, !p, !p, !p) -> !x
  return %0 : !x
}

// LINALG-LABEL: @product_keeps_its_rounding
// LINALG: arith.addf {{.*}} {nn.unfused}
func.func @product_keeps_its_rounding(%x: !x, %y: !x) -> !x {
  %0 = nn.mul %x, %y : (!x, !x) -> !x
  %1 = nn.add %0, %y : (!x, !x) -> !x
  %2 = nn.ceil %1 : (!x) -> !x
  return %2 : !x
}
