// RUN: relayout-opt %s --nn-plan-memory | FileCheck %s
// RUN: relayout-opt %s --nn-plan-memory --nn-share-kernels | FileCheck %s --check-prefix=SHARED
// RUN: not relayout-opt %s --nn-lower-x86-kernels 2>&1 | FileCheck %s --check-prefix=EARLY
// EARLY: cannot be lowered; fuse, plan memory and share kernels first

!b = memref<32xf32>

// Two buffers of 128 bytes are in use at once, and the third takes the place of the first. The
// last stage gets a view of just the half that it reads.
// CHECK-LABEL: func.func @chain(%arg0: memref<128xi8>, %arg1: memref<128xi8>, %arg2: memref<512xi8>)
// CHECK-SAME: nn.workspace = 512
// CHECK:      memref.view %arg0[%c0]
// CHECK:      memref.view %arg2[%c0{{.*}}]
// CHECK:      kernel.stage
// CHECK:      memref.view %arg2[%c0{{.*}}]
// CHECK:      memref.view %arg2[%c128]
// CHECK:      kernel.stage
// CHECK:      memref.view %arg2[%c128{{.*}}]
// CHECK:      memref.view %arg2[%c0{{.*}}]
// CHECK:      kernel.stage
// CHECK:      %[[HALF:.*]] = memref.view %arg2[%c64][] : memref<512xi8> to memref<16xf32>
// CHECK:      kernel.load %[[HALF]][i0]

// The two stages in the middle are equal. The first may not read past its input, so is not.
// SHARED: kernel.func @chain_kernel0(%arg0: memref<32xf32>, %arg1: memref<32xf32> {kernel.slack})
// SHARED: kernel.func @chain_kernel1(%arg0: memref<32xf32> {kernel.slack}, %arg1: memref<32xf32> {kernel.slack})
// SHARED: kernel.call @chain_kernel0
// SHARED-COUNT-2: kernel.call @chain_kernel1
// SHARED: kernel.call @chain_kernel2
func.func @chain(%x: !b, %y: !b) {
  %a = memref.alloc() : !b
  %b = memref.alloc() : !b
  %c = memref.alloc() : !b
  kernel.stage [32] {
    %v = kernel.load %x[i0] : f32 from !b
    %w = math.exp %v : f32
    kernel.store %w, %a[i0] : !b
  }
  kernel.stage [32] {
    %v = kernel.load %a[i0] : f32 from !b
    %w = math.exp %v : f32
    kernel.store %w, %b[i0] : !b
  }
  kernel.stage [32] {
    %v = kernel.load %b[i0] : f32 from !b
    %w = math.exp %v : f32
    kernel.store %w, %c[i0] : !b
  }
  kernel.stage [16] {
    %v = kernel.load %c[i0 + 16] : f32 from !b
    %w = math.exp %v : f32
    kernel.store %w, %y[i0] : !b
  }
  return
}
