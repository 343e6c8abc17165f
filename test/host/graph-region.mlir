// In a graph region a use may come before its definition. It then keeps its layout, as the operand
// of another dialect's op does.
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c | FileCheck %s
// RUN: relayout-opt %s --nn-optimize --convert-nn-to-linalg \
// RUN:   | FileCheck %s --check-prefix=LINALG --implicit-check-not='= nn.'
// RUN: relayout-opt %s --nn-simplify --canonicalize | FileCheck %s --check-prefix=SIMPLE
// RUN: relayout-opt %s --canonicalize | FileCheck %s --check-prefix=FOLDED

!t = tensor<1x16x6x6xf32>
!w = tensor<16x16x1x1xf32>

// CHECK-LABEL: @unordered
// CHECK-NOT:     unrealized_conversion_cast
// CHECK:         nn.conv {{.*}} as <NCHW8c>
// CHECK:         nn.conv {{.*}} as <NCHW8c>
// CHECK-NOT:     unrealized_conversion_cast
// CHECK:         ml_program.output
// LINALG-LABEL: @unordered
// LINALG:        linalg.generic
ml_program.subgraph @unordered(%x: !t, %w: !w) -> !t {
  %b = nn.relu %a : (!t) -> !t
  %c = nn.conv %b, %w : (!t, !w) -> !t
  %a = nn.conv %x, %w : (!t, !w) -> !t
  ml_program.output %c : !t
}

// A cycle is no constant, though nothing else feeds it.
// CHECK-LABEL: @cycle
// CHECK:         nn.add
// CHECK:         nn.conv
ml_program.subgraph @cycle(%x: !t) -> !t {
  %one = arith.constant dense<1.0> : !w
  %w = nn.add %w, %one : (!w, !w) -> !w
  %y = nn.conv %x, %w : (!t, !w) -> !t
  ml_program.output %y : !t
}

// FOLDED-LABEL: @nothing_but_a_cycle
// FOLDED-COUNT-3: nn.transpose
ml_program.subgraph @nothing_but_a_cycle() -> !t {
  %a = nn.transpose %b [0, 1, 3, 2] : (!t) -> !t
  %b = nn.transpose %a [0, 1, 3, 2] : (!t) -> !t
  %c = nn.transpose %b [0, 1, 3, 2] : (!t) -> !t
  ml_program.output %c : !t
}

// SIMPLE-LABEL: @folds_away
// SIMPLE-NEXT:    unrealized_conversion_cast to tensor<1x16x6x6xf32>
ml_program.subgraph @folds_away() -> !t {
  %a = nn.cast %a to f32 : (!t) -> !t
  ml_program.output %a : !t
}
