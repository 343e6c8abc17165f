// RUN: relayout-opt %s --nn-unfold-conv=always --convert-nn-to-linalg --mlir-print-local-scope %remarks=nn-unfold-conv \
// RUN:   | FileCheck %s
// RUN: %run-upstream %s 2 --nn-unfold-conv=always
// RUN: %verify-each %s --passes='nn-unfold-conv{always=true},nn-alter-op-layout{layout=NCHW4c kernel-layout=GOIHW4g}'
// The other built-in targets do not unfold, and remove the marks.
// RUN: relayout-opt %s --nn-unfold-conv=always --nn-unfold-conv=target=x86-avx2 | not grep nn.unfold

// CHECK-LABEL: @dense
// CHECK: tensor.pad
// CHECK: linalg.generic {{.*}} -> (d0, d1 * 2 + d3, d2 + d4 * 2, d5)>
// CHECK: linalg.generic {{.*}} tensor<24x18xf32>, tensor<18x5xf32>) outs({{.*}} : tensor<24x5xf32>)
func.func @dense(%x: tensor<2x3x6x6xf32>, %w: tensor<5x3x3x2xf32>) -> tensor<2x5x3x4xf32> {
  // expected-remark@+1 {{a matrix product costs}}
  %y = nn.conv %x, %w strides [2, 1] dilations [1, 2] pads [1, 0, 1, 0]
      : (tensor<2x3x6x6xf32>, tensor<5x3x3x2xf32>) -> tensor<2x5x3x4xf32>
  return %y : tensor<2x5x3x4xf32>
}

// CHECK-LABEL: @grouped
// CHECK: linalg.generic {{.*}} tensor<2x5x6xf32>, tensor<6x2x3xf32>) outs({{.*}} : tensor<2x5x3xf32>)
func.func @grouped(%x: tensor<1x4x7xf32>, %w: tensor<6x2x3xf32>) -> tensor<1x6x5xf32> {
  %y = nn.conv %x, %w groups 2 : (tensor<1x4x7xf32>, tensor<6x2x3xf32>) -> tensor<1x6x5xf32>
  return %y : tensor<1x6x5xf32>
}

// CHECK-LABEL: @pointwise
// CHECK-NOT: linalg.generic
// CHECK: linalg.generic {{.*}} tensor<24x3xf32>, tensor<3x5xf32>) outs({{.*}} : tensor<24x5xf32>)
func.func @pointwise(%x: tensor<1x3x2x3x4xf32>, %w: tensor<5x3x1x1x1xf32>) -> tensor<1x5x2x3x4xf32> {
  %y = nn.conv %x, %w : (tensor<1x3x2x3x4xf32>, tensor<5x3x1x1x1xf32>) -> tensor<1x5x2x3x4xf32>
  return %y : tensor<1x5x2x3x4xf32>
}

// CHECK-LABEL: @dynamic
// CHECK: linalg.conv_1d_ncw_fcw
func.func @dynamic(%x: tensor<?x3x7xf32>, %w: tensor<5x3x3xf32>) -> tensor<?x5x5xf32> {
  // FLAGS: --input-shape=input0=2x3x7
  // expected-remark@+1 {{its sizes are not static}}
  %y = nn.conv %x, %w : (tensor<?x3x7xf32>, tensor<5x3x3xf32>) -> tensor<?x5x5xf32>
  return %y : tensor<?x5x5xf32>
}
