// RUN: relayout-opt %s --nn-fold-constants=max-growth=64 %remarks=nn-fold-constants | FileCheck %s
// RUN: relayout-opt %s --nn-fold-constants | FileCheck %s --check-prefix=DEFAULT
// RUN: %verify-each %s --passes=nn-fold-constants --target=interpreter

!v = tensor<2xf32>
!m = tensor<2x2xf32>

// CHECK-LABEL: @chain
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<{{\[}}[1.000000e+01, 3.000000e+01], [0.000000e+00, 8.000000e+01]]>
// CHECK-NEXT: return %[[C]]
func.func @chain() -> !m {
  %a = arith.constant dense<[[1.0, -2.0], [3.0, 4.0]]> : !m
  %b = arith.constant dense<[10.0, 20.0]> : !v
  %0 = nn.mul %a, %b : (!m, !v) -> !m
  %1 = nn.relu %0 : (!m) -> !m
  // expected-remark@+1 {{folded nn.transpose of constants}}
  %2 = nn.transpose %1 [1, 0] : (!m) -> !m
  return %2 : !m
}

// CHECK-LABEL: @stops_at_an_argument
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<[-1.000000e+00, -2.000000e+00]>
// CHECK-NEXT: nn.add %arg0, %[[C]]
func.func @stops_at_an_argument(%x: !v) -> !v {
  %a = arith.constant dense<[1.0, 2.0]> : !v
  %0 = nn.neg %a : (!v) -> !v
  %1 = nn.add %x, %0 : (!v, !v) -> !v
  return %1 : !v
}

// CHECK-LABEL: @keeps_a_constant_with_another_user
// CHECK-NEXT: %[[A:.*]] = arith.constant dense<[1.000000e+00, 2.000000e+00]>
// CHECK-NEXT: %[[B:.*]] = arith.constant dense<[-1.000000e+00, -2.000000e+00]>
// CHECK-NEXT: return %[[A]], %[[B]]
func.func @keeps_a_constant_with_another_user() -> (!v, !v) {
  %a = arith.constant dense<[1.0, 2.0]> : !v
  %0 = nn.neg %a : (!v) -> !v
  return %a, %0 : !v, !v
}

// CHECK-LABEL: @convolution
// CHECK-NEXT: arith.constant dense<{{\[\[}}[2.100000e+01, 3.200000e+01]]]>
// CHECK-NEXT: return
func.func @convolution() -> tensor<1x1x2xf32> {
  %x = arith.constant dense<[[[1.0, 2.0, 3.0]]]> : tensor<1x1x3xf32>
  %w = arith.constant dense<[[[1.0, 10.0]]]> : tensor<1x1x2xf32>
  %0 = nn.conv %x, %w : (tensor<1x1x3xf32>, tensor<1x1x2xf32>) -> tensor<1x1x2xf32>
  return %0 : tensor<1x1x2xf32>
}

// CHECK-LABEL: @growth_at_the_bound
// CHECK-NOT: nn.broadcast
func.func @growth_at_the_bound() -> tensor<9x2xf32> {
  %a = arith.constant dense<[1.0, 2.0]> : !v
  %0 = nn.broadcast %a to [9, 2] : (!v) -> tensor<9x2xf32>
  return %0 : tensor<9x2xf32>
}

// CHECK-LABEL: @growth_past_the_bound
// CHECK: nn.broadcast
// DEFAULT-LABEL: @growth_past_the_bound
// DEFAULT-NOT: nn.broadcast
func.func @growth_past_the_bound() -> tensor<10x2xf32> {
  %a = arith.constant dense<[1.0, 2.0]> : !v
  // expected-remark@+1 {{folding would add 72 bytes, more than max-growth}}
  %0 = nn.broadcast %a to [10, 2] : (!v) -> tensor<10x2xf32>
  return %0 : tensor<10x2xf32>
}

// DEFAULT-LABEL: @growth_past_the_default
// DEFAULT: nn.broadcast
func.func @growth_past_the_default() -> tensor<131074x2xf32> {
  %a = arith.constant dense<[1.0, 2.0]> : !v
  %0 = nn.broadcast %a to [131074, 2] : (!v) -> tensor<131074x2xf32>
  return %0 : tensor<131074x2xf32>
}

// CHECK-LABEL: @a_transform_folds_whatever_it_adds
// CHECK-NEXT: arith.constant dense<{{\[\[\[}}[1.000000e+00, 2.000000e+00, 0.000000e+00,
// CHECK-NEXT: return
func.func @a_transform_folds_whatever_it_adds() -> tensor<1x1x1x32xf32> {
  %a = arith.constant dense<[[[1.0], [2.0]]]> : tensor<1x2x1xf32>
  %0 = nn.layout_transform %a
      : (tensor<1x2x1xf32> as <NCW>) -> tensor<1x1x1x32xf32> as <NCW32c, pad C = 30>
  return %0 : tensor<1x1x1x32xf32>
}
