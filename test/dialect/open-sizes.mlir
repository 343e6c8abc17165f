// RUN: relayout-opt %s | relayout-opt | FileCheck %s
// RUN: relayout-opt %s --emit-bytecode | relayout-opt | FileCheck %s
// RUN: %verify-each %s
// RUN: %verify-each %s --keep-open

// CHECK-LABEL: @follow
// CHECK: nn.dynamic_reshape %arg0 to
// CHECK: nn.dynamic_pad %{{.*}} axis 1 range
// CHECK: nn.dynamic_slice %{{.*}} axis 1 range {{.*}} step 2
// CHECK: nn.dynamic_broadcast
// CHECK: nn.iota
// CHECK: nn.take_along
func.func @follow(%x: tensor<2x?x?xf32>) -> (tensor<3x2x?xf32>, tensor<2x?xf32>) {
  // FLAGS: --typical-shape=input0=2x3x5
  %flat = nn.dynamic_reshape %x to affine_map<()[c, h, w] -> (c, h * w)> : (tensor<2x?x?xf32>) -> tensor<2x?xf32>
  %padded = nn.dynamic_pad %flat axis 1 range affine_map<()[c, n] -> (n, 3 * n)> value 0.5 : (tensor<2x?xf32>) -> tensor<2x?xf32>
  %even = nn.dynamic_slice %padded axis 1 range affine_map<()[c, n] -> (0, n floordiv 2)> step 2 : (tensor<2x?xf32>) -> tensor<2x?xf32>
  %thrice = nn.dynamic_broadcast %even to affine_map<()[c, n] -> (3, c, n)> : (tensor<2x?xf32>) -> tensor<3x2x?xf32>
  %list = nn.iota %x range affine_map<()[c, h, w] -> (h, w)> : (tensor<2x?x?xf32>) -> tensor<?xi64>
  %row = nn.reshape %list to [1, -1] : (tensor<?xi64>) -> tensor<1x?xi64>
  %taken = nn.take_along %padded, %row axis 1 : (tensor<2x?xf32>, tensor<1x?xi64>) -> tensor<2x?xf32>
  return %thrice, %taken : tensor<3x2x?xf32>, tensor<2x?xf32>
}
