// RUN: relayout-opt %s --nn-optimize="target=x86-avx512" --convert-nn-to-linalg --nn-form-kernels \
// RUN:   --nn-fuse-kernels --nn-group-stages=target=x86-avx512 %remarks=nn-group-stages > %t
// RUN: FileCheck %s < %t
// RUN: relayout-opt %t --nn-group-stages | diff - %t
// RUN: relayout-opt %t --nn-simplify-kernels --nn-plan-memory --nn-share-kernels --nn-schedule-x86 \
// RUN:   --nn-lower-x86-kernels | FileCheck %s --check-prefix=LOWERED
// RUN: not relayout-opt %t --nn-plan-memory --nn-share-kernels --nn-schedule-gpu --nn-lower-gpu-kernels 2>&1 \
// RUN:   | FileCheck %s --check-prefix=GPU
// RUN: relayout-opt %s --nn-optimize=target=x86-avx512 --nn-lower-to-x86=target=x86-avx512 \
// RUN:   | FileCheck %s --check-prefix=LOWERED
// RUN: relayout-opt %s --nn-lower-to-x86=group-stages=false | FileCheck %s --check-prefix=PLAIN

// GPU: scratch of a fixed size in the workgroup's memory, to run in a tile on a GPU
// PLAIN-NOT: nn.scratch
// PLAIN-NOT: kernel.tiles

// The 8,000,000 scores never exist: each tile takes some rows of one head through every step.
// CHECK-LABEL: func.func @attention
// CHECK-NOT: memref<{{([0-9]{7})}}xf32>
// CHECK: kernel.tiles (%{{.*}}, %{{.*}}) below [8, {{[0-9]+}}]
// CHECK-NOT: memref<{{([0-9]{7})}}xf32>
// CHECK: math.exp
// LOWERED-LABEL: func.func private @attention_tiles0(
// LOWERED: scf.for
// LOWERED-COUNT-7: call @attention_kernel{{.*}} {kernel.call =
// LOWERED-NOT: call
// LOWERED: func.func @attention(
// LOWERED-SAME: nn.scratch =
// LOWERED: call @attention_tiles0({{.*}} {kernel.tiles}
func.func @attention(%q: tensor<8x1000x32xf32>, %k: tensor<8x32x1000xf32>, %v: tensor<8x1000x32xf32>)
    -> tensor<8x1000x32xf32> {
  // expected-remark-re@+1 {{[Passed]{{.*}} stages up to {{.*}} tiles against}}
  %0 = nn.matmul %q, %k : (tensor<8x1000x32xf32>, tensor<8x32x1000xf32>) -> tensor<8x1000x1000xf32>
  %1 = nn.softmax %0 axis 2 : (tensor<8x1000x1000xf32>) -> tensor<8x1000x1000xf32>
  %2 = nn.matmul %1, %v : (tensor<8x1000x1000xf32>, tensor<8x1000x32xf32>) -> tensor<8x1000x32xf32>
  return %2 : tensor<8x1000x32xf32>
}

// The expanded image, of 2,408,448 elements, shrinks to scratch.
// CHECK-LABEL: func.func @inverted_residual
// CHECK-NOT: memref<{{([0-9]{7})}}xf32>
// CHECK: kernel.tiles
// CHECK-COUNT-3: kernel.reduce
// CHECK-NOT: memref<{{([0-9]{7})}}xf32>
func.func @inverted_residual(%x: tensor<1x16x112x112xf32>, %a: tensor<192x16x1x1xf32>,
                             %b: tensor<192x1x3x3xf32>, %c: tensor<16x192x1x1xf32>) -> tensor<1x16x56x56xf32> {
  %0 = nn.conv %x, %a : (tensor<1x16x112x112xf32>, tensor<192x16x1x1xf32>) -> tensor<1x192x112x112xf32>
  %1 = nn.conv %0, %b strides [2, 2] pads [1, 1, 1, 1] groups 192
      : (tensor<1x192x112x112xf32>, tensor<192x1x3x3xf32>) -> tensor<1x192x56x56xf32>
  %2 = nn.conv %1, %c : (tensor<1x192x56x56xf32>, tensor<16x192x1x1xf32>) -> tensor<1x16x56x56xf32>
  return %2 : tensor<1x16x56x56xf32>
}

// CHECK-LABEL: func.func @pooled
// CHECK-NOT: memref<{{([0-9]{7})}}xf32>
// CHECK: kernel.tiles
// CHECK: arith.mulf
// CHECK: arith.maximumf
func.func @pooled(%x: tensor<1x3x224x224xf32>, %w: tensor<64x3x3x3xf32>) -> tensor<1x64x111x111xf32> {
  %0 = nn.conv %x, %w : (tensor<1x3x224x224xf32>, tensor<64x3x3x3xf32>) -> tensor<1x64x222x222xf32>
  %1 = nn.pool max %0 size [2, 2] strides [2, 2] : (tensor<1x64x222x222xf32>) -> tensor<1x64x111x111xf32>
  return %1 : tensor<1x64x111x111xf32>
}

// It all fits in the first cache already.
// CHECK-LABEL: func.func @small
// CHECK-NOT: kernel.tiles
func.func @small(%x: tensor<8x32xf32>) -> tensor<8x32xf32> {
  // expected-remark-re@+1 {{[Missed]{{.*}} apart}}
  %0 = nn.softmax %x axis 1 : (tensor<8x32xf32>) -> tensor<8x32xf32>
  return %0 : tensor<8x32xf32>
}
