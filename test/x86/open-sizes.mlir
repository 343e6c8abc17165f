// RUN: relayout-opt %s --nn-optimize=winograd=false --nn-lower-to-x86 | FileCheck %s
// RUN: %verify-each %s --keep-open

// The interior has tiles of several sizes, of which a table gives the counts.
// The workspace's size is a function of the width.
// CHECK-LABEL: func.func private @row_kernel
// CHECK: vector.extract %{{.*}}[%{{.*}}] : index from vector<{{[0-9]+}}xindex>
// CHECK: vector.fma
// CHECK-LABEL: func.func @row(
func.func @row(%x: tensor<1x16x?xf32>, %w: tensor<16x16x3xf32>) -> tensor<1x16x?xf32> {
  // FLAGS: --typical-shape=input0=1x16x37
  %0 = nn.conv %x, %w pads [1, 1] : (tensor<1x16x?xf32>, tensor<16x16x3xf32>) -> tensor<1x16x?xf32>
  %1 = nn.relu %0 : (tensor<1x16x?xf32>) -> tensor<1x16x?xf32>
  return %1 : tensor<1x16x?xf32>
}

// Its phases fill two blocks, which are unpacked and then reshaped.
func.func @decoder(%x: tensor<1x64x?xf32>) -> tensor<1x1x?xf32> {
  // FLAGS: --target=x86-avx2
  %w = arith.constant dense<0.25> : tensor<64x1x32xf32>
  %0 = nn.conv_transpose %x, %w strides [16] : (tensor<1x64x?xf32>, tensor<64x1x32xf32>) -> tensor<1x1x?xf32>
  return %0 : tensor<1x1x?xf32>
}
