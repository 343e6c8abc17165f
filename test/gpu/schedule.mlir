// RUN: relayout-opt %s --nn-schedule-gpu --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: kernel.func @chosen
// CHECK: schedule #kernel.gpu<product [{{[0-9]+, [0-9]+, [0-9]+, [0-9]+, [0-9]+}}]> cycles
kernel.func @chosen(%a: memref<1536xf32>, %b: memref<2048xf32>, %c: memref<768xf32>) {
  kernel.stage [24, 32] {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [64] with (%part = %zero) -> f32 {
      %x = kernel.load %a[64 * i0 + i2] : f32 from memref<1536xf32>
      %w = kernel.load %b[32 * i2 + i1] : f32 from memref<2048xf32>
      %product = arith.mulf %x, %w : f32
      %next = arith.addf %part, %product : f32
      kernel.yield %next : f32
    }
    kernel.store %sum, %c[32 * i0 + i1] : memref<768xf32>
  }
}

// -----

// CHECK-LABEL: kernel.func @given
// CHECK: schedule #kernel.gpu<team [128, 1, 8, 0]> cycles
kernel.func @given(%a: memref<1536xf32>, %b: memref<2048xf32>, %c: memref<768xf32>) {
  kernel.stage [24, 32] schedule #kernel.gpu<team [128, 1, 8, 0]> {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [64] with (%part = %zero) -> f32 {
      %x = kernel.load %a[64 * i0 + i2] : f32 from memref<1536xf32>
      %w = kernel.load %b[32 * i2 + i1] : f32 from memref<2048xf32>
      %product = arith.mulf %x, %w : f32
      %next = arith.addf %part, %product : f32
      kernel.yield %next : f32
    }
    kernel.store %sum, %c[32 * i0 + i1] : memref<768xf32>
  }
}

// -----

kernel.func @too_many_threads(%a: memref<1536xf32>, %b: memref<2048xf32>, %c: memref<768xf32>) {
  // expected-error@+1 {{a block must have 32 to 256 threads}}
  kernel.stage [24, 32] schedule #kernel.gpu<product [32, 32, 4, 4, 8]> {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [64] with (%part = %zero) -> f32 {
      %x = kernel.load %a[64 * i0 + i2] : f32 from memref<1536xf32>
      %w = kernel.load %b[32 * i2 + i1] : f32 from memref<2048xf32>
      %product = arith.mulf %x, %w : f32
      %next = arith.addf %part, %product : f32
      kernel.yield %next : f32
    }
    kernel.store %sum, %c[32 * i0 + i1] : memref<768xf32>
  }
}

// -----

kernel.func @reduction_as_tile(%a: memref<1536xf32>, %b: memref<2048xf32>, %c: memref<768xf32>) {
  // expected-error@+1 {{the tile must lie along a parallel loop}}
  kernel.stage [24, 32] schedule #kernel.gpu<window [128, 1, 2, 2, 3]> {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [64] with (%part = %zero) -> f32 {
      %x = kernel.load %a[64 * i0 + i2] : f32 from memref<1536xf32>
      %w = kernel.load %b[32 * i2 + i1] : f32 from memref<2048xf32>
      %product = arith.mulf %x, %w : f32
      %next = arith.addf %part, %product : f32
      kernel.yield %next : f32
    }
    kernel.store %sum, %c[32 * i0 + i1] : memref<768xf32>
  }
}
