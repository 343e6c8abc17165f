// RUN: relayout-opt %s --allow-unregistered-dialect --nn-use-winograd=points=4 %remarks=nn-use-winograd | FileCheck %s
// RUN: relayout-opt %s --allow-unregistered-dialect --convert-linalg-to-nn | FileCheck %s --check-prefix=RAISE

!x = tensor<1x1x?xf32>
!w = tensor<1x1x3xf32>

// The size that a host's op gives is not guessed, though its types are alike.
// CHECK-LABEL: @no_rule
// CHECK-NOT: nn.winograd_input
func.func @no_rule(%x: !x) -> !x {
  %w = arith.constant dense<[[[1.0, -2.0, 3.0]]]> : !w
  %0 = "host.unique"(%x) : (!x) -> !x
  // expected-remark@+1 {{its spatial sizes do not follow from its function's}}
  %1 = nn.conv %0, %w pads [1, 1] : (!x, !w) -> !x
  return %1 : !x
}

// An op with a destination has the sizes of that.
// CHECK-LABEL: @destination
// CHECK: linalg.exp
// CHECK: nn.winograd_input
// CHECK: nn.dynamic_slice %{{.*}}, %arg0 axis 2
func.func @destination(%x: !x) -> !x {
  %w = arith.constant dense<[[[1.0, -2.0, 3.0]]]> : !w
  %0 = linalg.exp ins(%x : !x) outs(%x : !x) -> !x
  // expected-remark@+1 {{tiles of [2] cost}}
  %1 = nn.conv %0, %w pads [1, 1] : (!x, !w) -> !x
  return %1 : !x
}

// Raising drops a slice that it can show to take everything, here by the rules of two nn ops.
// RAISE-LABEL: @whole_slice
// RAISE-NOT: tensor.extract_slice
func.func @whole_slice(%x: !x, %w: !w) -> !x {
  %c2 = arith.constant 2 : index
  %own = "host.unique"(%x) : (!x) -> !x
  %n = tensor.dim %own, %c2 : !x
  %0 = nn.pad %own pads [0, 0, 1, 0, 0, 1] value 1.0 : (!x) -> !x
  // expected-remark@+1 {{its spatial sizes do not follow}}
  %1 = nn.conv %0, %w : (!x, !w) -> !x
  %2 = tensor.extract_slice %1[0, 0, 0] [1, 1, %n] [1, 1, 1] : !x to !x
  return %2 : !x
}

// RAISE-LABEL: @unproved_slice
// RAISE: tensor.extract_slice
func.func @unproved_slice(%x: !x, %w: !w) -> !x {
  %c2 = arith.constant 2 : index
  %own = "host.unique"(%x) : (!x) -> !x
  %n = tensor.dim %x, %c2 : !x
  // expected-remark@+1 {{its spatial sizes do not follow}}
  %0 = nn.conv %own, %w pads [1, 1] : (!x, !w) -> !x
  %1 = tensor.extract_slice %0[0, 0, 0] [1, 1, %n] [1, 1, 1] : !x to !x
  return %1 : !x
}
