// RUN: relayout-opt %s --convert-nn-to-linalg | FileCheck %s --implicit-check-not=nn.conv
// RUN: %verify-each %s
// RUN: %verify-each %s --target=opencl

// CHECK-LABEL: @half_sums_in_f32
// CHECK: linalg.matmul ins({{.*}} : tensor<2x512xf32>, tensor<512x3xf16>) {{.*}} -> tensor<2x3xf32>
// CHECK: arith.truncf
func.func @half_sums_in_f32(%x: tensor<2x512xf16>, %w: tensor<512x3xf16>) -> tensor<2x3xf16> {
  %y = nn.matmul %x, %w : (tensor<2x512xf16>, tensor<512x3xf16>) -> tensor<2x3xf16>
  return %y : tensor<2x3xf16>
}

// CHECK-LABEL: @many_rows_convert_first
// CHECK: linalg.matmul ins({{.*}} : tensor<40x8xf32>, tensor<8x3xf32>)
func.func @many_rows_convert_first(%x: tensor<40x8xf32>, %w: tensor<8x3xbf16>) -> tensor<40x3xf32> {
  %y = nn.matmul %x, %w : (tensor<40x8xf32>, tensor<8x3xbf16>) -> tensor<40x3xf32>
  return %y : tensor<40x3xf32>
}

// CHECK-LABEL: @signed_bytes
// CHECK: tensor.bitcast %arg0 : tensor<1x2x6xsi8> to tensor<1x2x6xi8>
// CHECK: arith.constant -128 : i8
// CHECK: arith.maxsi
// CHECK: tensor.bitcast {{.*}} to tensor<1x2x6xsi8>
func.func @signed_bytes(%x: tensor<1x2x6xsi8>) -> tensor<1x2x6xsi8> {
  %y = nn.pool max %x size [3] pads [1, 1] : (tensor<1x2x6xsi8>) -> tensor<1x2x6xsi8>
  return %y : tensor<1x2x6xsi8>
}

// CHECK-LABEL: @blocked_twice
// CHECK: arith.extui
// CHECK: arith.extsi
func.func @blocked_twice(%x: tensor<1x1x5x8xi8>, %w: tensor<3x8x2xsi8>) -> tensor<1x3x4xi32> {
  %k = nn.layout_transform %w : (tensor<3x8x2xsi8> as <OIW>) -> tensor<1x1x2x2x3x4xsi8> as <OIW2i3o4i>
  %y = nn.conv %x, %k : (tensor<1x1x5x8xi8> as <NCW8c>, tensor<1x1x2x2x3x4xsi8> as <OIW2i3o4i>) -> tensor<1x3x4xi32> as <NCW>
  return %y : tensor<1x3x4xi32>
}

// CHECK-LABEL: @mean_of_bytes
// CHECK: arith.addi {{.*}} : i64
func.func @mean_of_bytes(%x: tensor<1x2x90xi8>) -> tensor<1x2x11xi8> {
  %y = nn.pool mean %x size [80] : (tensor<1x2x90xi8>) -> tensor<1x2x11xi8>
  return %y : tensor<1x2x11xi8>
}
