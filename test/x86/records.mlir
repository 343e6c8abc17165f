// RUN: split-file %s %t
// RUN: relayout-opt %t/kernels.mlir --nn-apply-records=records=%t/records.jsonl --nn-schedule-x86 2> %t/warnings \
// RUN:   | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARNINGS < %t/warnings
// RUN: relayout-opt %t/kernels.mlir --nn-apply-records='records=%t/records.jsonl threads=2' \
// RUN:   | FileCheck %s --check-prefix=TWO
// RUN: relayout-opt %t/kernels.mlir --nn-apply-records='records=%t/records.jsonl target=x86-avx512-vnni' \
// RUN:   | FileCheck %s --check-prefix=WIDE

// The last legal record for the target and thread count wins, and other kernels are left to the model.
// CHECK-LABEL: kernel.func @recorded
// CHECK: tile [3, 2, 1], chunk [8, 1, 1], order [1, 0]> tuned cycles
// CHECK-LABEL: kernel.func @other
// CHECK-NOT: tuned
// WARNINGS: skipping the records for target 'x86-avx512'
// WARNINGS: records.jsonl:3: {{.*}}tile 8x4x1 needs more than 16 registers
// TWO: #kernel.cpu<"x86-avx2", lanes [1, 8, 1], tile [4, 1, 1]
// An extension of a processor shares its records.
// WIDE: #kernel.cpu<"x86-avx512", lanes [1, 16, 1], tile [12, 2, 1]

//--- kernels.mlir
kernel.func @recorded(%a: memref<1536xf32>, %b: memref<2048xf32>, %c: memref<768xf32>) {
  kernel.stage [24, 32] {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [64] with (%part = %zero) -> f32 {
      %x = kernel.load %a[64 * i0 + i2] : f32 from memref<1536xf32>
      %w = kernel.load %b[32 * i2 + i1] : f32 from memref<2048xf32>
      %product = arith.mulf %x, %w : f32
      %next = arith.addf %part, %product : f32
      kernel.yield %next : f32
    }
    %size = math.absf %sum : f32
    kernel.store %size, %c[32 * i0 + i1] : memref<768xf32>
  }
}

kernel.func @other(%a: memref<768xf32>, %b: memref<1024xf32>, %c: memref<768xf32>) {
  kernel.stage [24, 32] {
    %zero = arith.constant 0.0 : f32
    %sum = kernel.reduce [32] with (%part = %zero) -> f32 {
      %x = kernel.load %a[32 * i0 + i2] : f32 from memref<768xf32>
      %w = kernel.load %b[32 * i2 + i1] : f32 from memref<1024xf32>
      %product = arith.mulf %x, %w : f32
      %next = arith.addf %part, %product : f32
      kernel.yield %next : f32
    }
    %size = math.absf %sum : f32
    kernel.store %size, %c[32 * i0 + i1] : memref<768xf32>
  }
}

//--- records.jsonl
{"version":1,"workload":"643b3d46a47738e4","target":"x86-avx2","threads":1,"lanes":[1,8,1],"tile":[2,2,1],"chunk":[8,1,1],"order":[1,0]}
{"version":1,"workload":"643b3d46a47738e4","target":"x86-avx2","threads":1,"lanes":[1,8,1],"tile":[3,2,1],"chunk":[8,1,1],"order":[1,0]}
{"version":1,"workload":"643b3d46a47738e4","target":"x86-avx2","threads":1,"lanes":[1,8,1],"tile":[8,4,1],"chunk":[8,1,1],"order":[1,0]}
{"version":1,"workload":"643b3d46a47738e4","target":"x86-avx2","threads":2,"lanes":[1,8,1],"tile":[4,1,1],"chunk":[8,1,1],"order":[1,0]}
{"version":1,"workload":"643b3d46a47738e4","target":"x86-avx512","threads":1,"lanes":[1,16,1],"tile":[12,2,1],"chunk":[8,1,1],"order":[1,0]}
