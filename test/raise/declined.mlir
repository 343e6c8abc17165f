// RUN: relayout-opt %s --convert-linalg-to-nn %remarks=convert-linalg-to-nn | FileCheck %s

// CHECK-LABEL: @integers
// CHECK-NEXT: linalg.conv_1d
func.func @integers(%x: tensor<6xi32>, %w: tensor<3xi32>, %init: tensor<4xi32>) -> tensor<4xi32> {
  // expected-remark@+1 {{it is no sum, maximum or minimum of float tensors}}
  %y = linalg.conv_1d ins(%x, %w : tensor<6xi32>, tensor<3xi32>) outs(%init : tensor<4xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}

// CHECK-LABEL: @mixed_types
// CHECK-NEXT: linalg.conv_1d
func.func @mixed_types(%x: tensor<6xf16>, %w: tensor<3xf16>, %init: tensor<4xf32>) -> tensor<4xf32> {
  // expected-remark@+1 {{it mixes element types}}
  %y = linalg.conv_1d ins(%x, %w : tensor<6xf16>, tensor<3xf16>) outs(%init : tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @buffers
// CHECK-NEXT: linalg.conv_1d
func.func @buffers(%x: memref<6xf32>, %w: memref<3xf32>, %y: memref<4xf32>) {
  linalg.conv_1d ins(%x, %w : memref<6xf32>, memref<3xf32>) outs(%y : memref<4xf32>)
  return
}

// CHECK-LABEL: @far_from_nn
// CHECK-NEXT: linalg.exp
func.func @far_from_nn(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = linalg.exp ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @unknown_scalar_op
// CHECK: nn.relu
// CHECK-NEXT: linalg.map
func.func @unknown_scalar_op(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = nn.relu %x : (tensor<4xf32>) -> tensor<4xf32>
  // expected-remark@+1 {{nn has no form of math.atan here}}
  %y = linalg.map { math.atan } ins(%0 : tensor<4xf32>) outs(%x : tensor<4xf32>)
  return %y : tensor<4xf32>
}
