// RUN: relayout-opt %s --nn-optimize=target=cuda --nn-use-cuda --nn-lower-to-gpu \
// RUN:   | FileCheck %s --check-prefixes=CHECK,TURING
// RUN: relayout-opt %s --nn-optimize=target=cuda --nn-use-cuda='arch=sm_80 tf32' --nn-lower-to-gpu \
// RUN:   | FileCheck %s --check-prefixes=CHECK,AMPERE
// RUN: relayout-opt %s --nn-optimize=target=opencl --nn-lower-to-gpu \
// RUN:   | FileCheck %s --check-prefix=PORTABLE
// RUN: %verify-each %s --target=cuda
// RUN: %verify-each %s --target=cuda --gpu-arch=sm_80 --tf32

// PORTABLE-NOT: {{subgroup_mma|nvvm|nvgpu}}

// The factors are read as they are, with no kernel to widen them.
// CHECK-LABEL: gpu.module @half_kernels
// TURING-NOT:    nvgpu.device_async_copy
// AMPERE:        nvgpu.device_async_copy
// CHECK:         gpu.subgroup_mma_compute {{.*}}16x16xf16{{.*}} -> !gpu.mma_matrix<16x16xf32, "COp">
// CHECK-NOT:   gpu.func
// CHECK-LABEL: func.func @half
func.func @half(%x: tensor<32x128xf16>, %w: tensor<128x32xf16>) -> tensor<32x32xf16> {
  %y = nn.matmul %x, %w : (tensor<32x128xf16>, tensor<128x32xf16>) -> tensor<32x32xf16>
  return %y : tensor<32x32xf16>
}

// CHECK-LABEL: gpu.module @brain_kernels
// TURING:        math.fma
// AMPERE:        wmma.m16n16k16.mma.row.row.bf16
// CHECK-LABEL: func.func @brain
func.func @brain(%x: tensor<32x16xbf16>, %w: tensor<16x32xbf16>) -> tensor<32x32xbf16> {
  %y = nn.matmul %x, %w : (tensor<32x16xbf16>, tensor<16x32xbf16>) -> tensor<32x32xbf16>
  return %y : tensor<32x32xbf16>
}

// CHECK-LABEL: gpu.module @single_kernels
// TURING:        math.fma
// AMPERE:        wmma.m16n16k8.mma.row.row.tf32
// CHECK-LABEL: func.func @single
func.func @single(%x: tensor<32x64xf32>, %w: tensor<64x32xf32>) -> tensor<32x32xf32> {
  %y = nn.matmul %x, %w : (tensor<32x64xf32>, tensor<64x32xf32>) -> tensor<32x32xf32>
  return %y : tensor<32x32xf32>
}

// CHECK-LABEL: gpu.module @bytes_kernels
// CHECK:         gpu.subgroup_mma_compute {{.*}}16x16xsi8{{.*}} -> !gpu.mma_matrix<16x16xi32, "COp">
// CHECK-LABEL: func.func @bytes
func.func @bytes(%x: tensor<32x64xi8>, %w: tensor<64x32xsi8>) -> tensor<32x32xi32> {
  %y = nn.matmul %x, %w : (tensor<32x64xi8>, tensor<64x32xsi8>) -> tensor<32x32xi32>
  return %y : tensor<32x32xi32>
}

// CHECK-LABEL: gpu.module @narrow_bytes_kernels
// CHECK-NOT:     subgroup_mma
// CHECK:         nvvm.dot.accumulate.4way
// CHECK-LABEL: func.func @narrow_bytes
func.func @narrow_bytes(%x: tensor<32x64xi8>, %w: tensor<64x8xsi8>) -> tensor<32x8xi32> {
  %y = nn.matmul %x, %w : (tensor<32x64xi8>, tensor<64x8xsi8>) -> tensor<32x8xi32>
  return %y : tensor<32x8xi32>
}
