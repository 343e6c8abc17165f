// The callee takes for channels-last what its caller computed as plain, so inlining alone would
// join two ops that disagree.
// RUN: relayout-opt %s --nn-expose-layouts | FileCheck %s
// RUN: relayout-opt %s --nn-expose-layouts --inline -o %t.inlined.mlir
// RUN: relayout-opt %t.inlined.mlir --nn-expose-layouts | diff - %t.inlined.mlir
// RUN: relayout verify %s

!t = tensor<1x3x5x4xf32>
!w = tensor<4x4x1x1xf32>

// CHECK-LABEL: @callee
// CHECK-NEXT:    nn.transpose %arg0 {{.*}}[0, 3, 1, 2]
// CHECK-NEXT:    nn.layout_transform {{.*}} as <NHWC>
// CHECK-NEXT:    nn.conv
// CHECK-NEXT:    nn.layout_transform {{.*}} as <NCHW>
// CHECK-NEXT:    nn.transpose {{.*}}[0, 2, 3, 1]
func.func private @callee(%x: !t, %w: !w) -> !t {
  %y = nn.conv %x, %w : (!t as <NHWC>, !w) -> !t as <NHWC>
  return %y : !t
}

func.func @main(%x: !t, %w: !w) -> !t {
  %a = nn.relu %x : (!t) -> !t
  %b = call @callee(%a, %w) : (!t, !w) -> !t
  return %b : !t
}
