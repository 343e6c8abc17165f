// What `keep` hands back can be raised and run, whichever layouts the kept ops have.
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NHWC --convert-nn-to-linalg=keep=nn.conv -o %t.last.mlir
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c --convert-nn-to-linalg=keep=nn.conv -o %t.blocked.mlir
// RUN: relayout-opt %t.last.mlir --convert-linalg-to-nn | FileCheck %s --implicit-check-not=linalg.
// RUN: relayout-opt %t.blocked.mlir --convert-linalg-to-nn | FileCheck %s --implicit-check-not=linalg.
// RUN: %same-results %s %t.last.mlir %t.blocked.mlir
// RUN: relayout verify %t.last.mlir
// RUN: relayout verify %t.blocked.mlir

!x = tensor<1x12x6x5xf32>
!y = tensor<1x20x6x5xf32>
// CHECK: nn.conv
// CHECK: nn.relu
// CHECK: nn.conv
func.func @main(%x: !x, %v: tensor<20x12x1x1xf32>, %w: tensor<12x20x1x1xf32>) -> !x {
  %a = nn.conv %x, %v : (!x, tensor<20x12x1x1xf32>) -> !y
  %b = nn.relu %a : (!y) -> !y
  %c = nn.conv %b, %w : (!y, tensor<12x20x1x1xf32>) -> !x
  return %c : !x
}
