// RUN: relayout-opt %s --split-input-file --verify-diagnostics --mlir-print-local-scope | FileCheck %s

!blocked = tensor<1x2x?x4xf32>

// CHECK-LABEL: @forms
// CHECK: nn.cumsum %arg0 axis 2 exclusive reverse : (tensor<1x2x?x4xf32> as <NCW4c>)
// CHECK: nn.arg_top_k %arg1 axis 1 count affine_map<()[s0, s1] -> (s1 floordiv 2)> smallest
// CHECK: nn.scatter mul %arg1, %arg2, %arg3 axis 0 {nn.checked}
func.func @forms(%x: !blocked, %y: tensor<6x?xi32>, %at: tensor<?x1xi64>, %new: tensor<?x3xi32>) {
  %0 = nn.cumsum %x axis 2 reverse exclusive : (!blocked as <NCW4c>) -> !blocked as <NCW4c>
  %1 = nn.arg_top_k %y axis 1 count affine_map<()[m, n] -> (n floordiv 2)> smallest
      : (tensor<6x?xi32>) -> tensor<6x?xi64>
  %2 = nn.scatter mul %y, %at, %new axis 0 {nn.checked}
      : (tensor<6x?xi32>, tensor<?x1xi64>, tensor<?x3xi32>) -> tensor<6x?xi32>
  return
}

// -----

func.func @blocked_axis(%x: tensor<1x2x5x4xf32>) {
  // expected-error @+1 {{cannot work in layouts}}
  %0 = nn.cumsum %x axis 1 : (tensor<1x2x5x4xf32> as <NCW4c>) -> tensor<1x2x5x4xf32> as <NCW4c>
  return
}

// -----

func.func @too_many(%x: tensor<4xf32>) {
  // expected-error @+1 {{cannot pick 5 of 4 elements}}
  %0 = nn.arg_top_k %x axis 0 count affine_map<()[n] -> (5)> : (tensor<4xf32>) -> tensor<5xi64>
  return
}

// -----

func.func @rank(%x: tensor<4x2xf32>, %at: tensor<3xi64>, %new: tensor<3x2xf32>) {
  // expected-error @+1 {{indices [3] and updates [3, 2] must have the rank of [4, 2]}}
  %0 = nn.scatter add %x, %at, %new axis 0 : (tensor<4x2xf32>, tensor<3xi64>, tensor<3x2xf32>) -> tensor<4x2xf32>
  return
}

// -----

func.func @one_index(%x: tensor<4xf32>, %at: tensor<1xi64>, %new: tensor<3xf32>) {
  // expected-error @+1 {{indices [1] do not match updates [3]}}
  %0 = nn.scatter add %x, %at, %new axis 0 : (tensor<4xf32>, tensor<1xi64>, tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @wide_updates(%x: tensor<4x2xf32>, %at: tensor<5x1xi64>, %new: tensor<5x3xf32>) {
  // expected-error @+1 {{updates [5, 3] are larger than [4, 2] along axis 1}}
  %0 = nn.scatter add %x, %at, %new axis 0 : (tensor<4x2xf32>, tensor<5x1xi64>, tensor<5x3xf32>) -> tensor<4x2xf32>
  return
}

// -----

func.func @other_type(%x: tensor<4xf32>, %at: tensor<3xi64>) {
  // expected-error @+1 {{mixes element types 'f32' and 'i64'}}
  %0 = nn.scatter add %x, %at, %at axis 0 : (tensor<4xf32>, tensor<3xi64>, tensor<3xi64>) -> tensor<4xf32>
  return
}
