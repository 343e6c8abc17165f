// RUN: relayout-opt %s --nn-widen-weights %remarks=nn-widen-weights | FileCheck %s
// RUN: relayout-opt %s --nn-widen-weights=target=cuda | FileCheck %s --check-prefix=GPU
// RUN: relayout-opt %s --nn-optimize | FileCheck %s --check-prefix=WINOGRAD
// RUN: relayout verify %s

!large = tensor<1x32x24x24xf32>
!small = tensor<1x32x4x4xf32>

// CHECK: nn.conv %arg0, {{.*}} tensor<32x32x3x3xf32>)
// CHECK: nn.conv %arg1, {{.*}} tensor<32x32x3x3xf16>)
// GPU-NOT: tensor<32x32x3x3xf32>
// WINOGRAD: nn.winograd_input
func.func @main(%large: !large, %small: !small) -> (!large, !small) {
  %taps = arith.constant dense<[[0.1, -0.2, 6.0e-8], [0.3, 0.0, -0.1], [0.2, 0.05, 0.1]]> : tensor<3x3xf16>
  %w = nn.broadcast %taps to [32, 32, 3, 3] : (tensor<3x3xf16>) -> tensor<32x32x3x3xf16>
  // expected-remark@+1 {{stores its weights as f32}}
  %0 = nn.conv %large, %w pads [1, 1, 1, 1] : (!large, tensor<32x32x3x3xf16>) -> !large
  // expected-remark@+1 {{keeps its weights in 16 bits, as it waits for them}}
  %1 = nn.conv %small, %w pads [1, 1, 1, 1] : (!small, tensor<32x32x3x3xf16>) -> !small
  return %0, %1 : !large, !small
}
