// RUN: relayout-opt %s --nn-optimize="layout=NHWC kernel-layout=HWIO policy=branches min-branches=2" \
// RUN:   --convert-nn-to-linalg | FileCheck %s
// RUN: relayout-opt %s --nn-optimize="layout=NHWC kernel-layout=OHWI" --convert-nn-to-linalg \
// RUN:   | FileCheck %s --check-prefix=OHWI
// RUN: %run-upstream %s 2 --nn-optimize="layout=NHWC kernel-layout=HWIO"
// RUN: %run-upstream %s 2 --nn-optimize="layout=NHWC kernel-layout=OHWI"
// RUN: %verify-each %s --passes='nn-optimize{layout=NHWC kernel-layout=HWIO}'

!x = tensor<?x4x5x5xf32>
!y = tensor<?x8x4x4xf32>

// CHECK-LABEL: @branches
// CHECK: linalg.conv_2d_nhwc_hwcf
// CHECK-NOT: linalg.conv
func.func @branches(%x: !x, %v: tensor<8x4x2x2xf32>, %w: tensor<8x4x2x2xf32>) -> (!y, !y) {
  %0 = nn.conv %x, %v : (!x, tensor<8x4x2x2xf32>) -> !y
  %1 = nn.conv %x, %w : (!x, tensor<8x4x2x2xf32>) -> !y
  return %0, %1 : !y, !y
}

// CHECK-LABEL: @multiplier
// CHECK: linalg.depthwise_conv_2d_nhwc_hwcm
func.func @multiplier(%x: !x, %w: tensor<8x1x2x2xf32>) -> !y {
  %0 = nn.conv %x, %w groups 4 : (!x, tensor<8x1x2x2xf32>) -> !y
  return %0 : !y
}

// OHWI-LABEL: @grouped
// OHWI: linalg.conv_2d_nhwgc_gfhwc
func.func @grouped(%x: !x, %w: tensor<8x2x2x2xf32>) -> !y {
  %0 = nn.conv %x, %w groups 2 : (!x, tensor<8x2x2x2xf32>) -> !y
  return %0 : !y
}
