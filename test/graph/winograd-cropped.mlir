// A stride is folded into the channels by slices, which a negative pad makes start later.
// RUN: relayout-opt %s --nn-use-winograd=points=4 | FileCheck %s
// RUN: relayout verify %s --passes='nn-use-winograd{points=4}'

// CHECK: nn.slice {{.*}} axis 2 start 1 {{.*}} step 3
// CHECK: nn.winograd_input
func.func @main(%x: tensor<1x1x8x6xf32>) -> tensor<1x1x3x6xf32> {
  %w = arith.constant dense<[[[[0.1, 0.2], [0.3, -0.4], [0.5, 0.6], [-0.7, 0.8]]]]> : tensor<1x1x4x2xf32>
  %y = nn.conv %x, %w strides [3, 1] pads [-1, 0, 3, 1]
      : (tensor<1x1x8x6xf32>, tensor<1x1x4x2xf32>) -> tensor<1x1x3x6xf32>
  return %y : tensor<1x1x3x6xf32>
}
