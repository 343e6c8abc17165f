// RUN: relayout-opt %s --nn-schedule-x86 --split-input-file --verify-diagnostics | FileCheck %s
// RUN: relayout-opt %s --nn-schedule-x86 --nn-lower-x86-kernels --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --check-prefix=LOWERED

// Twelve sums, with the lanes along the contiguous columns, fill the sixteen registers.
// CHECK-LABEL: kernel.func @chosen
// CHECK: schedule #kernel.cpu<"x86-avx2", lanes [1, 8, 1], tile [6, 2, {{[0-9]+}}], {{.*}} cycles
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
// CHECK: schedule #kernel.cpu<"x86-avx2", lanes [1, 8, 1], tile [2, 1, 1], chunk [12, 4, 1], order [1, 0]> cycles
// LOWERED-LABEL: func.func private @given
// LOWERED: affine.for %{{.*}} = 0 to 4 {
// LOWERED:   affine.for %{{.*}} = 0 to 12 {
// LOWERED:     affine.for %{{.*}} = 0 to 64 iter_args({{.*}}) -> (vector<8xf32>, vector<8xf32>) {
kernel.func @given(%a: memref<1536xf32>, %b: memref<2048xf32>, %c: memref<768xf32>) {
  kernel.stage [24, 32] schedule #kernel.cpu<"x86-avx2", lanes [1, 8, 1], tile [2, 1, 1], chunk [12, 4, 1], order [1, 0]> {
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

kernel.func @too_large(%a: memref<1536xf32>, %b: memref<2048xf32>, %c: memref<768xf32>) {
  // expected-error@+1 {{tile 8x4x1 needs more than 16 registers}}
  kernel.stage [24, 32] schedule #kernel.cpu<"x86-avx2", lanes [1, 8, 1], tile [8, 4, 1], chunk [1, 1, 1], order [0, 1]> {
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

kernel.func @other_target(%a: memref<1536xf32>, %b: memref<2048xf32>, %c: memref<768xf32>) {
  // expected-error@+1 {{has no schedule for a processor}}
  kernel.stage [24, 32] schedule #kernel.gpu<team [32, 1, 4, 1]> {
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
