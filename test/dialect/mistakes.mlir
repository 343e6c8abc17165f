// RUN: relayout-opt %s --split-input-file --verify-diagnostics --nn-alter-op-layout

!x = tensor<1x8x4x4xf32>
// expected-warning@+1 {{attribute 'nn.name' is ignored: it must be a string}}
func.func @attributes(%x: !x {nn.name = 1}) -> !x {
  // expected-warning@+1 {{attribute 'nn.pin' is ignored: it must be a layout, such as #nn.layout<NHWC>}}
  %0 = nn.relu %x {nn.pin = "NHWC"} : (!x) -> !x
  // expected-warning@+1 {{the nn dialect has none of that name; did you mean 'nn.pin'?}}
  %1 = nn.relu %0 {nn.pinn = #nn.layout<NHWC>} : (!x) -> !x
  // expected-warning@+1 {{it belongs on an op that has layouts}}
  %2 = math.exp %1 {nn.pin = #nn.layout<NHWC>} : !x
  // expected-warning@+1 {{nn.pin is ignored, as 'nn.pool' cannot work in NCHW2h}}
  %3 = nn.pool max %2 size [1, 1] {nn.pin = #nn.layout<NCHW2h>} : (!x) -> !x
  return %3 : !x
}

// -----

func.func @clause(%x: tensor<1x8x4x4xf32>) {
  // expected-error@+1 {{has no clause 'stride'; did you mean 'strides'?}}
  %0 = nn.pool max %x size [2, 2] stride [2, 2] : (tensor<1x8x4x4xf32>) -> tensor<1x8x2x2xf32>
  return
}
