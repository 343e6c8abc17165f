// RUN: relayout-opt %s --convert-nn-to-linalg --mlir-print-local-scope | mlir-opt --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=" mod " --implicit-check-not=floordiv
// RUN: %run-upstream %s 1
// RUN: %verify-each %s --passes=nn-dispatch-conv

// CHECK-LABEL: @plain
// CHECK: tensor.pad %arg0 low[0, 0, 1, 1] high[0, 0, 1, 1]
// CHECK: linalg.conv_2d_nchw_fchw {{.*}} strides = dense<2>
func.func @plain(%x: tensor<1x2x5x5xf32>, %w: tensor<3x2x3x3xf32>) -> tensor<1x3x3x3xf32> {
  %0 = nn.conv %x, %w strides [2, 2] pads [1, 1, 1, 1]
      : (tensor<1x2x5x5xf32>, tensor<3x2x3x3xf32>) -> tensor<1x3x3x3xf32>
  return %0 : tensor<1x3x3x3xf32>
}

// CHECK-LABEL: @channels_last
// CHECK: linalg.conv_2d_nhwc_hwcf {dilations = dense<2>
func.func @channels_last(%x: tensor<1x5x5x2xf32>, %w: tensor<2x2x2x3xf32>) -> tensor<1x3x3x3xf32> {
  %0 = nn.conv %x, %w dilations [2, 2]
      : (tensor<1x5x5x2xf32> as <NHWC>, tensor<2x2x2x3xf32> as <HWIO>) -> tensor<1x3x3x3xf32> as <NHWC>
  return %0 : tensor<1x3x3x3xf32>
}

// CHECK-LABEL: @negative_pads
// CHECK: tensor.extract_slice
// CHECK: linalg.conv_1d_ncw_fcw
func.func @negative_pads(%x: tensor<1x2x6xf32>, %w: tensor<3x2x2xf32>) -> tensor<1x3x3xf32> {
  %0 = nn.conv %x, %w pads [-1, -1]
      : (tensor<1x2x6xf32>, tensor<3x2x2xf32>) -> tensor<1x3x3xf32>
  return %0 : tensor<1x3x3xf32>
}

// CHECK-LABEL: @three_dimensions
// CHECK: linalg.conv_3d_ncdhw_fcdhw
func.func @three_dimensions(%x: tensor<1x2x3x3x3xf32>, %w: tensor<3x2x2x2x2xf32>) -> tensor<1x3x2x2x2xf32> {
  %0 = nn.conv %x, %w
      : (tensor<1x2x3x3x3xf32>, tensor<3x2x2x2x2xf32>) -> tensor<1x3x2x2x2xf32>
  return %0 : tensor<1x3x2x2x2xf32>
}

// CHECK-LABEL: @depthwise
// CHECK: linalg.depthwise_conv_2d_nchw_chw
func.func @depthwise(%x: tensor<1x3x4x4xf32>, %w: tensor<3x1x2x2xf32>) -> tensor<1x3x3x3xf32> {
  %0 = nn.conv %x, %w groups 3
      : (tensor<1x3x4x4xf32>, tensor<3x1x2x2xf32>) -> tensor<1x3x3x3xf32>
  return %0 : tensor<1x3x3x3xf32>
}

// CHECK-LABEL: @grouped
// CHECK: linalg.conv_2d_ngchw_gfchw
func.func @grouped(%x: tensor<1x4x4x4xf32>, %w: tensor<6x2x2x2xf32>) -> tensor<1x6x3x3xf32> {
  %0 = nn.conv %x, %w groups 2
      : (tensor<1x4x4x4xf32>, tensor<6x2x2x2xf32>) -> tensor<1x6x3x3xf32>
  return %0 : tensor<1x6x3x3xf32>
}

// CHECK-LABEL: @multiplier
// CHECK: linalg.generic
// CHECK-SAME: nn.kind = "depthwise", nn.layout = "NCHW"
func.func @multiplier(%x: tensor<1x3x4x4xf32>, %w: tensor<6x1x2x2xf32>) -> tensor<1x6x3x3xf32> {
  %0 = nn.conv %x, %w groups 3
      : (tensor<1x3x4x4xf32>, tensor<6x1x2x2xf32>) -> tensor<1x6x3x3xf32>
  return %0 : tensor<1x6x3x3xf32>
}

// CHECK-LABEL: @blocked
// CHECK: linalg.generic
// CHECK-SAME: nn.kind = "dense", nn.layout = "NCHW4c"
func.func @blocked(%x: tensor<1x2x4x4x4xf32>, %w: tensor<1x2x2x2x4x4xf32>) -> tensor<1x1x3x3x4xf32> {
  %0 = nn.conv %x, %w
      : (tensor<1x2x4x4x4xf32> as <NCHW4c>, tensor<1x2x2x2x4x4xf32> as <OIHW4i4o>) -> tensor<1x1x3x3x4xf32> as <NCHW4c>
  return %0 : tensor<1x1x3x3x4xf32>
}

// CHECK-LABEL: @plain_to_blocked
// CHECK: linalg.generic
// CHECK-SAME: nn.kind = "dense", nn.layout = "NCW"
func.func @plain_to_blocked(%x: tensor<1x3x4xf32>, %w: tensor<2x3x2x4xf32>) -> tensor<1x2x3x4xf32> {
  %0 = nn.conv %x, %w
      : (tensor<1x3x4xf32>, tensor<2x3x2x4xf32> as <OIW4o>) -> tensor<1x2x3x4xf32> as <NCW4c>
  return %0 : tensor<1x2x3x4xf32>
}

// CHECK-LABEL: @groups_within_a_block
// CHECK: linalg.generic
// CHECK-SAME: nn.kind = "grouped", nn.layout = "NCW8c"
func.func @groups_within_a_block(%x: tensor<1x1x4x8xf32>, %w: tensor<8x2x2xf32>) -> tensor<1x1x3x8xf32> {
  %0 = nn.conv %x, %w groups 4
      : (tensor<1x1x4x8xf32> as <NCW8c>, tensor<8x2x2xf32>) -> tensor<1x1x3x8xf32> as <NCW8c>
  return %0 : tensor<1x1x3x8xf32>
}

// CHECK-LABEL: @group_axis
// CHECK: linalg.generic
// CHECK-SAME: nn.kind = "grouped"
func.func @group_axis(%x: tensor<1x4x4x4xf32>, %w: tensor<2x3x2x2x2xf32>) -> tensor<1x6x3x3xf32> {
  %0 = nn.conv %x, %w groups 2
      : (tensor<1x4x4x4xf32>, tensor<2x3x2x2x2xf32> as <GOIHW>) -> tensor<1x6x3x3xf32>
  return %0 : tensor<1x6x3x3xf32>
}

// CHECK-LABEL: @blocked_group_axis
// CHECK: linalg.generic
// CHECK-SAME: nn.kind = "depthwise", nn.layout = "NCHW4c"
func.func @blocked_group_axis(%x: tensor<1x2x4x4x4xf32>, %w: tensor<2x1x1x2x2x4xf32>) -> tensor<1x2x3x3x4xf32> {
  %0 = nn.conv %x, %w groups 8
      : (tensor<1x2x4x4x4xf32> as <NCHW4c>, tensor<2x1x1x2x2x4xf32> as <GOIHW4g>) -> tensor<1x2x3x3x4xf32> as <NCHW4c>
  return %0 : tensor<1x2x3x3x4xf32>
}

// CHECK-LABEL: @transposed
// CHECK: linalg.conv_1d_ncw_fcw
func.func @transposed(%x: tensor<1x2x5xf32>, %w: tensor<2x8x4xf32>) -> tensor<1x8x12xf32> {
  %0 = nn.conv_transpose %x, %w strides [2]
      : (tensor<1x2x5xf32>, tensor<2x8x4xf32>) -> tensor<1x8x12xf32>
  return %0 : tensor<1x8x12xf32>
}

// CHECK-LABEL: @matrix_product
// CHECK: linalg.matmul
func.func @matrix_product(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %0 = nn.matmul %x, %w
      : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: @broadcast_matrix_product
// CHECK: linalg.generic
// CHECK-SAME: nn.kind = "matmul"
func.func @broadcast_matrix_product(%x: tensor<2x1x2x3xf32>, %w: tensor<5x3x4xf32>) -> tensor<2x5x2x4xf32> {
  %0 = nn.matmul %x, %w
      : (tensor<2x1x2x3xf32>, tensor<5x3x4xf32>) -> tensor<2x5x2x4xf32>
  return %0 : tensor<2x5x2x4xf32>
}
