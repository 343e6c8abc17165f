// The last bit is followed through branches and loops, and is kept where it enters another function.
// RUN: relayout-opt %s --nn-fold-scales %remarks=nn-fold-scales | FileCheck %s

!x = tensor<4xf32>
!s = tensor<f32>

// CHECK-LABEL: @next_step
// CHECK: nn.div
func.func @next_step(%x: !x, %first: index, %end: index, %step: index) -> !x {
  %c = arith.constant dense<41.0> : !s
  %y = scf.for %i = %first to %end step %step iter_args(%carried = %x) -> !x {
    %whole = nn.floor %carried : (!x) -> !x
    // expected-remark@+1 {{which nn.floor}}
    %next = nn.div %whole, %c : (!x, !s) -> !x
    scf.yield %next : !x
  }
  return %y : !x
}

// CHECK-LABEL: @next_block
// CHECK: nn.div
func.func @next_block(%x: !x) -> !x {
  %c = arith.constant dense<41.0> : !s
  // expected-remark@+1 {{which nn.floor}}
  %q = nn.div %x, %c : (!x, !s) -> !x
  cf.br ^next(%q : !x)
^next(%given: !x):
  %y = nn.floor %given : (!x) -> !x
  return %y : !x
}

// CHECK-LABEL: @callee
// CHECK: nn.div
func.func private @callee(%x: !x) -> !x {
  %c = arith.constant dense<41.0> : !s
  // expected-remark@+1 {{goes on to another function}}
  %y = nn.div %x, %c : (!x, !s) -> !x
  return %y : !x
}

// CHECK-LABEL: @caller
// CHECK: nn.div
// CHECK: call @callee
// CHECK: nn.mul
func.func @caller(%x: !x) -> !x {
  %c = arith.constant dense<41.0> : !s
  // expected-remark@+1 {{goes on to another function}}
  %q = nn.div %x, %c : (!x, !s) -> !x
  %r = call @callee(%q) : (!x) -> !x
  %y = nn.div %r, %c : (!x, !s) -> !x
  return %y : !x
}
