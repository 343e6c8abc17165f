// RUN: relayout-opt %s --nn-optimize=target=cuda --nn-lower-to-gpu | FileCheck %s
// RUN: relayout-opt %s --nn-optimize=target=cuda --nn-lower-to-gpu | mlir-opt
// RUN: relayout-opt %s --nn-optimize=target=cuda --nn-lower-to-gpu --mlir-print-ir-after=nn-schedule-gpu \
// RUN:   -o /dev/null 2>&1 | FileCheck %s --check-prefix=KIND
// RUN: %verify-each %s --target=opencl

// A convolution, its bias and its activation are one kernel, tiled through shared memory.
// CHECK-LABEL: gpu.module @dense_kernels
// CHECK:         gpu.func @kernel0{{.*}}workgroup(
// CHECK:           scf.for
// CHECK:             gpu.barrier
// CHECK:             math.fma
// CHECK-NOT:     gpu.func
// CHECK-LABEL: func.func @dense
// CHECK:         gpu.launch_func
// CHECK-NOT:     gpu.launch_func
// KIND-LABEL: kernel.func @dense_kernel0
// KIND-NEXT:    #kernel.gpu<product
func.func @dense(%x: tensor<1x8x12x12xf32>, %b: tensor<1x16x1x1xf32>) -> tensor<1x16x10x10xf32> {
  %w = arith.constant dense<0.5> : tensor<16x8x3x3xf32>
  %c = nn.conv %x, %w : (tensor<1x8x12x12xf32>, tensor<16x8x3x3xf32>) -> tensor<1x16x10x10xf32>
  %s = nn.add %c, %b : (tensor<1x16x10x10xf32>, tensor<1x16x1x1xf32>) -> tensor<1x16x10x10xf32>
  %y = nn.relu %s : (tensor<1x16x10x10xf32>) -> tensor<1x16x10x10xf32>
  return %y : tensor<1x16x10x10xf32>
}

// A depthwise one has nothing to share between channels, and slides a window instead.
// CHECK-LABEL: gpu.module @depthwise_kernels
// CHECK:         gpu.func @kernel0
// CHECK-NOT:       gpu.barrier
// CHECK-LABEL: func.func @depthwise
// KIND-LABEL: kernel.func @depthwise_kernel0
// KIND-NEXT:    #kernel.gpu<window
func.func @depthwise(%x: tensor<1x8x12x12xf32>, %w: tensor<8x1x3x3xf32>) -> tensor<1x8x10x10xf32> {
  %y = nn.conv %x, %w groups 8 : (tensor<1x8x12x12xf32>, tensor<8x1x3x3xf32>) -> tensor<1x8x10x10xf32>
  return %y : tensor<1x8x10x10xf32>
}

// A long sum with few results is split over blocks, and a second kernel joins the parts.
// CHECK-LABEL:   func.func @split
// CHECK-COUNT-2:   gpu.launch_func
func.func @split(%x: tensor<4x2048xf32>, %w: tensor<2048x8xf32>) -> tensor<4x8xf32> {
  %y = nn.matmul %x, %w : (tensor<4x2048xf32>, tensor<2048x8xf32>) -> tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}
