// What the targets for IREE make of each kind of convolution.
// RUN: relayout-opt %s --nn-optimize=target=iree-avx512 | FileCheck %s --check-prefixes=CHECK,AVX512 --implicit-check-not=winograd
// RUN: relayout-opt %s --nn-optimize=target=iree-avx2 | FileCheck %s --check-prefixes=CHECK,AVX2 --implicit-check-not=winograd
// RUN: relayout-opt %s --nn-optimize=target=iree --convert-nn-to-linalg | mlir-opt | not grep linalg.pack
// RUN: not relayout-opt %s --nn-optimize=target=iree-neon 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: unknown target 'iree-neon'; expected iree, iree-avx2 or iree-avx512

!x = tensor<1x64x28x28xf32>

// CHECK-LABEL: @block
// AVX512: nn.conv {{.*}} kind dense : ({{.*}} as <NHWC>, {{.*}} as <HWIO>)
// AVX2: nn.conv {{.*}} kind dense {nn.unfold} : ({{.*}} as <NHWC>, {{.*}} as <HWIO>)
// CHECK-NOT: nn.layout_transform
// CHECK: nn.conv {{.*}} kind dense {nn.unfold} : ({{.*}} as <NHWC>, {{.*}} as <HWIO>)
// CHECK-NOT: nn.layout_transform
// CHECK: nn.conv {{.*}} kind depthwise : ({{.*}} as <NHWC>, {{.*}} as <HWIO>)
// CHECK-NOT: nn.layout_transform
// CHECK: nn.conv {{.*}} kind grouped {nn.unfold} : ({{.*}} as <NHWC>, {{.*}} as <HWIO>)
func.func @block(%x: !x) -> !x {
  %dense = arith.constant dense<0.5> : tensor<64x64x3x3xf32>
  %pointwise = arith.constant dense<0.5> : tensor<64x64x1x1xf32>
  %depthwise = arith.constant dense<0.5> : tensor<64x1x3x3xf32>
  %grouped = arith.constant dense<0.5> : tensor<64x16x3x3xf32>
  %0 = nn.conv %x, %dense pads [1, 1, 1, 1] : (!x, tensor<64x64x3x3xf32>) -> !x
  %1 = nn.conv %0, %pointwise : (!x, tensor<64x64x1x1xf32>) -> !x
  %2 = nn.conv %1, %depthwise pads [1, 1, 1, 1] groups 64 : (!x, tensor<64x1x3x3xf32>) -> !x
  %3 = nn.conv %2, %grouped pads [1, 1, 1, 1] groups 4 : (!x, tensor<64x16x3x3xf32>) -> !x
  return %3 : !x
}

// IREE's tile divides neither a row of 17 pixels nor 58 channels.
// CHECK-LABEL: @no_tile
// CHECK-COUNT-2: nn.conv {{.*}} {nn.unfold}
!odd = tensor<1x64x17x17xf32>
!narrow = tensor<1x58x28x28xf32>
func.func @no_tile(%x: !odd, %y: !narrow) -> (!odd, !narrow) {
  %u = arith.constant dense<0.5> : tensor<64x64x3x3xf32>
  %v = arith.constant dense<0.5> : tensor<58x58x3x3xf32>
  %0 = nn.conv %x, %u pads [1, 1, 1, 1] : (!odd, tensor<64x64x3x3xf32>) -> !odd
  %1 = nn.conv %y, %v pads [1, 1, 1, 1] : (!narrow, tensor<58x58x3x3xf32>) -> !narrow
  return %0, %1 : !odd, !narrow
}

// IREE could not compile this as a matrix product.
// CHECK-LABEL: @swish_then_mean
// CHECK: nn.conv {{.*}} kind dense : (
func.func @swish_then_mean(%x: !x, %w: tensor<64x64x1x1xf32>) -> tensor<1x64x1x1xf32> {
  %0 = nn.conv %x, %w : (!x, tensor<64x64x1x1xf32>) -> !x
  %1 = nn.sigmoid %0 : (!x) -> !x
  %2 = nn.mul %0, %1 : (!x, !x) -> !x
  %3 = nn.reduce mean %2 axes [2, 3] : (!x) -> tensor<1x64x1x1xf32>
  return %3 : tensor<1x64x1x1xf32>
}
