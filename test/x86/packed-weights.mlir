// RUN: relayout-opt %s --nn-lower-to-x86=target=x86-avx512 | FileCheck %s
// RUN: relayout verify %s

!words = tensor<2x4x4x16xi32>

// A step takes all 8 fields of a word, and the 8 rows share each of them.
// CHECK: affine.vector_load {{.*}} vector<16xi32>
// CHECK: arith.shrsi
// CHECK-COUNT-15: vector.fma
// CHECK-NOT: affine.vector_load
// CHECK-COUNT-113: vector.fma
// CHECK-NOT: vector.fma
func.func @main(%x: tensor<8x128xf32>, %words: !words, %scale: tensor<2x4x16xf32>) -> tensor<8x32xf32> {
  %zero = arith.constant dense<0> : tensor<si8>
  %y = nn.packed_matmul %x, %words, %scale, %zero bits 4
      : (tensor<8x128xf32>, !words, tensor<2x4x16xf32>, tensor<si8>) -> tensor<8x32xf32>
  return %y : tensor<8x32xf32>
}
