// RUN: relayout-opt %s --nn-form-kernels | FileCheck %s --implicit-check-not=linalg.

// The parallel loops are the axes of the result, whatever their order was.
// CHECK-LABEL: func.func @product(
// CHECK-SAME: %[[A:.*]]: tensor<2x3xf32>, %[[B:.*]]: tensor<3x4xf32>, %[[C:.*]]: tensor<4x2xf32>)
// CHECK: kernel.stage [4, 2] -> tensor<4x2xf32>
// CHECK:   %[[INIT:.*]] = kernel.load %[[C]][i0, i1]
// CHECK:   kernel.reduce [3] with (%{{.*}} = %[[INIT]])
// CHECK:     kernel.load %[[A]][i1, i2]
// CHECK:     kernel.load %[[B]][i2, i0]
func.func @product(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<4x2xf32>) -> tensor<4x2xf32> {
  %y = linalg.contract indexing_maps = [affine_map<(k, m, n) -> (m, k)>, affine_map<(k, m, n) -> (k, n)>,
                                        affine_map<(k, m, n) -> (n, m)>]
      ins(%a, %b : tensor<2x3xf32>, tensor<3x4xf32>) outs(%c : tensor<4x2xf32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// CHECK-LABEL: func.func @pack(
// CHECK: tensor.pad %{{.*}} low[0, 0] high[2, 0]
// CHECK: tensor.expand_shape {{.*}} into tensor<2x4x5xf32>
// CHECK: kernel.reorder %{{.*}} [0, 2, 1]
func.func @pack(%x: tensor<6x5xf32>) -> tensor<2x5x4xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<2x5x4xf32>
  %y = linalg.pack %x padding_value(%zero : f32) inner_dims_pos = [0] inner_tiles = [4] into %empty
      : tensor<6x5xf32> -> tensor<2x5x4xf32>
  return %y : tensor<2x5x4xf32>
}
