// A block may be written before the one that dominates it. The plan is the same, and the blocks
// keep their places.
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c | FileCheck %s
// RUN: relayout-opt %s --nn-optimize=layout=NCHW8c | FileCheck %s
// RUN: relayout-opt %s --nn-optimize=layout=NCHW8c --convert-nn-to-linalg -o %t
// RUN: %same-results %s %t

!t = tensor<1x16x6x6xf32>
// CHECK:      cf.br ^bb2
// CHECK-NEXT: ^bb1:
// CHECK-NEXT:   nn.relu {{.*}} as <NCHW8c>
// CHECK-NEXT:   nn.layout_transform
// CHECK-NEXT:   return
// CHECK-NEXT: ^bb2:
// CHECK-NEXT:   nn.conv {{.*}} as <NCHW8c>
// CHECK-NEXT:   cf.br ^bb1
func.func @main(%x: !t, %w: tensor<16x16x1x1xf32>) -> !t {
  cf.br ^work
^exit:
  %y = nn.relu %c : (!t) -> !t
  return %y : !t
^work:
  %c = nn.conv %x, %w : (!t, tensor<16x16x1x1xf32>) -> !t
  cf.br ^exit
}
