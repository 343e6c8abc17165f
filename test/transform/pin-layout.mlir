// RUN: relayout-opt %s --split-input-file --verify-diagnostics --transform-interpreter --nn-alter-op-layout \
// RUN:   | FileCheck %s

!t = tensor<1x16x8x8xf32>
!w = tensor<16x16x3x3xf32>

// CHECK: nn.conv {{.*}}nn.pin = #nn.layout<NHWC>{{.*}} -> tensor<1x8x8x16xf32> as <NHWC>
// CHECK: nn.conv {{.*}} as <NCHW8c>
func.func @main(%x: !t, %w: !w) -> !t {
  %a = nn.conv %x, %w pads [1, 1, 1, 1] {my.first} : (!t, !w) -> !t
  %b = nn.conv %a, %w pads [1, 1, 1, 1] : (!t, !w) -> !t
  return %b : !t
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %first = transform.structured.match attributes {my.first} in %root : (!transform.any_op) -> !transform.any_op
    transform.nn.pin_layout %first to <NCHW4c> : !transform.any_op
    // The handle is still valid, and the last pin counts.
    transform.nn.pin_layout %first to <NHWC> : !transform.any_op
    transform.yield
  }
}

// -----

// A pin outlives the op that a pass decomposes.
// CHECK-LABEL: @decomposed
// CHECK:         nn.conv {{.*}} as <NCHW4c>
func.func @decomposed(%x: tensor<1x16x8x8xf32>, %w: tensor<16x16x2x2xf32>) -> tensor<1x16x16x16xf32> {
  %y = nn.conv_transpose %x, %w strides [2, 2]
      : (tensor<1x16x8x8xf32>, tensor<16x16x2x2xf32>) -> tensor<1x16x16x16xf32>
  return %y : tensor<1x16x16x16xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %all = transform.structured.match ops {["nn.conv_transpose"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.nn.pin_layout %all to <NCHW4c> : !transform.any_op
    %function = transform.get_parent_op %all : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %function {
      transform.apply_patterns.nn.decompose_conv_transpose
    } : !transform.any_op
    transform.yield
  }
}

// -----

// expected-note@+1 {{this op}}
func.func private @declared()

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %all = transform.structured.match ops {["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error@+1 {{cannot pin 'func.func', which has no layouts}}
    transform.nn.pin_layout %all to <NHWC> : !transform.any_op
    transform.yield
  }
}

// -----

func.func @list(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-note@+1 {{this op}}
  %y = nn.relu %x : (tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %all = transform.structured.match ops {["nn.relu"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error@+1 {{cannot pin 'nn.relu', as NHWC does not apply to its 1 axes}}
    transform.nn.pin_layout %all to <NHWC> : !transform.any_op
    transform.yield
  }
}
