// RUN: relayout-opt %s --split-input-file --verify-diagnostics | relayout-opt --split-input-file | FileCheck %s

// CHECK: nn.winograd_input %arg0 size [3, 1] tile [2, 1] pads [1, 0, 1, 0]
// CHECK: nn.winograd_output %0 size [3, 1] tile [2, 1] pads [0, 0, 1, 0]
func.func @round_trip(%x: tensor<1x2x5x4xf32>) -> tensor<1x2x5x4xf32> {
  %0 = nn.winograd_input %x size [3, 1] tile [2, 1] pads [1, 0, 1, 0] : (tensor<1x2x5x4xf32>) -> tensor<1x8x3x4xf32>
  %1 = nn.winograd_output %0 size [3, 1] tile [2, 1] pads [0, 0, 1, 0] : (tensor<1x8x3x4xf32>) -> tensor<1x2x5x4xf32>
  return %1 : tensor<1x2x5x4xf32>
}

// -----

func.func @points(%x: tensor<1x2x8xf32>) {
  // expected-error@+1 {{tile [3] and window [3] must make 1, 4, 6 or 8 points on each axis}}
  %0 = nn.winograd_input %x size [3] tile [3] : (tensor<1x2x8xf32>) -> tensor<1x10x2xf32>
  return
}

// -----

func.func @stride(%x: tensor<1x2x8xf32>) {
  // expected-error@+1 {{needs strides of 1}}
  %0 = nn.winograd_input %x size [3] tile [2] strides [2] : (tensor<1x2x8xf32>) -> tensor<1x8x2xf32>
  return
}

// -----

func.func @channels(%x: tensor<1x6x2xf32>) {
  // expected-error@+1 {{points (4) must divide input channels (6)}}
  %0 = nn.winograd_output %x size [3] tile [2] : (tensor<1x6x2xf32>) -> tensor<1x1x4xf32>
  return
}

// -----

func.func @phases(%x: tensor<1x4x3xf32>) {
  // expected-error@+1 {{needs whole tiles of each phase, and can only crop their end}}
  %0 = nn.winograd_output %x size [3] tile [2] dilations [2] : (tensor<1x4x3xf32>) -> tensor<1x1x6xf32>
  return
}
