// RUN: relayout-opt %s --nn-fold-upsampling=always=true %remarks=nn-fold-upsampling | FileCheck %s
// RUN: %verify-each %s --passes='nn-fold-upsampling{always=true},nn-optimize'
// RUN: %verify-each %s --passes='nn-alter-op-layout{layout=NCHW8c},nn-fold-upsampling{always=true}'

!x = tensor<1x2x5x4xf32>
!tall = tensor<1x2x10x4xf32>
!u = tensor<1x2x10x12xf32>
!y = tensor<1x1x10x12xf32>
!w = tensor<1x2x3x3xf32>
#weights = dense<[[[[1.0, -2.0, 3.0], [4.0, 5.0, -6.0], [7.0, 8.0, 9.0]], [[-3.0, 1.0, 4.0], [1.0, -5.0, 9.0], [2.0, 6.0, -5.0]]]]> : tensor<1x2x3x3xf32>

// CHECK-LABEL: @folded
// CHECK-NOT: nn.resize
// CHECK: nn.conv_transpose %arg0, {{.*}} strides [2, 3] pads [1, 2, 1, 0] : {{.*}} tensor<2x1x4x5xf32>
func.func @folded(%x: !x) -> !y {
  %w = arith.constant #weights
  %0 = nn.resize floor %x axis 2 extent 10 origin 0.0 step 0.5 : (!x) -> !tall
  %1 = nn.resize floor %0 axis 3 extent 12 origin 0.1 step 0.3334 : (!tall) -> !u
  // expected-remark@+1 {{6 phases cost}}
  %2 = nn.conv %1, %w pads [1, 0, 1, 2] : (!u, !w) -> !y
  return %2 : !y
}

// CHECK-LABEL: @shared
// CHECK-NOT: nn.conv_transpose
func.func @shared(%x: !x) -> (!tall, tensor<1x1x8x2xf32>) {
  %w = arith.constant #weights
  %0 = nn.resize floor %x axis 2 extent 10 origin 0.0 step 0.5 : (!x) -> !tall
  %1 = nn.conv %0, %w : (!tall, !w) -> tensor<1x1x8x2xf32>
  return %0, %1 : !tall, tensor<1x1x8x2xf32>
}

// CHECK-LABEL: @dilated
// CHECK-NOT: nn.conv_transpose
func.func @dilated(%x: !x) -> tensor<1x1x6x2xf32> {
  %w = arith.constant #weights
  %0 = nn.resize floor %x axis 2 extent 10 origin 0.0 step 0.5 : (!x) -> !tall
  // expected-remark@+1 {{its window has a stride, a dilation or wide padding}}
  %1 = nn.conv %0, %w dilations [2, 1] : (!tall, !w) -> tensor<1x1x6x2xf32>
  return %1 : tensor<1x1x6x2xf32>
}
