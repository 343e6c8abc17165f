// Ops are lowered in a block that nothing reaches too, where they need have no order.
// RUN: relayout-opt %s --convert-nn-to-linalg | FileCheck %s --implicit-check-not=nn.relu
// RUN: relayout-opt %s --nn-optimize --convert-nn-to-linalg | FileCheck %s --implicit-check-not=nn.relu

// CHECK:         no predecessors
// CHECK-COUNT-2: linalg.generic
func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  return %x : tensor<8xf32>
^dead:
  %z = nn.relu %y : (tensor<8xf32>) -> tensor<8xf32>
  %y = nn.relu %x : (tensor<8xf32>) -> tensor<8xf32>
  return %z : tensor<8xf32>
}

// The body of a gather reads its input, which comes later.
// CHECK: tensor.extract
func.func @read_in_a_body(%x: tensor<8xf32>, %places: tensor<8xi64>) -> tensor<8xf32> {
  return %x : tensor<8xf32>
^dead:
  %z = nn.gather %y, %places axis 0 : (tensor<8xf32>, tensor<8xi64>) -> tensor<8xf32>
  %y = nn.relu %z : (tensor<8xf32>) -> tensor<8xf32>
  return %z : tensor<8xf32>
}
