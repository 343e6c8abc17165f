// RUN: relayout-opt %s --nn-decompose-conv-transpose %remarks=nn-decompose-conv-transpose \
// RUN:   | FileCheck %s --implicit-check-not=nn.conv
// RUN: relayout-opt %s --nn-decompose-conv-transpose=algorithm=overlap-add | FileCheck %s --check-prefix=OVERLAP
// RUN: relayout-opt %s --nn-decompose-conv-transpose=algorithm=phases | FileCheck %s --check-prefix=PHASES
// RUN: %verify-each %s --passes=nn-decompose-conv-transpose
// RUN: %verify-each %s --passes='nn-decompose-conv-transpose{algorithm=phases}' --target=interpreter
// RUN: %verify-each %s --passes='nn-decompose-conv-transpose{algorithm=overlap-add}' --target=interpreter

// OVERLAP-LABEL: @two_dimensions
// OVERLAP: nn.conv %arg0, {{.*}} tensor<128x2x1x1xf32>)
// OVERLAP-NEXT: nn.overlap_add {{.*}} size [4, 4] strides [2, 2] pads [1, 1, 1, 1]
// PHASES-LABEL: @few_channels
// PHASES: nn.conv %arg0, {{.*}} tensor<2x8x2xf32>)

// With one phase there is nothing to interleave.
// CHECK-LABEL: @stride_1
// CHECK: nn.conv %arg0, {{.*}} pads [2, 2]
// CHECK-NEXT: return
func.func @stride_1(%x: tensor<1x2x5xf32>, %w: tensor<2x8x3xf32>) -> tensor<1x8x7xf32> {
  %0 = nn.conv_transpose %x, %w
      : (tensor<1x2x5xf32>, tensor<2x8x3xf32>) -> tensor<1x8x7xf32>
  return %0 : tensor<1x8x7xf32>
}

// CHECK-LABEL: @stride_2
// CHECK: nn.conv %arg0, {{.*}} tensor<16x2x2xf32>)
// CHECK: nn.overlap_add {{.*}} size [2] strides [2]
func.func @stride_2(%x: tensor<1x2x5xf32>, %w: tensor<2x8x4xf32>) -> tensor<1x8x12xf32> {
  // expected-remark@+1 {{computed the phases in 1 convolution(s)}}
  %0 = nn.conv_transpose %x, %w strides [2]
      : (tensor<1x2x5xf32>, tensor<2x8x4xf32>) -> tensor<1x8x12xf32>
  return %0 : tensor<1x8x12xf32>
}

// One phase has two taps and the other has one, with no zero to make up the difference.
// CHECK-LABEL: @uneven_phases
// CHECK: nn.conv %arg0, {{.*}} tensor<8x2x2xf32>)
// CHECK: nn.conv %arg0, {{.*}} tensor<8x2x1xf32>)
// CHECK: nn.overlap_add
func.func @uneven_phases(%x: tensor<1x2x5xf32>, %w: tensor<2x8x3xf32>) -> tensor<1x8x11xf32> {
  // expected-remark@+1 {{computed the phases in 2 convolution(s)}}
  %0 = nn.conv_transpose %x, %w strides [2]
      : (tensor<1x2x5xf32>, tensor<2x8x3xf32>) -> tensor<1x8x11xf32>
  return %0 : tensor<1x8x11xf32>
}

// CHECK-LABEL: @two_dimensions
// CHECK: nn.conv %arg0, {{.*}} tensor<32x2x2x2xf32>)
// CHECK: nn.overlap_add {{.*}} size [2, 2] strides [2, 2]
func.func @two_dimensions(%x: tensor<1x2x3x4xf32>, %w: tensor<2x8x4x4xf32>) -> tensor<1x8x6x8xf32> {
  %0 = nn.conv_transpose %x, %w strides [2, 2] pads [1, 1, 1, 1]
      : (tensor<1x2x3x4xf32>, tensor<2x8x4x4xf32>) -> tensor<1x8x6x8xf32>
  return %0 : tensor<1x8x6x8xf32>
}

// CHECK-LABEL: @three_dimensions
// CHECK: nn.conv %arg0, {{.*}} tensor<24x2x1x1x1xf32>)
// CHECK: nn.overlap_add {{.*}} size [2, 2, 2] strides [2, 2, 2]
func.func @three_dimensions(%x: tensor<1x2x2x3x2xf32>, %w: tensor<2x3x2x2x2xf32>) -> tensor<1x3x4x6x4xf32> {
  %0 = nn.conv_transpose %x, %w strides [2, 2, 2]
      : (tensor<1x2x2x3x2xf32>, tensor<2x3x2x2x2xf32>) -> tensor<1x3x4x6x4xf32>
  return %0 : tensor<1x3x4x6x4xf32>
}

// CHECK-LABEL: @groups
// CHECK-COUNT-2: nn.conv %arg0, {{.*}} groups 2 kind grouped
// CHECK: nn.overlap_add
func.func @groups(%x: tensor<1x4x5xf32>, %w: tensor<4x3x4xf32>) -> tensor<1x6x12xf32> {
  %0 = nn.conv_transpose %x, %w strides [2] groups 2
      : (tensor<1x4x5xf32>, tensor<4x3x4xf32>) -> tensor<1x6x12xf32>
  return %0 : tensor<1x6x12xf32>
}

// CHECK-LABEL: @dilation
// CHECK-COUNT-2: nn.conv %arg0, {{.*}} tensor<8x2x1xf32>)
// CHECK: nn.overlap_add
func.func @dilation(%x: tensor<1x2x5xf32>, %w: tensor<2x8x2xf32>) -> tensor<1x8x12xf32> {
  %0 = nn.conv_transpose %x, %w strides [2] dilations [3]
      : (tensor<1x2x5xf32>, tensor<2x8x2xf32>) -> tensor<1x8x12xf32>
  return %0 : tensor<1x8x12xf32>
}

// CHECK-LABEL: @negative_pads
// CHECK: nn.conv %arg0
// CHECK: nn.overlap_add {{.*}} -> tensor<1x8x13xf32>
func.func @negative_pads(%x: tensor<1x2x5xf32>, %w: tensor<2x8x2xf32>) -> tensor<1x8x13xf32> {
  %0 = nn.conv_transpose %x, %w strides [2] pads [-2, -1]
      : (tensor<1x2x5xf32>, tensor<2x8x2xf32>) -> tensor<1x8x13xf32>
  return %0 : tensor<1x8x13xf32>
}

// CHECK-LABEL: @stride_above_kernel
// CHECK: nn.conv %arg0, {{.*}} tensor<16x2x1xf32>)
// CHECK: nn.overlap_add {{.*}} size [2] strides [3]
func.func @stride_above_kernel(%x: tensor<1x2x5xf32>, %w: tensor<2x8x2xf32>) -> tensor<1x8x14xf32> {
  // expected-remark@+1 {{used overlap-add, as some phases have no taps}}
  %0 = nn.conv_transpose %x, %w strides [3]
      : (tensor<1x2x5xf32>, tensor<2x8x2xf32>) -> tensor<1x8x14xf32>
  return %0 : tensor<1x8x14xf32>
}

// CHECK-LABEL: @one_pixel
// CHECK: nn.conv %arg0, {{.*}} tensor<128x2x1x1xf32>)
func.func @one_pixel(%x: tensor<1x2x1x1xf32>, %w: tensor<2x8x4x4xf32>) -> tensor<1x8x4x4xf32> {
  // expected-remark@+1 {{used overlap-add, as the input is one pixel}}
  %0 = nn.conv_transpose %x, %w
      : (tensor<1x2x1x1xf32>, tensor<2x8x4x4xf32>) -> tensor<1x8x4x4xf32>
  return %0 : tensor<1x8x4x4xf32>
}

// CHECK-LABEL: @few_channels
// CHECK: nn.conv %arg0, {{.*}} tensor<4x8x1xf32>)
// CHECK: nn.overlap_add {{.*}} size [4] strides [2]
func.func @few_channels(%x: tensor<1x8x5xf32>, %w: tensor<8x1x4xf32>) -> tensor<1x1x12xf32> {
  // expected-remark@+1 {{used overlap-add, as phases would have few channels}}
  %0 = nn.conv_transpose %x, %w strides [2]
      : (tensor<1x8x5xf32>, tensor<8x1x4xf32>) -> tensor<1x1x12xf32>
  return %0 : tensor<1x1x12xf32>
}

// CHECK-LABEL: @stride_128
// CHECK: nn.conv %arg0, {{.*}} tensor<128x3x4xf32>)
// CHECK: nn.overlap_add {{.*}} size [128] strides [128]
func.func @stride_128(%x: tensor<1x3x6xf32>, %w: tensor<3x1x512xf32>) -> tensor<1x1x640xf32> {
  // expected-remark@+1 {{computed the phases in 1 convolution(s)}}
  %0 = nn.conv_transpose %x, %w strides [128] pads [256, 256]
      : (tensor<1x3x6xf32>, tensor<3x1x512xf32>) -> tensor<1x1x640xf32>
  return %0 : tensor<1x1x640xf32>
}
