// Convolutions that share a location, or have none, each get their own kernel's figures.
// RUN: relayout explain %s --details --target=x86-avx2 --winograd=false | FileCheck %s

// CHECK: same      dense 8 8 {{.*}} direct {{[1-9][0-9]*}} analytic loops
// CHECK: same#2    dense 8 8 {{.*}} direct {{[1-9][0-9]*}} analytic loops
// CHECK: unnamed#1 dense 8 8 {{.*}} direct {{[1-9][0-9]*}} analytic loops
!x = tensor<1x8x16xf32>
!w = tensor<8x8x1xf32>
func.func @main(%x: !x, %w: !w) -> !x {
  %0 = nn.conv %x, %w : (!x, !w) -> !x loc("same")
  %1 = nn.conv %0, %w : (!x, !w) -> !x loc("same")
  %2 = nn.conv %1, %w : (!x, !w) -> !x loc(unknown)
  return %2 : !x
}
