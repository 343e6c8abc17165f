// The pass changes none of these functions, and says why.
// RUN: relayout-opt %s --canonicalize -o %t.before
// RUN: relayout-opt %s --canonicalize --nn-fold-scales %remarks=nn-fold-scales --canonicalize -o %t.after
// RUN: diff %t.before %t.after
// RUN: %verify-each %s --passes=nn-fold-scales --target=interpreter

!x = tensor<1x2x2xf32>
!w = tensor<2x2x1xf32>
!c = tensor<2x1xf32>
!p = tensor<2xf32>

// The width equals the number of channels, but a list lies along the width.
func.func @varies_along_width(%x: !x) -> !x {
  %w = arith.constant dense<2.0> : !w
  %s = arith.constant dense<[2.0, 3.0]> : !p
  %0 = nn.conv %x, %w : (!x, !w) -> !x
  // expected-remark@+1 {{the factor varies along more than channels}}
  %1 = nn.mul %0, %s : (!x, !p) -> !x
  return %1 : !x
}

func.func @enlarges(%x: !x) -> !x {
  %w = arith.constant dense<2.0> : tensor<1x2x1xf32>
  %s = arith.constant dense<[[2.0], [3.0]]> : !c
  %0 = nn.conv %x, %w : (!x, tensor<1x2x1xf32>) -> tensor<1x1x2xf32>
  // expected-remark@+1 {{the factor enlarges its tensor}}
  %1 = nn.mul %0, %s : (tensor<1x1x2xf32>, !c) -> !x
  return %1 : !x
}

func.func @infinite(%x: !x) -> !x {
  %w = arith.constant dense<2.0> : !w
  %s = arith.constant dense<[[2.0], [0x7F800000]]> : !c
  %0 = nn.conv %x, %w : (!x, !w) -> !x
  // expected-remark@+1 {{the factor is not finite}}
  %1 = nn.mul %0, %s : (!x, !c) -> !x
  return %1 : !x
}

func.func @scale_is_an_argument(%x: !x, %s: !c) -> !x {
  %w = arith.constant dense<2.0> : !w
  %0 = nn.conv %x, %w : (!x, !w) -> !x
  %1 = nn.mul %0, %s : (!x, !c) -> !x
  return %1 : !x
}

func.func @weights_are_an_argument(%x: !x, %w: !w) -> !x {
  %s = arith.constant dense<[[2.0], [3.0]]> : !c
  %0 = nn.conv %x, %w : (!x, !w) -> !x
  // expected-remark@+1 {{the weights are not constant}}
  %1 = nn.mul %0, %s : (!x, !c) -> !x
  return %1 : !x
}

func.func @mean_is_an_argument(%x: !x, %mean: !p) -> !x {
  %p = arith.constant dense<[2.0, 3.0]> : !p
  // expected-remark@+1 {{its parameters are not constant}}
  %0 = nn.batch_norm %x, %p, %p, %mean, %p epsilon 0.1 : (!x, !p, !p, !p, !p) -> !x
  return %0 : !x
}

func.func @negative_after_relu(%x: !x) -> !x {
  %w = arith.constant dense<2.0> : !w
  %s = arith.constant dense<[[2.0], [-3.0]]> : !c
  %0 = nn.conv %x, %w : (!x, !w) -> !x
  %1 = nn.relu %0 : (!x) -> !x
  // expected-remark@+1 {{a negative scale cannot cross relu or max pooling}}
  %2 = nn.mul %1, %s : (!x, !c) -> !x
  return %2 : !x
}

func.func @negative_before_max_pooling(%x: !x) -> !x {
  %w = arith.constant dense<2.0> : !w
  %s = arith.constant dense<[[2.0], [-3.0]]> : !c
  // expected-remark@+1 {{a negative scale cannot cross relu or max pooling}}
  %0 = nn.mul %x, %s : (!x, !c) -> !x
  %1 = nn.pool max %0 size [2] pads [1, 0] : (!x) -> !x
  %2 = nn.conv %1, %w : (!x, !w) -> !x
  return %2 : !x
}

func.func @after_sigmoid(%x: !x) -> !x {
  %w = arith.constant dense<2.0> : !w
  %s = arith.constant dense<[[2.0], [3.0]]> : !c
  %0 = nn.conv %x, %w : (!x, !w) -> !x
  %1 = nn.sigmoid %0 : (!x) -> !x
  %2 = nn.mul %1, %s : (!x, !c) -> !x
  return %2 : !x
}

func.func @shift_before_padding(%x: !x) -> !x {
  %w = arith.constant dense<2.0> : tensor<2x2x3xf32>
  %b = arith.constant dense<[[2.0], [3.0]]> : !c
  // expected-remark@+1 {{a shift cannot enter a zero-padded convolution}}
  %0 = nn.add %x, %b : (!x, !c) -> !x
  %1 = nn.conv %0, %w pads [1, 1] : (!x, tensor<2x2x3xf32>) -> !x
  return %1 : !x
}

func.func @convolution_is_an_output(%x: !x) -> (!x, !x) {
  %w = arith.constant dense<2.0> : !w
  %s = arith.constant dense<[[2.0], [3.0]]> : !c
  %0 = nn.conv %x, %w : (!x, !w) -> !x
  %1 = nn.relu %0 : (!x) -> !x
  // expected-remark@+1 {{the scaled value has another user}}
  %2 = nn.mul %1, %s : (!x, !c) -> !x
  return %0, %2 : !x, !x
}

func.func @scaled_input_is_a_residual(%x: !x) -> !x {
  %w = arith.constant dense<2.0> : !w
  %s = arith.constant dense<[[2.0], [3.0]]> : !c
  // expected-remark@+1 {{the scaled value has another user}}
  %0 = nn.mul %x, %s : (!x, !c) -> !x
  %1 = nn.conv %0, %w : (!x, !w) -> !x
  %2 = nn.add %1, %0 : (!x, !x) -> !x
  return %2 : !x
}

func.func @shifted_input_is_an_output(%x: !x) -> (!x, !x) {
  %w = arith.constant dense<2.0> : !w
  %b = arith.constant dense<[[2.0], [3.0]]> : !c
  // expected-remark@+1 {{the shifted value has another user}}
  %0 = nn.add %x, %b : (!x, !c) -> !x
  %1 = nn.conv %0, %w : (!x, !w) -> !x
  return %0, %1 : !x, !x
}
