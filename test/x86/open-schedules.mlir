// RUN: relayout-opt %s --nn-optimize --convert-nn-to-linalg --nn-form-kernels --nn-fuse-kernels \
// RUN:   --nn-group-stages --nn-simplify-kernels --nn-plan-memory --nn-share-kernels --nn-schedule-x86 \
// RUN:   | relayout-opt | FileCheck %s

// A tile is wide enough for one row, and tall enough for many to share each load of the weights.
// CHECK-LABEL: kernel.func @batch_kernel0
// CHECK: typical [1] schedule #kernel.cpu<{{.*}} tile [2, 6, 1, {{[0-9]+}}], chunk [{{[0-9][0-9]}},
func.func @batch(%x: tensor<?x256xf32>) -> tensor<?x256xf32> {
  %w = arith.constant dense<0.5> : tensor<256x256xf32>
  %0 = nn.matmul %x, %w : (tensor<?x256xf32>, tensor<256x256xf32>) -> tensor<?x256xf32>
  return %0 : tensor<?x256xf32>
}

// The rows of all samples are already one loop.
// CHECK-LABEL: kernel.func @merged_kernel0
// CHECK: kernel.stage [s0 * s1,
// CHECK-NOT: joins_rows
func.func @merged(%x: tensor<?x?x32xf32>) -> tensor<?x?x32xf32> {
  %w = arith.constant dense<0.5> : tensor<32x32xf32>
  %0 = nn.matmul %x, %w : (tensor<?x?x32xf32>, tensor<32x32xf32>) -> tensor<?x?x32xf32>
  return %0 : tensor<?x?x32xf32>
}

// Samples, lines and pixels are counted by one loop, unless the sum is too short to repay that.
// CHECK-LABEL: kernel.func @image_kernel0
// CHECK: kernel.reduce
// CHECK-NOT: joins_rows
// CHECK-LABEL: kernel.func @image_kernel1
// CHECK-NEXT: kernel.stage [s0, 6, {{.*}} tile [1, 2, 1, 6, 1, {{.*}} joins_rows true>
func.func @image(%x: tensor<?x4x?x?xf32>) -> tensor<?x48x?x?xf32> {
  %u = arith.constant dense<0.5> : tensor<32x4x1x1xf32>
  %v = arith.constant dense<0.5> : tensor<48x32x3x3xf32>
  %0 = nn.conv %x, %u : (tensor<?x4x?x?xf32>, tensor<32x4x1x1xf32>) -> tensor<?x32x?x?xf32>
  %1 = nn.conv %0, %v strides [2, 2] pads [1, 1, 1, 1]
      : (tensor<?x32x?x?xf32>, tensor<48x32x3x3xf32>) -> tensor<?x48x?x?xf32>
  %2 = nn.pool max %1 size [2, 2] : (tensor<?x48x?x?xf32>) -> tensor<?x48x?x?xf32>
  return %2 : tensor<?x48x?x?xf32>
}

// The tile of a depthwise layer takes several blocks of channels, so that a lone pixel has several sums.
// CHECK-LABEL: kernel.func @depthwise_kernel1
// CHECK-NEXT: kernel.stage [s0, 8, {{.*}} tile [1, {{[2-8]}}, 1, {{[2-8]}}, 1, 1, 3]
func.func @depthwise(%x: tensor<?x4x?x?xf32> {nn.typical = array<i64: 1, 4, 16, 16>}) -> tensor<?x8x?x?xf32> {
  %w = arith.constant dense<0.5> : tensor<8x64x1x1xf32>
  %u = arith.constant dense<0.5> : tensor<64x4x1x1xf32>
  %v = arith.constant dense<0.5> : tensor<64x1x3x3xf32>
  %0 = nn.conv %x, %u : (tensor<?x4x?x?xf32>, tensor<64x4x1x1xf32>) -> tensor<?x64x?x?xf32>
  %1 = nn.conv %0, %v groups 64 pads [1, 1, 1, 1]
      : (tensor<?x64x?x?xf32>, tensor<64x1x3x3xf32>) -> tensor<?x64x?x?xf32>
  %2 = nn.conv %1, %w : (tensor<?x64x?x?xf32>, tensor<8x64x1x1xf32>) -> tensor<?x8x?x?xf32>
  return %2 : tensor<?x8x?x?xf32>
}

// These scores would fit in the cache at the typical length, but at no large one. A tile is of one
// sample, and the mask is computed where it is used.
// CHECK-LABEL: func.func @attention(
// CHECK: kernel.call {{.*}} : memref<?xi64>, index
// CHECK-NOT: kernel.call
// CHECK: kernel.tiles (%{{.*}}, %{{.*}}) below [s0, {{.*}}s1
// CHECK-COUNT-6: kernel.call
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @attention(%q: tensor<?x?x16xf32> {nn.axes = ["N", "T", ""], nn.typical = array<i64: 1, 48, 16>},
                     %k: tensor<?x16x?xf32> {nn.axes = ["N", "", "T"], nn.typical = array<i64: 1, 16, 48>})
    -> tensor<?x?x16xf32> {
  %places = nn.iota %q range affine_map<()[n, t, e] -> (0, t)> : (tensor<?x?x16xf32>) -> tensor<?xi64>
  %rows = nn.reshape %places to [-1, 1] : (tensor<?xi64>) -> tensor<?x1xi64>
  %sees = nn.compare le %places, %rows : (tensor<?xi64>, tensor<?x1xi64>) -> tensor<?x?xi1>
  %never = arith.constant dense<0xFF800000> : tensor<f32>
  %0 = nn.matmul %q, %k : (tensor<?x?x16xf32>, tensor<?x16x?xf32>) -> tensor<?x?x?xf32>
  %1 = nn.select %sees, %0, %never : (tensor<?x?xi1>, tensor<?x?x?xf32>, tensor<f32>) -> tensor<?x?x?xf32>
  %2 = nn.softmax %1 axis 2 : (tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %3 = nn.matmul %2, %q : (tensor<?x?x?xf32>, tensor<?x?x16xf32>) -> tensor<?x?x16xf32>
  return %3 : tensor<?x?x16xf32>
}
