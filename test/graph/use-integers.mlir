// RUN: relayout-opt %s --nn-use-integers %remarks=nn-use-integers --nn-fold-constants | FileCheck %s
// RUN: %verify-each %s
// RUN: %verify-each %s --layout=NHWC --combine=always --target=opencl

!bytes = tensor<1x4x6xi8>
!real = tensor<1x4x6xf32>
!scale = tensor<f32>

// The zero point stands in the padding, and its term and the division are folded.
// CHECK-LABEL: @conv
// CHECK-DAG: %[[TERM:.*]] = arith.constant dense<180> : tensor<1x4x1xi32>
// CHECK-DAG: %[[SCALE:.*]] = arith.constant dense<6.250000e-02> : tensor<1x1x1xf32>
// CHECK-DAG: %[[ONE:.*]] = arith.constant dense<1.000000e+00> : tensor<f32>
// CHECK-DAG: %[[PADDED:.*]] = nn.pad %arg0 {{.*}}5
// CHECK-DAG: %[[SUMS:.*]] = nn.conv %[[PADDED]], {{.*}} : (tensor<1x4x8xi8>, tensor<4x4x3xsi8>) -> tensor<1x4x6xi32>
// CHECK-DAG: %[[EXACT:.*]] = nn.sub %[[SUMS]], %[[TERM]]
// CHECK-DAG: nn.dequantize %[[EXACT]], %[[SCALE]]
// CHECK: nn.quantize %{{.*}}, %[[ONE]]
func.func @conv(%x: !bytes) -> !bytes {
  %s = arith.constant dense<0.0625> : !scale
  %z = arith.constant dense<5> : tensor<i8>
  %w = arith.constant dense<3> : tensor<4x4x3xsi8>
  %none = arith.constant dense<0> : tensor<si8>
  %0 = nn.dequantize %x, %s, %z : (!bytes, !scale, tensor<i8>) -> !real
  %1 = nn.dequantize %w, %s, %none : (tensor<4x4x3xsi8>, !scale, tensor<si8>) -> tensor<4x4x3xf32>
  // expected-remark@+1 {{multiplies bytes, and sums in i32}}
  %2 = nn.conv %0, %1 pads [1, 1] : (!real, tensor<4x4x3xf32>) -> !real
  %3 = nn.quantize %2, %s, %z : (!real, !scale, tensor<i8>) -> !bytes
  return %3 : !bytes
}

// CHECK-LABEL: @pool_and_concat
// CHECK: %[[POOLED:.*]] = nn.pool max %arg0 {{.*}} -> tensor<1x4x6xi8>
// CHECK: %[[SCALED:.*]] = nn.quantize
// CHECK: nn.concat %[[POOLED]], %[[SCALED]] {{.*}} -> tensor<1x8x6xi8>
func.func @pool_and_concat(%x: !bytes, %y: !bytes) -> tensor<1x8x6xi8> {
  %s = arith.constant dense<0.5> : !scale
  %t = arith.constant dense<0.125> : !scale
  %z = arith.constant dense<5> : tensor<i8>
  %0 = nn.dequantize %x, %s, %z : (!bytes, !scale, tensor<i8>) -> !real
  %1 = nn.dequantize %y, %t, %z : (!bytes, !scale, tensor<i8>) -> !real
  // expected-remark@+1 {{nn.pool works on bytes}}
  %2 = nn.pool max %0 size [3] pads [1, 1] : (!real) -> !real
  // expected-remark@+1 {{nn.concat works on bytes}}
  %3 = nn.concat %2, %1 axis 1 : (!real, !real) -> tensor<1x8x6xf32>
  %4 = nn.quantize %3, %s, %z : (tensor<1x8x6xf32>, !scale, tensor<i8>) -> tensor<1x8x6xi8>
  return %4 : tensor<1x8x6xi8>
}

// A scale for each row of the weights follows them through their transpose.
// CHECK-LABEL: @transposed_weights
// CHECK: nn.matmul {{.*}} : (tensor<1x4x6xi8>, tensor<6x2xsi8>) -> tensor<1x4x2xi32>
func.func @transposed_weights(%x: !bytes) -> tensor<1x4x2xf32> {
  %s = arith.constant dense<0.5> : !scale
  %z = arith.constant dense<5> : tensor<i8>
  %t = arith.constant dense<[[0.25], [2.0]]> : tensor<2x1xf32>
  %u = arith.constant dense<[[100], [200]]> : tensor<2x1xi8>
  %w = arith.constant dense<[[0, 1, 2, 3, 4, 255], [9, 8, 7, 130, 5, 4]]> : tensor<2x6xi8>
  %0 = nn.dequantize %x, %s, %z : (!bytes, !scale, tensor<i8>) -> !real
  %1 = nn.dequantize %w, %t, %u : (tensor<2x6xi8>, tensor<2x1xf32>, tensor<2x1xi8>) -> tensor<2x6xf32>
  %2 = nn.transpose %1 [1, 0] : (tensor<2x6xf32>) -> tensor<6x2xf32>
  // expected-remark@+1 {{multiplies bytes, and sums in i32}}
  %3 = nn.matmul %0, %2 : (!real, tensor<6x2xf32>) -> tensor<1x4x2xf32>
  return %3 : tensor<1x4x2xf32>
}

// CHECK-LABEL: @stay_in_floats
// CHECK-NOT: xi32
func.func @stay_in_floats(%x: !bytes, %y: !real, %v: tensor<4x4x1xf32>) -> (!real, !real, !real, !real, !real) {
  %s = arith.constant dense<0.5> : !scale
  %z = arith.constant dense<0> : tensor<i8>
  %each = arith.constant dense<[[1.0], [2.0], [3.0], [4.0]]> : tensor<4x1xf32>
  %w = arith.constant dense<3> : tensor<4x4x1xi8>
  %a = nn.dequantize %x, %s, %z : (!bytes, !scale, tensor<i8>) -> !real
  %b = nn.dequantize %x, %each, %z : (!bytes, tensor<4x1xf32>, tensor<i8>) -> !real
  %k = nn.dequantize %w, %s, %z : (tensor<4x4x1xi8>, !scale, tensor<i8>) -> tensor<4x4x1xf32>
  %l = nn.dequantize %w, %each, %z : (tensor<4x4x1xi8>, tensor<4x1xf32>, tensor<i8>) -> tensor<4x4x1xf32>
  // expected-remark@+1 {{stays in floats, as its data is not quantized}}
  %0 = nn.conv %y, %k : (!real, tensor<4x4x1xf32>) -> !real
  // expected-remark@+1 {{stays in floats, as its weights are not quantized}}
  %1 = nn.conv %a, %v : (!real, tensor<4x4x1xf32>) -> !real
  // expected-remark@+1 {{its data has several scales within one sum}}
  %2 = nn.conv %b, %k : (!real, tensor<4x4x1xf32>) -> !real
  // expected-remark@+1 {{its weights have several scales within one sum}}
  %3 = nn.conv %a, %l : (!real, tensor<4x4x1xf32>) -> !real
  // expected-remark@+1 {{it does not pick among bytes of one scale}}
  %4 = nn.pool mean %a size [3] pads [1, 1] : (!real) -> !real
  return %0, %1, %2, %3, %4 : !real, !real, !real, !real, !real
}

// CHECK-LABEL: @long_sum
// CHECK-NOT: xi32
func.func @long_sum(%x: tensor<1x40000xi8>, %w: tensor<40000x1xi8>) -> tensor<1x1xf32> {
  %s = arith.constant dense<0.5> : !scale
  %z = arith.constant dense<255> : tensor<i8>
  %0 = nn.dequantize %x, %s, %z : (tensor<1x40000xi8>, !scale, tensor<i8>) -> tensor<1x40000xf32>
  %1 = nn.dequantize %w, %s, %z : (tensor<40000x1xi8>, !scale, tensor<i8>) -> tensor<40000x1xf32>
  // expected-remark@+1 {{its sums might not fit in 32 bits}}
  %2 = nn.matmul %0, %1 : (tensor<1x40000xf32>, tensor<40000x1xf32>) -> tensor<1x1xf32>
  return %2 : tensor<1x1xf32>
}
