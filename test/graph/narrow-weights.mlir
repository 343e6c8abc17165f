// RUN: relayout-opt %s --nn-narrow-weights %remarks=nn-narrow-weights --nn-fold-constants | FileCheck %s
// RUN: relayout verify %s --passes=nn-narrow-weights

!x = tensor<2x4xf32>

// CHECK: nn.matmul {{.*}} (tensor<2x4xf32>, tensor<4x4xf16>) -> tensor<2x4xf32>
// CHECK-COUNT-2: nn.matmul {{.*}} (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
func.func @main(%x: !x) -> (!x, !x, !x) {
  %usual = arith.constant dense<0.75> : tensor<4x4xf32>
  %large = arith.constant dense<1.0e5> : tensor<4x4xf32>
  %small = arith.constant dense<1.0e-6> : tensor<4x4xf32>
  // expected-remark@+1 {{stores its weights as f16}}
  %0 = nn.matmul %x, %usual : (!x, tensor<4x4xf32>) -> !x
  // expected-remark@+1 {{its weights are outside the range of f16}}
  %1 = nn.matmul %x, %large : (!x, tensor<4x4xf32>) -> !x
  // expected-remark@+1 {{its weights are outside the range of f16}}
  %2 = nn.matmul %x, %small : (!x, tensor<4x4xf32>) -> !x
  return %0, %1, %2 : !x, !x, !x
}
