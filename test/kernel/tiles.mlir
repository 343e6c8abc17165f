// RUN: relayout-opt %s --nn-group-stages=tiles=3 | relayout-opt | FileCheck %s
// RUN: relayout-opt %s --nn-group-stages=tiles=3 --nn-plan-memory | FileCheck %s --check-prefix=PLAN

!b = memref<24xf32>

// A tile of 8 reads 10, which the first stage starts at 0, 7 and 14. Within those, the window
// starts at -1, 0 and 1, which here is the number of the tile, less 1.
// CHECK-LABEL: @halo
// CHECK-NEXT: kernel.tiles (%[[TILE:.*]]) below [3] slot
// CHECK-NEXT: %[[SCRATCH:.*]] = memref.alloc() : memref<10xf32>
// CHECK: kernel.stage [10] at(%{{.*}}) below [15]
// CHECK-NEXT: kernel.load %arg0[i0 + i1]
// CHECK: kernel.store %{{.*}}, %[[SCRATCH]][i0]
// CHECK: kernel.stage [1, 8] at(%[[TILE]]) below [3]
// CHECK: kernel.load %[[SCRATCH]][8 * i0 + i1 + i2 + i3 - 1] where [0 <= 8 * i0 + i1 + i2 + 8 * i3 - 1 < 24]
// CHECK: kernel.store %{{.*}}, %arg1[8 * i0 + i1 + 8 * i3]
// PLAN-LABEL: @halo
// PLAN-SAME: nn.scratch = 320 : i64, nn.workspace = 320
// PLAN: slot %[[SLOT:.*]] {
// PLAN: arith.muli %[[SLOT]], %c320
func.func @halo(%x: !b, %y: !b) {
  %t = memref.alloc() : !b
  kernel.stage [24] {
    %v = kernel.load %x[i0] : f32 from !b
    %w = math.exp %v : f32
    kernel.store %w, %t[i0] : !b
  }
  kernel.stage [3, 8] {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [3] with (%part = %zero) -> f32 {
      %v = kernel.load %t[8 * i0 + i1 + i2 - 1] where [0 <= 8 * i0 + i1 + i2 - 1 < 24] else 0.0 : f32 from !b
      %next = arith.addf %part, %v : f32
      kernel.yield %next : f32
    }
    kernel.store %sum, %y[8 * i0 + i1] : !b
  }
  return
}

// What the caller sees stays where it is.
// CHECK-LABEL: @kept
// CHECK-NEXT: kernel.tiles
// CHECK-NOT: memref.alloc
// CHECK: kernel.store %{{.*}}, %arg1[
func.func @kept(%x: !b, %t: !b, %y: !b) {
  kernel.stage [3, 8] {
    %v = kernel.load %x[8 * i0 + i1] : f32 from !b
    kernel.store %v, %t[8 * i0 + i1] : !b
  }
  kernel.stage [3, 8] {
    %v = kernel.load %t[8 * i0 + i1] : f32 from !b
    kernel.store %v, %y[8 * i0 + i1] : !b
  }
  return
}

// Tiles would leave out the end of it, which the second stage does not read.
// CHECK-LABEL: @kept_in_part
// CHECK-NOT: kernel.tiles
func.func @kept_in_part(%x: !b, %t: !b, %y: !b) {
  kernel.stage [6, 4] {
    %v = kernel.load %x[4 * i0 + i1] : f32 from !b
    kernel.store %v, %t[4 * i0 + i1] : !b
  }
  kernel.stage [3, 4] {
    %v = kernel.load %t[4 * i0 + i1] : f32 from !b
    kernel.store %v, %y[4 * i0 + i1] : !b
  }
  return
}

// One tile would overwrite what another has yet to read.
// CHECK-LABEL: @overwritten
// CHECK-NOT: kernel.tiles
func.func @overwritten(%x: !b) {
  %t = memref.alloc() : !b
  kernel.stage [3, 8] {
    %v = kernel.load %x[16 - 8 * i0 + i1] : f32 from !b
    kernel.store %v, %t[8 * i0 + i1] : !b
  }
  kernel.stage [3, 8] {
    %v = kernel.load %t[8 * i0 + i1] : f32 from !b
    kernel.store %v, %x[8 * i0 + i1] : !b
  }
  return
}
