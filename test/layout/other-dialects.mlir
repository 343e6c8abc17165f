// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c %remarks=nn-alter-op-layout | FileCheck %s
// A second run changes nothing.
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c -o %t.forced
// RUN: relayout-opt %t.forced --nn-alter-op-layout=layout=NCHW8c | diff %t.forced -
// RUN: relayout-opt %s --nn-alter-op-layout -o %t.chosen
// RUN: relayout-opt %t.chosen --nn-alter-op-layout | diff %t.chosen -

!x = tensor<1x8x4x4xf32>

// CHECK-LABEL: @foreign_op
// CHECK: nn.pool {{.*}} as <NCHW8c>
// CHECK-NEXT: %[[PLAIN:.*]] = nn.layout_transform {{.*}} -> tensor<1x8x4x4xf32> as <NCHW>
// CHECK-NEXT: %[[EXP:.*]] = math.exp %[[PLAIN]]
// CHECK-NEXT: nn.layout_transform %[[EXP]]
// CHECK-NEXT: nn.pool {{.*}} as <NCHW8c>
func.func @foreign_op(%x: !x) -> !x {
  // expected-remark-re@+1 {{math.exp {{.*}} cannot read NCHW8c}}
  %0 = nn.pool max %x size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  %1 = math.exp %0 : !x
  %2 = nn.pool max %1 size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  return %2 : !x
}

// A captured value enters the loop blocked, and the carried one keeps its type.
// CHECK-LABEL: @loop
// CHECK: %[[OUTER:.*]] = nn.pool max {{.*}} as <NCHW8c>
// CHECK: scf.for {{.*}} iter_args(%[[CARRIED:.*]] = %arg0) -> (tensor<1x8x4x4xf32>)
// CHECK-NEXT: nn.layout_transform %[[CARRIED]]
// CHECK-NEXT: %[[INNER:.*]] = nn.pool mean
// CHECK-NEXT: nn.add %[[INNER]], %[[OUTER]]
// CHECK-NEXT: %[[PLAIN:.*]] = nn.layout_transform {{.*}} as <NCHW>
// CHECK-NEXT: scf.yield %[[PLAIN]]
func.func @loop(%x: !x, %from: index, %to: index, %step: index) -> !x {
  %0 = nn.pool max %x size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  %1 = scf.for %i = %from to %to step %step iter_args(%carried = %x) -> !x {
    %2 = nn.pool mean %carried size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
    %3 = nn.add %2, %0 : (!x, !x) -> !x
    scf.yield %3 : !x
  }
  return %1 : !x
}

// A transform that both branches use must dominate them.
// CHECK-LABEL: @branches
// CHECK-NEXT: %[[X:.*]] = nn.layout_transform %arg0
// CHECK: nn.pool max %[[X]]
// CHECK: nn.pool mean %[[X]]
func.func @branches(%x: !x, %condition: i1) -> !x {
  %0 = scf.if %condition -> !x {
    %1 = nn.pool max %x size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
    scf.yield %1 : !x
  } else {
    %1 = nn.pool mean %x size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
    scf.yield %1 : !x
  }
  return %0 : !x
}
