// RUN: relayout-opt %s --nn-optimize=target=x86-avx512 | FileCheck %s

// Reading tiles from NCHW takes a gather for each point, which costs more than
// blocking the image first.

// CHECK: %[[BLOCKED:.*]] = nn.layout_transform %arg0 {{.*}}NCHW16c
// CHECK-NOT: nn.winograd_input %arg0
// CHECK: nn.winograd_input %[[BLOCKED]]
// CHECK-NOT: nn.winograd_input %arg0
!x = tensor<1x128x128x128xf32>
!w = tensor<128x128x2x2xf32>
!y = tensor<1x128x126x126xf32>
func.func @main(%x: !x) -> !y {
  %w = arith.constant dense<0.25> : !w
  %y = nn.conv %x, %w dilations [2, 2] : (!x, !w) -> !y
  return %y : !y
}
