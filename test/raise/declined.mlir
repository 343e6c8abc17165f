// RUN: relayout-opt %s --convert-linalg-to-nn %remarks=convert-linalg-to-nn | FileCheck %s

// CHECK-LABEL: @sums_in_bytes
// CHECK-NEXT: linalg.conv_1d
func.func @sums_in_bytes(%x: tensor<6xi8>, %w: tensor<3xi8>, %init: tensor<4xi8>) -> tensor<4xi8> {
  // expected-remark@+1 {{it does more to its window than weigh or combine it}}
  %y = linalg.conv_1d ins(%x, %w : tensor<6xi8>, tensor<3xi8>) outs(%init : tensor<4xi8>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}

// CHECK-LABEL: @sums_in_fewer_bits
// CHECK-NEXT: linalg.conv_1d
func.func @sums_in_fewer_bits(%x: tensor<6xf32>, %w: tensor<3xf32>, %init: tensor<4xf16>) -> tensor<4xf16> {
  // expected-remark@+1 {{it does more to its window than weigh or combine it}}
  %y = linalg.conv_1d ins(%x, %w : tensor<6xf32>, tensor<3xf32>) outs(%init : tensor<4xf16>) -> tensor<4xf16>
  return %y : tensor<4xf16>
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
  // expected-remark@+1 {{no convolution or product is connected to it}}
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

// CHECK-LABEL: @running_product
// CHECK: linalg.reduce
func.func @running_product(%x: tensor<4xf32>, %init: tensor<f32>) -> tensor<f32> {
  %0 = nn.relu %x : (tensor<4xf32>) -> tensor<4xf32>
  // expected-remark@+1 {{it reduces by no sum, maximum or minimum}}
  %y = linalg.reduce { arith.mulf } ins(%0 : tensor<4xf32>) outs(%init : tensor<f32>) dimensions = [0]
  return %y : tensor<f32>
}

// A draft that fails leaves nothing behind.
// CHECK-LABEL: @dynamic_channels
// CHECK-NEXT: linalg.conv_1d_nwc_wcf
// CHECK-NEXT: return
func.func @dynamic_channels(%x: tensor<1x6x?xf32>, %w: tensor<3x?x2xf32>, %init: tensor<1x4x2xf32>) -> tensor<1x4x2xf32> {
  // expected-remark@+1 {{must be static}}
  %y = linalg.conv_1d_nwc_wcf ins(%x, %w : tensor<1x6x?xf32>, tensor<3x?x2xf32>) outs(%init : tensor<1x4x2xf32>) -> tensor<1x4x2xf32>
  return %y : tensor<1x4x2xf32>
}
