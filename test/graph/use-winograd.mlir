// RUN: relayout-opt %s --nn-use-winograd=points=6 %remarks=nn-use-winograd | FileCheck %s --implicit-check-not=nn.winograd_input
// RUN: relayout-opt %s --nn-use-winograd=points=4 | FileCheck %s --check-prefix=FOUR
// RUN: %verify-each %s --passes='nn-use-winograd{points=4},nn-fold-constants' --target=interpreter
// RUN: %verify-each %s --passes='nn-use-winograd{points=6},nn-alter-op-layout'

!x = tensor<1x2x7x9xf32>
!y = tensor<1x1x7x9xf32>
!w = tensor<1x2x3x3xf32>
#weights = dense<[[[[1.0, -2.0, 3.0], [4.0, 5.0, -6.0], [7.0, 8.0, 9.0]], [[-3.0, 1.0, 4.0], [1.0, -5.0, 9.0], [2.0, 6.0, -5.0]]]]> : tensor<1x2x3x3xf32>

// The tiles overhang by 1 row and 3 columns, which are cropped.
// CHECK-LABEL: @tiles
// CHECK: nn.winograd_input %arg0 size [3, 3] tile [4, 4] pads [1, 1, 1, 1] {{.*}} -> tensor<1x72x2x3xf32>
// CHECK-NEXT: nn.conv {{.*}} groups 36
// CHECK-NEXT: nn.winograd_output {{.*}} pads [0, 0, 1, 3]
// FOUR-LABEL: @tiles
// FOUR: nn.winograd_input %arg0 size [3, 3] tile [2, 2] {{.*}} -> tensor<1x32x4x5xf32>
func.func @tiles(%x: !x) -> !y {
  %w = arith.constant #weights
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !y
  return %0 : !y
}

// CHECK-LABEL: @dilation_and_groups
// CHECK: nn.winograd_input {{.*}} dilations [2, 1]
// CHECK-NEXT: nn.conv {{.*}} groups 72
func.func @dilation_and_groups(%x: !x) -> !x {
  %w = arith.constant #weights
  %each = nn.reshape %w to [2, 1, 3, 3] : (!w) -> tensor<2x1x3x3xf32>
  %0 = nn.conv %x, %each dilations [2, 1] pads [3, 0, 1, 2] groups 2 : (!x, tensor<2x1x3x3xf32>) -> !x
  return %0 : !x
}

// The four phases become channels, under a window of 2 by 2.
// CHECK-LABEL: @strided
// CHECK: %[[PHASES:.*]] = nn.concat {{.*}} -> tensor<1x8x4x5xf32>
// CHECK: nn.winograd_input %[[PHASES]] size [2, 2] tile [5, 5]
func.func @strided(%x: !x) -> tensor<1x1x3x4xf32> {
  %w = arith.constant #weights
  %0 = nn.conv %x, %w strides [2, 2] : (!x, !w) -> tensor<1x1x3x4xf32>
  return %0 : tensor<1x1x3x4xf32>
}

// CHECK-LABEL: @weights_are_an_argument
func.func @weights_are_an_argument(%x: !x, %w: !w) -> !y {
  // expected-remark@+1 {{its weights are not constant}}
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !y
  return %0 : !y
}

// CHECK-LABEL: @dynamic_width
// CHECK: nn.winograd_input {{.*}} -> tensor<1x72x1x?xf32>
func.func @dynamic_width(%x: tensor<1x2x3x?xf32>) -> tensor<1x1x1x?xf32> {
  // FLAGS: --input-shape=input0=1x2x3x9
  %w = arith.constant #weights
  %0 = nn.conv %x, %w : (tensor<1x2x3x?xf32>, !w) -> tensor<1x1x1x?xf32>
  return %0 : tensor<1x1x1x?xf32>
}

// CHECK-LABEL: @between_steps
func.func @between_steps(%x: tensor<1x2x7x9xi8>) -> tensor<1x1x7x9xi8> {
  %w = arith.constant #weights
  %step = arith.constant dense<0.5> : tensor<f32>
  %wide = arith.constant dense<32.0> : tensor<f32>
  %zero = arith.constant dense<128> : tensor<i8>
  %0 = nn.dequantize %x, %step, %zero : (tensor<1x2x7x9xi8>, tensor<f32>, tensor<i8>) -> !x
  // expected-remark@+1 {{its data is quantized, and it would change the last bit, which nn.quantize}}
  %1 = nn.conv %0, %w pads [1, 1, 1, 1] : (!x, !w) -> !y
  %2 = nn.quantize %1, %wide, %zero : (!y, tensor<f32>, tensor<i8>) -> tensor<1x1x7x9xi8>
  return %2 : tensor<1x1x7x9xi8>
}
