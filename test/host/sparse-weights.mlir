// RUN: split-file %s %t
// RUN: %same-results %t/dense.mlir %t/sparse.mlir
// RUN: relayout verify %t/sparse.mlir

//--- dense.mlir
func.func @main(%x: tensor<1x2x5xf32>) -> tensor<1x2x4xf32> {
  %w = arith.constant dense<[[[0.0, 2.0], [0.0, 0.0]], [[0.0, 0.0], [-1.0, 0.0]]]> : tensor<2x2x2xf32>
  %y = nn.conv %x, %w : (tensor<1x2x5xf32>, tensor<2x2x2xf32>) -> tensor<1x2x4xf32>
  return %y : tensor<1x2x4xf32>
}

//--- sparse.mlir
func.func @main(%x: tensor<1x2x5xf32>) -> tensor<1x2x4xf32> {
  %w = arith.constant sparse<[[1, 1, 0], [0, 0, 1]], [-1.0, 2.0]> : tensor<2x2x2xf32>
  %y = nn.conv %x, %w : (tensor<1x2x5xf32>, tensor<2x2x2xf32>) -> tensor<1x2x4xf32>
  return %y : tensor<1x2x4xf32>
}
