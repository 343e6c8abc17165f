// A transpose that only renames axes lowers to nothing, yet what follows it reads another layout.
// RUN: relayout-opt %s --convert-nn-to-linalg=keep=nn.add | FileCheck %s

!x = tensor<1x2x3x4xf32>
!p = tensor<2xf32>

// The norm expands into ops that are built while the sum before it is already in place.
// CHECK-LABEL: @expanded
// CHECK: nn.add {{.*}} as <NWHC>
// CHECK-NOT: linalg.copy
// CHECK: arith.mulf
// CHECK: %[[Y:.*]] = nn.add
// CHECK: return %[[Y]]
func.func @expanded(%x: !x, %p: !p) -> !x {
  %0 = nn.add %x, %x : (!x as <NWHC>, !x as <NWHC>) -> !x as <NWHC>
  %1 = nn.transpose %0 [0, 3, 2, 1] : (!x as <NWHC>) -> !x as <NCHW>
  %2 = nn.batch_norm %1, %p, %p, %p, %p epsilon 1.0e-3 : (!x, !p, !p, !p, !p) -> !x
  return %2 : !x
}

// CHECK-LABEL: @kept
// CHECK: nn.add
// CHECK: %[[COPY:.*]] = linalg.copy
// CHECK: nn.add %[[COPY]], %[[COPY]]
func.func @kept(%x: !x) -> !x {
  %0 = nn.add %x, %x : (!x as <NWHC>, !x as <NWHC>) -> !x as <NWHC>
  %1 = nn.transpose %0 [0, 3, 2, 1] : (!x as <NWHC>) -> !x as <NCHW>
  %2 = nn.add %1, %1 : (!x, !x) -> !x
  return %2 : !x
}
