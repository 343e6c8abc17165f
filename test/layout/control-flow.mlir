// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c %remarks=nn-alter-op-layout -o %t.forced
// RUN: FileCheck %s < %t.forced
// A second run changes nothing.
// RUN: relayout-opt %t.forced --nn-alter-op-layout=layout=NCHW8c | diff %t.forced -
// RUN: relayout-opt %s --nn-alter-op-layout -o %t.chosen
// RUN: relayout-opt %t.chosen --nn-alter-op-layout | diff %t.chosen -
// RUN: relayout-opt %t.forced --nn-alter-op-layout=layout=NHWC -o %t.again
// The results are the same in each layout.
// RUN: %same-results %s %t.forced %t.chosen %t.again

!x = tensor<1x12x4x4xf32>
!w = tensor<12x12x1x1xf32>

// The carried value stays blocked, and the weights are reordered before the loop.
// CHECK-LABEL: @counted
// CHECK: nn.transpose
// CHECK: scf.for {{.*}} -> (tensor<1x2x4x4x8xf32>)
// CHECK-NEXT: nn.conv
// CHECK-NEXT: nn.tanh
// CHECK-NEXT: scf.yield
func.func private @counted(%x: !x, %w: !w) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  // expected-remark@+1 {{scf.for hands on NCHW8c}}
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %x) -> !x {
    %v = nn.transpose %w [1, 0, 2, 3] : (!w) -> !w
    %0 = nn.conv %h, %v : (!x, !w) -> !x
    %1 = nn.tanh %0 : (!x) -> !x
    scf.yield %1 : !x
  }
  return %y : !x
}

// CHECK-LABEL: @conditional
// CHECK-NOT: nn.layout_transform
// CHECK: scf.while {{.*}} -> (index, tensor<1x2x4x4x8xf32>)
// CHECK-NOT: nn.layout_transform
// CHECK: scf.if {{.*}} -> (tensor<1x2x4x4x8xf32>)
// CHECK-NOT: nn.layout_transform
// CHECK: return
func.func private @conditional(%x: !x) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %y:2 = scf.while (%i = %c0, %h = %x) : (index, !x) -> (index, !x) {
    %more = arith.cmpi slt, %i, %c2 : index
    scf.condition(%more) %i, %h : index, !x
  } do {
  ^bb0(%i: index, %h: !x):
    %first = arith.cmpi eq, %i, %c0 : index
    %0 = scf.if %first -> !x {
      %1 = nn.pool mean %h size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
      scf.yield %1 : !x
    } else {
      scf.yield %h : !x
    }
    %next = arith.addi %i, %c1 : index
    scf.yield %next, %0 : index, !x
  }
  return %y#1 : !x
}

// Its address is taken, so its type must stay.
// CHECK-LABEL: @escapes(%arg0: tensor<1x12x4x4xf32>) -> tensor<1x12x4x4xf32>
func.func private @escapes(%x: !x) -> !x {
  %0 = nn.pool max %x size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  return %0 : !x
}

// CHECK-LABEL: @main(%arg0: tensor<1x12x4x4xf32>
// CHECK: %[[FIRST:.*]] = call @counted
// CHECK-NEXT: %[[SECOND:.*]] = call @conditional(%[[FIRST]])
// CHECK-NEXT: call @counted(%[[SECOND]],
func.func @main(%x: !x, %w: !w) -> !x {
  %0 = call @counted(%x, %w) : (!x, !w) -> !x
  %1 = call @conditional(%0) : (!x) -> !x
  %2 = call @counted(%1, %w) : (!x, !w) -> !x
  %f = constant @escapes : (!x) -> !x
  %3 = call_indirect %f(%2) : (!x) -> !x
  return %3 : !x
}
