// RUN: relayout-opt %s | relayout-opt | FileCheck %s
// RUN: relayout-opt %s --mlir-print-op-generic | relayout-opt | FileCheck %s
// RUN: relayout-opt %s --emit-bytecode | relayout-opt | FileCheck %s
// Upstream's clean-ups keep the constants of a stage within it, so a group stays valid.
// RUN: relayout-opt %s --canonicalize --cse -o /dev/null

// CHECK-LABEL: func.func @on_tensors
// CHECK: kernel.stage [4] deferred -> tensor<4xf32>, tensor<4xf32> {
// CHECK:   kernel.reduce [3] with (%[[SUM:.*]] = %{{.*}}, %{{.*}} = %{{.*}}) -> f32, f32 {
// CHECK:     kernel.load %{{.*}}[-i0 + 3, 2 * i1] : f32 from tensor<4x5xf32>
// CHECK:     arith.addf %[[SUM]],
// CHECK: kernel.reorder %{{.*}} [-1, 0] : tensor<4xf32> to tensor<2x4xf32>
func.func @on_tensors(%x: tensor<4x5xf32>) -> (tensor<2x4xf32>, tensor<4xf32>) {
  %sums, %peaks = kernel.stage [4] deferred -> tensor<4xf32>, tensor<4xf32> {
    %zero = arith.constant 0.0 : f32
    %sum, %most = kernel.reduce [3] with (%s = %zero, %m = %zero) -> f32, f32 {
      %term = kernel.load %x[3 - i0, i1 * 2] : f32 from tensor<4x5xf32>
      %nextSum = arith.addf %s, %term : f32
      %nextMost = arith.maximumf %m, %term : f32
      kernel.yield %nextSum, %nextMost : f32, f32
    }
    kernel.yield %sum, %most : f32, f32
  }
  %twice = kernel.reorder %sums [-1, 0] : tensor<4xf32> to tensor<2x4xf32>
  return %twice, %peaks : tensor<2x4xf32>, tensor<4xf32>
}

// CHECK-LABEL: kernel.func @gather(%{{.*}}: memref<8xf32> {kernel.slack}, %{{.*}}: memref<4xf32>)
// CHECK: kernel.stage [5] schedule #kernel.cpu<"x86-avx2", lanes [8], tile [1], chunk [1], order [0]> tuned cycles 9 {
// CHECK:   %[[AT:.*]] = kernel.index <i0 + 1>
// CHECK:   kernel.load %{{.*}}[0] + %[[AT]] if [0 <= i0 < 4] where [0 <= i0 - 1 < 3] else 1.000000e+00 : f32 from
// CHECK:   kernel.store %{{.*}}, %{{.*}}[i0] if [0 <= i0 < 4] : memref<4xf32>
kernel.func @gather(%x: memref<8xf32> {kernel.slack}, %y: memref<4xf32>) {
  kernel.stage [5] schedule #kernel.cpu<"x86-avx2", lanes [8], tile [1], chunk [1], order [0]> tuned cycles 9 {
    %at = kernel.index <i0 + 1>
    %v = kernel.load %x[0] + %at if [0 <= i0 < 4] where [0 <= i0 - 1 < 3] else 1.0 : f32 from memref<8xf32>
    %two = arith.constant 2.0 : f32
    %w = arith.mulf %v, %two : f32
    kernel.store %w, %y[i0] if [0 <= i0 < 4] : memref<4xf32>
  }
}

// CHECK-LABEL: func.func @caller
// CHECK: kernel.view %{{.*}}[2] : memref<8xf32> to memref<4xf32>
// CHECK: kernel.call @gather(%{{.*}}, %{{.*}}) : memref<8xf32>, memref<4xf32>
func.func @caller(%x: memref<8xf32>, %y: memref<8xf32>) {
  %part = kernel.view %y[2] : memref<8xf32> to memref<4xf32>
  kernel.call @gather(%x, %part) : memref<8xf32>, memref<4xf32>
  return
}
