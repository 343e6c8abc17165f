// RUN: relayout-opt %s --nn-raise | FileCheck %s --implicit-check-not=linalg.conv --implicit-check-not=linalg.generic
// RUN: relayout-opt %s --nn-raise --nn-optimize --convert-nn-to-linalg | FileCheck %s --check-prefix=OUT

// OUT-NOT: si8
// OUT: arith.extui
// OUT: arith.extsi

// CHECK-LABEL: @zero_points
// CHECK: nn.conv {{.*}} : (tensor<1x4x5x5xi8>, tensor<2x4x3x3xsi8>) -> tensor<1x2x3x3xi32>
func.func @zero_points(%x: tensor<1x5x5x4xi8>) -> tensor<1x3x3x2xi32> {
  %w = arith.constant dense<-3> : tensor<3x3x4x2xi8>
  %a = arith.constant -7 : i32
  %b = arith.constant 0 : i32
  %zeros = arith.constant dense<0> : tensor<1x3x3x2xi32>
  %y = linalg.conv_2d_nhwc_hwcf_q ins(%x, %w, %a, %b : tensor<1x5x5x4xi8>, tensor<3x3x4x2xi8>, i32, i32)
      outs(%zeros : tensor<1x3x3x2xi32>) -> tensor<1x3x3x2xi32>
  return %y : tensor<1x3x3x2xi32>
}

// CHECK-LABEL: @half
// CHECK: nn.matmul {{.*}} : (tensor<2x4xf32>, tensor<4x3xf16>) -> tensor<2x3xf32>
func.func @half(%x: tensor<2x4xf16>, %w: tensor<4x3xf16>) -> tensor<2x3xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x3xf32>
  %y = linalg.matmul ins(%x, %w : tensor<2x4xf16>, tensor<4x3xf16>) outs(%zeros : tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}
