// RUN: relayout-opt %s --nn-lower-x86-kernels --split-input-file --verify-diagnostics | FileCheck %s

// Each of the 2 rows reads 8 channels of its tap, or else zeros. A tap that neither has is skipped.
// CHECK-LABEL: func.func private @padded
// CHECK: %[[ZEROS:.*]] = memref.alloca() {{.*}} : memref<8xf32>
// CHECK: %[[PADDING:.*]] = memref.reinterpret_cast %[[ZEROS]]
// CHECK: arith.divui {{.*}} : i32
// CHECK: affine.for %{{.*}} = 0 to 3 iter_args
// CHECK:   scf.if
// CHECK:     %[[FIRST:.*]] = arith.select %{{.*}}, %{{.*}}, %[[PADDING]]
// CHECK:     %[[SECOND:.*]] = arith.select %{{.*}}, %{{.*}}, %[[PADDING]]
// CHECK:     affine.for %{{.*}} = 0 to 8 iter_args
// CHECK-NOT:   arith.select
// CHECK:       affine.load %[[FIRST]]
// CHECK-NOT:   arith.select
// CHECK:       affine.load %[[SECOND]]
kernel.func @padded(%x: memref<?xf32>, %w: memref<384xf32>, %y: memref<?xf32>, %n: index, %t: index) {
  kernel.stage [s0, s1, 16] sizes(%n, %t) typical [1, 64]
      schedule #kernel.cpu<"x86-avx2", lanes [1, 1, 8, 1, 1], tile [1, 2, 2, 1, 1], chunk [1, 8, 1, 1, 1], order [0, 1, 2], joins_rows true> {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [3, 8] with (%part = %zero) -> f32 {
      %a = kernel.load %x[8 * s1 * i0 + 8 * i1 + 8 * i3 + i4 - 8] where [0 <= i1 + i3 - 1 < s1] else 0.0 : f32 from memref<?xf32>
      %b = kernel.load %w[i2 + 128 * i3 + 16 * i4] : f32 from memref<384xf32>
      %product = arith.mulf %a, %b : f32
      %next = arith.addf %part, %product : f32
      kernel.yield %next : f32
    }
    kernel.store %sum, %y[16 * s1 * i0 + 16 * i1 + i2] : memref<?xf32>
  }
}

// -----

kernel.func @lanes_along_rows(%x: memref<?xf32>, %w: memref<384xf32>, %y: memref<?xf32>, %n: index, %t: index) {
  // expected-error@+1 {{loop 1 has lanes, but is not over columns}}
  kernel.stage [s0, s1, 16] sizes(%n, %t) typical [1, 64]
      schedule #kernel.cpu<"x86-avx2", lanes [1, 8, 1, 1, 1], tile [1, 2, 2, 1, 1], chunk [1, 8, 1, 1, 1], order [0, 1, 2], joins_rows true> {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [3, 8] with (%part = %zero) -> f32 {
      %a = kernel.load %x[8 * s1 * i0 + 8 * i1 + 8 * i3 + i4 - 8] where [0 <= i1 + i3 - 1 < s1] else 0.0 : f32 from memref<?xf32>
      %b = kernel.load %w[i2 + 128 * i3 + 16 * i4] : f32 from memref<384xf32>
      %product = arith.mulf %a, %b : f32
      %next = arith.addf %part, %product : f32
      kernel.yield %next : f32
    }
    kernel.store %sum, %y[16 * s1 * i0 + 16 * i1 + i2] : memref<?xf32>
  }
}

// -----

kernel.func @unrolled_taps(%x: memref<?xf32>, %w: memref<384xf32>, %y: memref<?xf32>, %n: index, %t: index) {
  // expected-error@+1 {{loop 3 is unrolled, but is not part of a run}}
  kernel.stage [s0, s1, 16] sizes(%n, %t) typical [1, 64]
      schedule #kernel.cpu<"x86-avx2", lanes [1, 1, 8, 1, 1], tile [1, 2, 2, 3, 1], chunk [1, 8, 1, 1, 1], order [0, 1, 2], joins_rows true> {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [3, 8] with (%part = %zero) -> f32 {
      %a = kernel.load %x[8 * s1 * i0 + 8 * i1 + 8 * i3 + i4 - 8] where [0 <= i1 + i3 - 1 < s1] else 0.0 : f32 from memref<?xf32>
      %b = kernel.load %w[i2 + 128 * i3 + 16 * i4] : f32 from memref<384xf32>
      %product = arith.mulf %a, %b : f32
      %next = arith.addf %part, %product : f32
      kernel.yield %next : f32
    }
    kernel.store %sum, %y[16 * s1 * i0 + 16 * i1 + i2] : memref<?xf32>
  }
}

// -----

kernel.func @sliced_channels(%x: memref<?xf32>, %w: memref<384xf32>, %y: memref<?xf32>, %n: index, %t: index) {
  // expected-error@+1 {{its last loop reads no short run that is free of padding}}
  kernel.stage [s0, s1, 16] sizes(%n, %t) typical [1, 64]
      schedule #kernel.cpu<"x86-avx2", lanes [1, 1, 8, 1, 1], tile [1, 2, 2, 1, 1], chunk [1, 8, 1, 1, 1], order [0, 1, 2], joins_rows true> {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [3, 8] with (%part = %zero) -> f32 {
      %a = kernel.load %x[8 * s1 * i0 + 8 * i1 + i4] where [0 <= i3 + i4 < 8] else 0.0 : f32 from memref<?xf32>
      %b = kernel.load %w[i2 + 128 * i3 + 16 * i4] : f32 from memref<384xf32>
      %product = arith.mulf %a, %b : f32
      %next = arith.addf %part, %product : f32
      kernel.yield %next : f32
    }
    kernel.store %sum, %y[16 * s1 * i0 + 16 * i1 + i2] : memref<?xf32>
  }
}

// -----

kernel.func @fixed_rows(%x: memref<?xf32>, %w: memref<384xf32>, %y: memref<?xf32>, %n: index, %t: index) {
  // expected-error@+1 {{it is no product with an open number of rows}}
  kernel.stage [2, 5, 16] sizes(%n, %t) typical [1, 64]
      schedule #kernel.cpu<"x86-avx2", lanes [1, 1, 8, 1, 1], tile [1, 2, 2, 1, 1], chunk [1, 8, 1, 1, 1], order [0, 1, 2], joins_rows true> {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [3, 8] with (%part = %zero) -> f32 {
      %a = kernel.load %x[8 * s1 * i0 + 8 * i1 + 8 * i3 + i4 - 8] where [0 <= i1 + i3 - 1 < s1] else 0.0 : f32 from memref<?xf32>
      %b = kernel.load %w[i2 + 128 * i3 + 16 * i4] : f32 from memref<384xf32>
      %product = arith.mulf %a, %b : f32
      %next = arith.addf %part, %product : f32
      kernel.yield %next : f32
    }
    kernel.store %sum, %y[16 * s1 * i0 + 16 * i1 + i2] : memref<?xf32>
  }
}
