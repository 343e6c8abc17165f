// RUN: relayout-opt %s --nn-pack-weights=min-bytes=200 %remarks=nn-pack-weights | FileCheck %s
// RUN: relayout-opt %s --nn-pack-weights="min-bytes=0 target=iree" | FileCheck %s --check-prefix=IREE
// RUN: %verify-each %s --passes='nn-pack-weights{min-bytes=0}'

// IREE-NOT: nn.packed_matmul

// Values that span 4 bits take 4, and one zero point for all moves into them.
// The last block and the panel of 8 columns are filled up.
// CHECK-LABEL: @blocks
// CHECK: %[[X:.*]] = nn.pad %arg0 pads [0, 0, 0, 3]
// CHECK: %[[ZERO:.*]] = arith.constant dense<0> : tensor<si8>
// CHECK: nn.packed_matmul %[[X]], {{.*}}, %[[ZERO]] bits 4 : (tensor<?x32xf32>, tensor<1x2x2x8xi32>, tensor<1x2x8xf32>,
// CHECK: nn.slice {{.*}} -> tensor<?x3xf32>
// CHECK-NOT: nn.dequantize
func.func @blocks(%x: tensor<?x29xf32>) -> tensor<?x3xf32> {
  %run = arith.constant dense<[3, 15, 0, 8, 1, 12, 7, 9, 2, 14, 4, 11, 5, 13, 6, 10]> : tensor<16xi8>
  %q = nn.broadcast %run to [3, 2, 16] : (tensor<16xi8>) -> tensor<3x2x16xi8>
  %s = arith.constant dense<[[[0.5], [0.1]], [[-0.3], [2.0]], [[0.0], [0.7]]]> : tensor<3x2x1xf32>
  %z = arith.constant dense<8> : tensor<i8>
  %0 = nn.dequantize %q, %s, %z : (tensor<3x2x16xi8>, tensor<3x2x1xf32>, tensor<i8>) -> tensor<3x2x16xf32>
  %1 = nn.reshape %0 to [3, 32] : (tensor<3x2x16xf32>) -> tensor<3x32xf32>
  %2 = nn.slice %1 axis 1 start 0 extent 29 : (tensor<3x32xf32>) -> tensor<3x29xf32>
  %w = nn.transpose %2 [1, 0] : (tensor<3x29xf32>) -> tensor<29x3xf32>
  // expected-remark@+1 {{keeps its weights in 4 bits}}
  %y = nn.matmul %x, %w : (tensor<?x29xf32>, tensor<29x3xf32>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

// A scale for each channel follows the sum, and the windows become rows.
// CHECK-LABEL: @filter
// CHECK: nn.concat {{.*}} -> tensor<1x3x24xf32>
// CHECK: %[[SUMS:.*]] = nn.packed_matmul {{.*}} bits 8 : (tensor<1x3x24xf32>, tensor<1x1x6x8xi32>, tensor<f32>, tensor<1x1x8xsi8>)
// CHECK: nn.mul %[[SUMS]]
func.func @filter(%x: tensor<1x8x5xf32>) -> tensor<1x3x3xf32> {
  %taps = arith.constant dense<[[[-128, 5, 127]], [[1, 2, 3]], [[-70, 0, 9]]]> : tensor<3x1x3xsi8>
  %q = nn.broadcast %taps to [3, 8, 3] : (tensor<3x1x3xsi8>) -> tensor<3x8x3xsi8>
  %s = arith.constant dense<[[[0.5]], [[0.1]], [[0.3]]]> : tensor<3x1x1xf32>
  %z = arith.constant dense<[[[100]], [[0]], [[-3]]]> : tensor<3x1x1xsi8>
  %w = nn.dequantize %q, %s, %z : (tensor<3x8x3xsi8>, tensor<3x1x1xf32>, tensor<3x1x1xsi8>) -> tensor<3x8x3xf32>
  // expected-remark@+1 {{keeps its weights in 8 bits}}
  %y = nn.conv %x, %w strides [2] pads [1, 1] : (tensor<1x8x5xf32>, tensor<3x8x3xf32>) -> tensor<1x3x3xf32>
  return %y : tensor<1x3x3xf32>
}

!w = tensor<8x8xf32>

// CHECK-LABEL: @declined
// CHECK-NOT: nn.packed_matmul
func.func @declined(%many: tensor<33x8xf32>, %open: tensor<1x?x8xf32>, %x: tensor<2x8xf32>, %bytes: tensor<2x8xsi8>)
    -> (tensor<33x8xf32>, tensor<1x?x8xf32>, tensor<2x8xf32>, tensor<2x8xf32>, tensor<2x4xf32>) {
  %q = arith.constant dense<100> : tensor<8x8xsi8>
  %s = arith.constant dense<0.5> : tensor<f32>
  %z = arith.constant dense<0> : tensor<si8>
  %w = nn.dequantize %q, %s, %z : (tensor<8x8xsi8>, tensor<f32>, tensor<si8>) -> !w
  // expected-remark@+1 {{it has too many rows to wait for them}}
  %0 = nn.matmul %many, %w : (tensor<33x8xf32>, !w) -> tensor<33x8xf32>
  // expected-remark@+1 {{it typically has too many rows to wait for them}}
  %1 = nn.matmul %open, %w : (tensor<1x?x8xf32>, !w) -> tensor<1x?x8xf32>
  %data = nn.dequantize %bytes, %s, %z : (tensor<2x8xsi8>, tensor<f32>, tensor<si8>) -> tensor<2x8xf32>
  // expected-remark@+1 {{its data is quantized too}}
  %2 = nn.matmul %data, %w : (tensor<2x8xf32>, !w) -> tensor<2x8xf32>
  %rows = arith.constant dense<[[1.0], [2.0], [3.0], [4.0], [5.0], [6.0], [7.0], [8.0]]> : tensor<8x1xf32>
  %v = nn.dequantize %q, %rows, %z : (tensor<8x8xsi8>, tensor<8x1xf32>, tensor<si8>) -> !w
  // expected-remark@+1 {{their blocks fill no whole words}}
  %3 = nn.matmul %x, %v : (tensor<2x8xf32>, !w) -> tensor<2x8xf32>
  %few = nn.slice %w axis 1 start 0 extent 4 : (!w) -> tensor<8x4xf32>
  // expected-remark@+1 {{they are few enough to stay in the cache}}
  %4 = nn.matmul %x, %few : (tensor<2x8xf32>, tensor<8x4xf32>) -> tensor<2x4xf32>
  return %0, %1, %2, %3, %4 : tensor<33x8xf32>, tensor<1x?x8xf32>, tensor<2x8xf32>, tensor<2x8xf32>, tensor<2x4xf32>
}
