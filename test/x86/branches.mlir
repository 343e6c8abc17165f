// A merged op stores each of its branches to a buffer of its own, with no scatter.
// RUN: relayout-opt %s --nn-lower-x86-kernels | FileCheck %s --implicit-check-not=vector.scatter \
// RUN:   --implicit-check-not=vector.maskedstore --implicit-check-not=scf.if --implicit-check-not=vector_store

// Each branch gets its own copy of the tile, even where a tile is one block wide.
// CHECK-LABEL: func.func private @whole_blocks(
// CHECK-SAME:    %{{.*}}: memref<4xf32> {llvm.noalias}, %[[A:.*]]: memref<32xf32> {llvm.noalias}, %[[B:.*]]: memref<32xf32>
// CHECK:         affine.vector_store %{{.*}}, %[[A]]
// CHECK:         affine.vector_store %{{.*}}, %[[B]]
kernel.func @whole_blocks(%x: memref<4xf32>, %a: memref<32xf32>, %b: memref<32xf32>) {
  kernel.stage [4, 2, 8] schedule #kernel.cpu<"x86-avx2", lanes [1, 1, 8, 1], tile [1, 1, 1, 1], chunk [4, 2, 1, 1], order [0, 1, 2]> {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [4] with (%part = %zero) -> f32 {
      %term = kernel.load %x[i3] : f32 from memref<4xf32>
      %next = arith.addf %part, %term : f32
      kernel.yield %next : f32
    }
    kernel.store %sum, %a[8 * i0 + 8 * i1 + i2] if [0 <= 8 * i1 + i2 < 8] : memref<32xf32>
    kernel.store %sum, %b[8 * i0 + 8 * i1 + i2 - 8] if [0 <= 8 * i1 + i2 - 8 < 8] : memref<32xf32>
  }
}

// Without a sum, one copy serves both. A guard whose ends fall between vectors is a scalar test,
// and only one that ends inside a vector is a mask.
// CHECK-LABEL: func.func private @one_copy(
// CHECK:         scf.if
// CHECK-NEXT:      affine.vector_store
// CHECK:         vector.maskedstore
kernel.func @one_copy(%x: memref<512xf32>, %a: memref<256xf32>, %b: memref<240xf32>) {
  kernel.stage [16, 4, 8] schedule #kernel.cpu<"x86-avx2", lanes [1, 1, 8], tile [1, 1, 1], chunk [16, 1, 1], order [1, 0, 2]> {
    %value = kernel.load %x[32 * i0 + 8 * i1 + i2] : f32 from memref<512xf32>
    kernel.store %value, %a[16 * i0 + 8 * i1 + i2] if [0 <= 8 * i1 + i2 < 16] : memref<256xf32>
    kernel.store %value, %b[15 * i0 + 8 * i1 + i2 - 17] if [0 <= 8 * i1 + i2 - 17 < 15] : memref<240xf32>
  }
}

// Vectors are transposed with their neighbours in one buffer, not with those at the same offsets of
// another.
// CHECK-LABEL: func.func private @transposed(
// CHECK-SAME:    %{{.*}}: memref<24xf32> {llvm.noalias}, %[[A:.*]]: memref<24xf32> {llvm.noalias}, %[[B:.*]]: memref<24xf32>
// CHECK-COUNT-8: affine.vector_store %{{.*}}, %[[A]]{{.*}} vector<2xf32>
// CHECK-COUNT-8: affine.vector_store %{{.*}}, %[[B]]{{.*}} vector<2xf32>
kernel.func @transposed(%x: memref<24xf32>, %a: memref<24xf32>, %b: memref<24xf32>) {
  kernel.stage [8, 3] schedule #kernel.cpu<"x86-avx2", lanes [8, 1], tile [1, 3], chunk [1, 1], order [0, 1]> {
    %value = kernel.load %x[i0 + 8 * i1] : f32 from memref<24xf32>
    %negated = arith.negf %value : f32
    kernel.store %value, %a[3 * i0 + i1] : memref<24xf32>
    kernel.store %negated, %b[3 * i0 + i1] : memref<24xf32>
  }
}
