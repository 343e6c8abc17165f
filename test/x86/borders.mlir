// Padding is decided while compiling, so no load is masked or selected.
// RUN: relayout-opt %s --nn-lower-x86-kernels | FileCheck %s --implicit-check-not=maskedload \
// RUN:   --implicit-check-not=arith.select --implicit-check-not=arith.addf

// Along the tile, the first and the last tile get code of their own. Each leaves out one of its two
// sums at the tap that is in the padding.
// CHECK-LABEL: func.func private @along_the_tile
// CHECK:         arith.addf
// CHECK:         affine.for %{{.*}} = 1 to 3 iter_args
// CHECK-COUNT-2:   arith.addf
// CHECK:         affine.for %{{.*}} = 1 to 5 {
// CHECK:           affine.for %{{.*}} = 0 to 3 iter_args
// CHECK-COUNT-2:     arith.addf
// CHECK:         affine.for %{{.*}} = 0 to 2 iter_args
// CHECK-COUNT-3: arith.addf
kernel.func @along_the_tile(%x: memref<96xf32>, %y: memref<96xf32>) {
  kernel.stage [12, 8] schedule #kernel.cpu<"x86-avx2", lanes [1, 8, 1], tile [2, 1, 1], chunk [6, 1, 1], order [0, 1]> {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [3] with (%part = %zero) -> f32 {
      %term = kernel.load %x[8 * i0 + i1 + 8 * i2 - 8] where [0 <= i0 + i2 - 1 < 12] else 0.0 : f32 from memref<96xf32>
      %next = arith.addf %part, %term : f32
      kernel.yield %next : f32
    }
    kernel.store %sum, %y[8 * i0 + i1] : memref<96xf32>
  }
}

// Across the tile, one copy of the code skips the taps that are in the padding.
// CHECK-LABEL: func.func private @across_the_tile
// CHECK:         affine.for %[[ROW:.*]] = 0 to 12 {
// CHECK:           affine.for %{{.*}} = max #{{.*}}(%[[ROW]]) to min #{{.*}}(%[[ROW]]) iter_args
// CHECK-COUNT-2:     arith.addf
kernel.func @across_the_tile(%x: memref<192xf32>, %y: memref<192xf32>) {
  kernel.stage [12, 16] schedule #kernel.cpu<"x86-avx2", lanes [1, 8, 1], tile [1, 2, 1], chunk [12, 1, 1], order [0, 1]> {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [3] with (%part = %zero) -> f32 {
      %term = kernel.load %x[16 * i0 + i1 + 16 * i2 - 16] where [0 <= i0 + i2 - 1 < 12] else 0.0 : f32 from memref<192xf32>
      %next = arith.addf %part, %term : f32
      kernel.yield %next : f32
    }
    kernel.store %sum, %y[16 * i0 + i1] : memref<192xf32>
  }
}
