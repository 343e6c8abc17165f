// On x86, each tap of a widely dilated window has all its channels in one run.
// RUN: relayout-opt %s --nn-alter-op-layout="target=x86-avx2 layout=NCHW8c" | FileCheck %s
// RUN: relayout verify %s --layout=NCHW8c --winograd=false

!x = tensor<1x32x14x14xf32>
!k = tensor<32x32x3x3xf32>

// CHECK: nn.conv {{.*}} dilations [2, 2] {{.*}} as <OIHW8i8o>) ->
// CHECK: nn.conv {{.*}} dilations [6, 1] {{.*}} as <OHWI8i8o>) ->
func.func @main(%x: !x, %v: !k, %w: !k) -> !x {
  %0 = nn.conv %x, %v dilations [2, 2] pads [2, 2, 2, 2] : (!x, !k) -> !x
  %1 = nn.conv %0, %w dilations [6, 1] pads [6, 1, 6, 1] : (!x, !k) -> !x
  return %1 : !x
}
