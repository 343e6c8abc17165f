// RUN: relayout-opt %s --nn-fold-scales --nn-fold-constants | FileCheck %s
// RUN: relayout-opt %s --nn-fold-scales=max-growth=4 %remarks=nn-fold-scales | FileCheck %s --check-prefix=BOUND
// RUN: relayout verify %s --passes=nn-fold-scales --target=interpreter

!x = tensor<1x2x5xf32>
!y = tensor<1x1x5xf32>
!w = tensor<1x2x1xf32>

// The scaled convolution gets a copy of the weights, if that is small enough.
// CHECK-DAG: %[[W:.*]] = arith.constant dense<{{\[\[}}[1.000000e+00], [2.000000e+00]]]>
// CHECK-DAG: %[[SCALED:.*]] = arith.constant dense<{{\[\[}}[3.000000e+00], [6.000000e+00]]]>
// CHECK-DAG: %[[A:.*]] = nn.conv %arg0, %[[W]]
// CHECK-DAG: %[[B:.*]] = nn.conv %arg1, %[[SCALED]]
// CHECK: return %[[A]], %[[B]]
// BOUND: %[[B:.*]] = nn.conv %arg1
// BOUND-NEXT: nn.mul %[[B]]
func.func @main(%x: !x, %z: !x) -> (!y, !y) {
  %w = arith.constant dense<[[[1.0], [2.0]]]> : !w
  %s = arith.constant dense<3.0> : tensor<f32>
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.conv %z, %w : (!x, !w) -> !y
  // expected-remark@+1 {{copying the shared weights would exceed max-growth}}
  %2 = nn.mul %1, %s : (!y, tensor<f32>) -> !y
  return %0, %2 : !y, !y
}
