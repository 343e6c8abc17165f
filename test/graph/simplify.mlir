// RUN: relayout-opt %s --nn-simplify | FileCheck %s
// RUN: %verify-each %s

// With a dilation as large as the image, only the middle tap meets it.
// CHECK-LABEL: @dead_taps
// CHECK: %[[ROW:.*]] = nn.slice %arg1 axis 2 start 1 extent 1
// CHECK: nn.conv %arg0, %[[ROW]] dilations [1, 4] pads [0, 4, 0, 4]
func.func @dead_taps(%x: tensor<1x2x4x5xf32>, %w: tensor<3x2x3x3xf32>) -> tensor<1x3x4x5xf32> {
  %y = nn.conv %x, %w dilations [4, 4] pads [4, 4, 4, 4]
      : (tensor<1x2x4x5xf32>, tensor<3x2x3x3xf32>) -> tensor<1x3x4x5xf32>
  return %y : tensor<1x3x4x5xf32>
}

// CHECK-LABEL: @live_taps
// CHECK-NEXT: nn.conv %arg0, %arg1 dilations [4] pads [4, 4]
func.func @live_taps(%x: tensor<1x2x5xf32>, %w: tensor<3x2x3xf32>) -> tensor<1x3x5xf32> {
  %y = nn.conv %x, %w dilations [4] pads [4, 4] : (tensor<1x2x5xf32>, tensor<3x2x3xf32>) -> tensor<1x3x5xf32>
  return %y : tensor<1x3x5xf32>
}
