// RUN: relayout-opt %s --nn-split-reductions | FileCheck %s

// A few long sums would leave most of the device idle. The epilogue waits for the whole sum.
// CHECK-LABEL: func @few_results
// CHECK: %[[PARTS:.*]] = memref.alloc()
// CHECK: kernel.stage {{\[}}[[#COUNT:]], 16, 16] {
// CHECK:   %[[PART:.*]] = kernel.reduce {{\[}}[[#div(8192,COUNT)]]]
// CHECK-NOT: math.absf
// CHECK:   kernel.store %[[PART]], %[[PARTS]][256 * i0 + 16 * i1 + i2]
// CHECK: kernel.stage [16, 16] {
// CHECK:   kernel.reduce {{\[}}[[#COUNT]]]
// CHECK:     kernel.load %[[PARTS]][16 * i0 + i1 + 256 * i2]
// CHECK-NOT: arith.mulf
// CHECK:   math.absf
func.func @few_results(%a: memref<131072xf32>, %b: memref<131072xf32>, %c: memref<256xf32>) {
  kernel.stage [16, 16] {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [8192] with (%part = %zero) -> f32 {
      %x = kernel.load %a[8192 * i0 + i2] : f32 from memref<131072xf32>
      %w = kernel.load %b[16 * i2 + i1] : f32 from memref<131072xf32>
      %product = arith.mulf %x, %w : f32
      %next = arith.addf %part, %product : f32
      kernel.yield %next : f32
    }
    %size = math.absf %sum : f32
    kernel.store %size, %c[16 * i0 + i1] : memref<256xf32>
  }
  return
}

// The last part of a prime number of steps is filled with zeros.
// CHECK-LABEL: func @uneven
// CHECK-COUNT-2: kernel.load {{.*}} where [0 <= {{.*}} < 8191] else 0.0
func.func @uneven(%a: memref<131056xf32>, %b: memref<131056xf32>, %c: memref<256xf32>) {
  kernel.stage [16, 16] {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [8191] with (%part = %zero) -> f32 {
      %x = kernel.load %a[8191 * i0 + i2] : f32 from memref<131056xf32>
      %w = kernel.load %b[16 * i2 + i1] : f32 from memref<131056xf32>
      %product = arith.mulf %x, %w : f32
      %next = arith.addf %part, %product : f32
      kernel.yield %next : f32
    }
    %size = math.absf %sum : f32
    kernel.store %size, %c[16 * i0 + i1] : memref<256xf32>
  }
  return
}

// CHECK-LABEL: func @many_results
// CHECK-NOT: memref.alloc
// CHECK: kernel.reduce [256]
func.func @many_results(%a: memref<524288xf32>, %b: memref<524288xf32>, %c: memref<4194304xf32>) {
  kernel.stage [2048, 2048] {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [256] with (%part = %zero) -> f32 {
      %x = kernel.load %a[256 * i0 + i2] : f32 from memref<524288xf32>
      %w = kernel.load %b[2048 * i2 + i1] : f32 from memref<524288xf32>
      %product = arith.mulf %x, %w : f32
      %next = arith.addf %part, %product : f32
      kernel.yield %next : f32
    }
    %size = math.absf %sum : f32
    kernel.store %size, %c[2048 * i0 + i1] : memref<4194304xf32>
  }
  return
}
