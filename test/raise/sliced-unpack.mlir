// The slice cuts an axis that has no tiles, so it cannot become part of the unpack.
// RUN: relayout-opt %s --nn-raise | FileCheck %s --implicit-check-not=linalg.

// CHECK: nn.slice {{.*}} extent 1
func.func @main(%x: tensor<2x3x8xf32>) -> tensor<16x1xf32> {
  %empty = tensor.empty() : tensor<16x3xf32>
  %y = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [8] into %empty : tensor<2x3x8xf32> -> tensor<16x3xf32>
  %z = tensor.extract_slice %y[0, 0] [16, 1] [1, 1] : tensor<16x3xf32> to tensor<16x1xf32>
  return %z : tensor<16x1xf32>
}

// CHECK-LABEL: @through_call
// CHECK: nn.slice {{.*}} extent 1
func.func @through_call(%x: tensor<2x3x8xf32>) -> tensor<16x1xf32> {
  %empty = tensor.empty() : tensor<16x3xf32>
  %y = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [8] into %empty : tensor<2x3x8xf32> -> tensor<16x3xf32>
  %z = call @first_column(%y) : (tensor<16x3xf32>) -> tensor<16x1xf32>
  return %z : tensor<16x1xf32>
}

func.func private @first_column(%y: tensor<16x3xf32>) -> tensor<16x1xf32> {
  %z = tensor.extract_slice %y[0, 0] [16, 1] [1, 1] : tensor<16x3xf32> to tensor<16x1xf32>
  return %z : tensor<16x1xf32>
}
