// RUN: relayout-opt %s --nn-group-stages=tiles=3 | relayout-opt | FileCheck %s
// RUN: relayout-opt %s --nn-group-stages=tiles=3 --nn-plan-memory | FileCheck %s --check-prefix=PLAN
// RUN: relayout-opt %s --nn-group-gpu-stages=tiles=3 | FileCheck %s --check-prefix=GPU

// A block's scratch has a fixed size.
// GPU-NOT: memref<?xf32, #gpu.address_space<workgroup>>
// GPU:     kernel.tiles
// GPU-NOT: memref<?xf32, #gpu.address_space<workgroup>>

!b = memref<?xf32>

// A tile of 8 rows reads 10, of s1 elements each. Both are cut short at the ends, and the rows that
// are left are s2.
// CHECK-LABEL: @rows
// CHECK: kernel.tiles (%{{.*}}) below [(s0 + 7) floordiv 8] sizes(%arg2, %arg3) typical [24, 5] slot
// CHECK-NEXT: %[[SCRATCH:.*]] = memref.alloc(%{{.*}}) : memref<?xf32>
// CHECK: kernel.stage [s2, s1] at(%{{.*}}) below [s0 + 1 - s2] sizes(%arg2, %arg3, %{{.*}}) typical [24, 5, 10]
// CHECK: kernel.store %{{.*}}, %[[SCRATCH]][s1 * i0 + i1]
// CHECK: kernel.stage [s2, s1] at({{.*}}) below [s0 + 1 - s2, 2] sizes({{.*}}) typical [24, 5, 8]
// CHECK: kernel.load %[[SCRATCH]][s1 * i0 + i1 + s1 * i2 + s1 * i4 - s1] where [0 <= i0 + i2 + i3 - 1 < s0]
// PLAN-LABEL: func.func @rows_workspace(%arg0: index, %arg1: index) -> index
// PLAN-LABEL: func.func @rows_scratch(%arg0: index, %arg1: index) -> index
// PLAN-LABEL: func.func @rows(
func.func @rows(%x: !b, %y: !b, %h: index {nn.typical = array<i64: 24>}, %w: index {nn.typical = array<i64: 5>}) {
  %n = arith.muli %h, %w : index
  %t = memref.alloc(%n) : !b
  kernel.stage [s0, s1] sizes(%h, %w) typical [24, 5] {
    %v = kernel.load %x[s1 * i0 + i1] : f32 from !b
    %e = math.exp %v : f32
    kernel.store %e, %t[s1 * i0 + i1] : !b
  }
  kernel.stage [s0, s1] sizes(%h, %w) typical [24, 5] {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [3] with (%part = %zero) -> f32 {
      %v = kernel.load %t[s1 * i0 + i1 + s1 * i2 - s1] where [0 <= i0 + i2 - 1 < s0] else 0.0 : f32 from !b
      %next = arith.addf %part, %v : f32
      kernel.yield %next : f32
    }
    kernel.store %sum, %y[s1 * i0 + i1] : !b
  }
  return
}

// Each tile would take the sum again, which is quadratic in the length.
// CHECK-LABEL: @needed_whole
// CHECK-NOT: kernel.tiles
func.func @needed_whole(%x: !b, %y: !b, %n: index {nn.typical = array<i64: 96>}) {
  %t = memref.alloc() : memref<1xf32>
  kernel.stage [1] sizes(%n) typical [96] {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [s0] with (%part = %zero) -> f32 {
      %v = kernel.load %x[i1] : f32 from !b
      %next = arith.addf %part, %v : f32
      kernel.yield %next : f32
    }
    kernel.store %sum, %t[0] : memref<1xf32>
  }
  kernel.stage [s0] sizes(%n) typical [96] {
    %v = kernel.load %x[i0] : f32 from !b
    %sum = kernel.load %t[0] : f32 from memref<1xf32>
    %share = arith.divf %v, %sum : f32
    kernel.store %share, %y[i0] : !b
  }
  return
}

// The last tiles would lie wholly in the padding, and have no step of the first stage.
// CHECK-LABEL: @wide_padding
// CHECK-NOT: kernel.tiles
func.func @wide_padding(%x: !b, %y: !b, %n: index {nn.typical = array<i64: 96>}) {
  %t = memref.alloc(%n) : !b
  kernel.stage [s0] sizes(%n) typical [96] {
    %v = kernel.load %x[i0] : f32 from !b
    %e = math.exp %v : f32
    kernel.store %e, %t[i0] : !b
  }
  kernel.stage [s0 + 200] sizes(%n) typical [96] {
    %v = kernel.load %t[i0] where [0 <= i0 < s0] else 0.0 : f32 from !b
    kernel.store %v, %y[i0] : !b
  }
  return
}
