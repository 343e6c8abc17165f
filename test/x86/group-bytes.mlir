// REQUIRES: avx2
// RUN: relayout-opt %s --nn-optimize --convert-nn-to-linalg --nn-form-kernels --nn-fuse-kernels \
// RUN:   --nn-group-stages=tiles=4 --nn-simplify-kernels --nn-plan-memory --nn-pack-bytes | FileCheck %s
// RUN: relayout verify %s --target=x86-avx2 --group-tiles=4

// Both products run tile by tile, and still multiply words.
// CHECK: kernel.tiles
// CHECK: kernel.dot vpmaddubsw
// CHECK-NOT: kernel.tiles
// CHECK: kernel.dot vpmaddwd
func.func @main(%x: tensor<1x32x24x24xi8>, %w: tensor<16x64x3x3xsi8>) -> tensor<1x16x24x24xi32> {
  %v = arith.constant dense<3> : tensor<64x32x1x1xsi8>
  %0 = nn.conv %x, %v : (tensor<1x32x24x24xi8>, tensor<64x32x1x1xsi8>) -> tensor<1x64x24x24xi32>
  %1 = nn.cast %0 to i8 : (tensor<1x64x24x24xi32>) -> tensor<1x64x24x24xi8>
  %2 = nn.conv %1, %w pads [1, 1, 1, 1] : (tensor<1x64x24x24xi8>, tensor<16x64x3x3xsi8>) -> tensor<1x16x24x24xi32>
  return %2 : tensor<1x16x24x24xi32>
}
