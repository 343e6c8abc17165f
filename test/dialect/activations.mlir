// RUN: relayout-opt %s --split-input-file --verify-diagnostics --convert-nn-to-linalg | FileCheck %s

// CHECK-LABEL: @replaced
// CHECK: scf.for
// CHECK-NOT: math.tanh
// CHECK: math.absf
// CHECK-NOT: math.tanh
func.func @replaced(%x: tensor<3x1x4xf32>, %w: tensor<4x4xf32>, %b: tensor<4xf32>, %h: tensor<1x4xf32>) -> tensor<3x1x4xf32> {
  %y = nn.recurrence tanh %x, %w, %b, %h {nn.activations = [{kind = "softsign"}]}
      : (tensor<3x1x4xf32>, tensor<4x4xf32>, tensor<4xf32>, tensor<1x4xf32>) -> tensor<3x1x4xf32>
  return %y : tensor<3x1x4xf32>
}

// -----

func.func @no_alpha(%x: tensor<3x1x4xf32>, %w: tensor<4x4xf32>, %b: tensor<4xf32>, %h: tensor<1x4xf32>) -> tensor<3x1x4xf32> {
  // expected-error @+1 {{needs 1 of nn.activations, each with a known kind}}
  %y = nn.recurrence tanh %x, %w, %b, %h {nn.activations = [{kind = "elu"}]}
      : (tensor<3x1x4xf32>, tensor<4x4xf32>, tensor<4xf32>, tensor<1x4xf32>) -> tensor<3x1x4xf32>
  return %y : tensor<3x1x4xf32>
}
