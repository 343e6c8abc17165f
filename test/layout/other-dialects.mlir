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

// One op writes the value as NHWC and another reads it as NCHW, so it is bytes.
// CHECK-LABEL: @reinterpreted(%arg0: tensor<1x4x4x12xf32>)
func.func private @reinterpreted(%x: tensor<1x4x4x12xf32>) -> tensor<1x4x4x12xf32> {
  %0 = nn.pool max %x size [1, 3] pads [0, 1, 0, 1] : (tensor<1x4x4x12xf32>) -> tensor<1x4x4x12xf32>
  return %0 : tensor<1x4x4x12xf32>
}

func.func @caller(%x: tensor<1x12x4x4xf32>) -> tensor<1x4x4x12xf32> {
  %0 = nn.layout_transform %x : (tensor<1x12x4x4xf32>) -> tensor<1x4x4x12xf32> as <NHWC>
  %1 = call @reinterpreted(%0) : (tensor<1x4x4x12xf32>) -> tensor<1x4x4x12xf32>
  return %1 : tensor<1x4x4x12xf32>
}
