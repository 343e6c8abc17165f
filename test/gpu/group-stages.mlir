// RUN: relayout-opt %s --nn-optimize=target=cuda --nn-lower-to-gpu %remarks=nn-group-gpu-stages \
// RUN:   | FileCheck %s
// RUN: relayout-opt %s --nn-optimize=target=cuda --nn-lower-to-gpu --mlir-print-ir-after=nn-schedule-gpu \
// RUN:   -o /dev/null 2>&1 | FileCheck %s --check-prefix=KIND
// RUN: %verify-each %s --target=opencl
// RUN: %verify-each %s --target=cuda --gpu-arch=sm_80

// Scores, softmax and values are one kernel, with room for the scores of only a few rows.
// CHECK-LABEL: gpu.module @attention_kernels
// CHECK:         gpu.func
// CHECK-SAME:      memref<1024xf32, #gpu.address_space<workgroup>>
// CHECK-NOT:     gpu.func
// CHECK-LABEL: func.func @attention
func.func @attention(%q: tensor<6x49x32xf32>, %k: tensor<6x32x49xf32>, %v: tensor<6x49x32xf32>)
    -> tensor<6x49x32xf32> {
  // expected-remark-re@+1 {{[Passed]{{.*}}16 rows through 64 keys at a time}}
  %0 = nn.matmul %q, %k : (tensor<6x49x32xf32>, tensor<6x32x49xf32>) -> tensor<6x49x49xf32>
  %1 = nn.softmax %0 axis 2 : (tensor<6x49x49xf32>) -> tensor<6x49x49xf32>
  %2 = nn.matmul %1, %v : (tensor<6x49x49xf32>, tensor<6x49x32xf32>) -> tensor<6x49x32xf32>
  return %2 : tensor<6x49x32xf32>
}

// CHECK-LABEL: gpu.module @separable_kernels
// CHECK:         gpu.func
// CHECK-NOT:     gpu.func
// CHECK-LABEL: func.func @separable
// CHECK:         gpu.launch_func {{.*}} {nn.stages =
// KIND-LABEL: kernel.func @separable_kernel0
// KIND:         #kernel.gpu<window
// KIND:         #kernel.gpu<product
// KIND-LABEL: func.func @separable
func.func @separable(%x: tensor<1x32x56x56xf32>, %d: tensor<32x1x3x3xf32>,
                     %w: tensor<16x32x1x1xf32>) -> tensor<1x16x56x56xf32> {
  // expected-remark-re@+1 {{[Passed]{{.*}} stages up to}}
  %0 = nn.conv %x, %d pads [1, 1, 1, 1] groups 32
      : (tensor<1x32x56x56xf32>, tensor<32x1x3x3xf32>) -> tensor<1x32x56x56xf32>
  %1 = nn.conv %0, %w : (tensor<1x32x56x56xf32>, tensor<16x32x1x1xf32>) -> tensor<1x16x56x56xf32>
  return %1 : tensor<1x16x56x56xf32>
}

// Each block would read all the weights for a few rows.
// CHECK-LABEL: gpu.module @wide_product_kernels
// CHECK-LABEL: func.func @wide_product
// CHECK-NOT:     nn.stages
func.func @wide_product(%x: tensor<200x384xf32>, %a: tensor<384x384xf32>, %b: tensor<384x1536xf32>)
    -> tensor<200x1536xf32> {
  // expected-remark-re@+1 {{[Missed]{{.*}} apart}}
  %0 = nn.matmul %x, %a : (tensor<200x384xf32>, tensor<384x384xf32>) -> tensor<200x384xf32>
  %1 = nn.matmul %0, %b : (tensor<200x384xf32>, tensor<384x1536xf32>) -> tensor<200x1536xf32>
  return %1 : tensor<200x1536xf32>
}

// A row does not fit in shared memory.
// CHECK-LABEL: gpu.module @long_rows_kernels
// CHECK-NOT:     memref<{{([0-9]{5})}}xf32, #gpu.address_space<workgroup>>
// CHECK-LABEL: func.func @long_rows
func.func @long_rows(%x: tensor<2x50000xf32>) -> tensor<2x50000xf32> {
  %0 = nn.softmax %x axis 1 : (tensor<2x50000xf32>) -> tensor<2x50000xf32>
  return %0 : tensor<2x50000xf32>
}
