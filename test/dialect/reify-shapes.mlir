// No op stays alive only for its size.
// RUN: relayout-opt %s --resolve-shaped-type-result-dims --canonicalize --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=nn.

// CHECK-LABEL: @conv
// CHECK:         %[[H:.*]] = tensor.dim %arg0, %c2
// CHECK:         affine.apply affine_map<()[s0] -> (s0 - 2)>()[%[[H]]]
func.func @conv(%x: tensor<1x16x?x?xf32>, %w: tensor<16x16x3x3xf32>) -> index {
  %two = arith.constant 2 : index
  %y = nn.conv %x, %w : (tensor<1x16x?x?xf32>, tensor<16x16x3x3xf32>) -> tensor<1x16x?x?xf32>
  %d = tensor.dim %y, %two : tensor<1x16x?x?xf32>
  return %d : index
}

// The dimensions are physical: the result's second is the width, and the input's fourth.
// CHECK-LABEL: @layouts
// CHECK:         %[[W:.*]] = tensor.dim %arg0, %c3
// CHECK:         affine.apply affine_map<()[s0] -> ((s0 + 1) floordiv 2)>()[%[[W]]]
func.func @layouts(%x: tensor<1x2x?x?x8xf32>, %w: tensor<16x16x1x1xf32>) -> index {
  %two = arith.constant 2 : index
  %y = nn.conv %x, %w strides [2, 2]
      : (tensor<1x2x?x?x8xf32> as <NCHW8c>, tensor<16x16x1x1xf32>) -> tensor<1x?x?x16xf32> as <NHWC>
  %d = tensor.dim %y, %two : tensor<1x?x?x16xf32>
  return %d : index
}

// CHECK-LABEL: @cycle
// CHECK:         nn.relu
ml_program.subgraph @cycle() -> index {
  %zero = arith.constant 0 : index
  %a = nn.relu %a : (tensor<?xf32>) -> tensor<?xf32>
  %d = tensor.dim %a, %zero : tensor<?xf32>
  ml_program.output %d : index
}

// CHECK-LABEL: @chain
// CHECK-DAG:     tensor.dim %arg0, %c0
// CHECK-DAG:     tensor.dim %arg1, %c0
// CHECK:         affine.apply affine_map<()[s0, s1] -> (s0 * 4 + s1 * 4)>
func.func @chain(%a: tensor<?x4xf32>, %b: tensor<?x4xf32>) -> index {
  %zero = arith.constant 0 : index
  %c = nn.concat %a, %b axis 0 : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  %r = nn.relu %c : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %y = nn.reshape %r to [-1] : (tensor<?x4xf32>) -> tensor<?xf32>
  %d = tensor.dim %y, %zero : tensor<?xf32>
  return %d : index
}
