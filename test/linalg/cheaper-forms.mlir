// RUN: relayout-opt %s --convert-nn-to-linalg %remarks=convert-nn-to-linalg | FileCheck %s
// RUN: %verify-each %s --layout=NCHW8c

!x = tensor<1x12x5x7xf32>
!m = tensor<1x12x5x1xf32>

// The factor takes the inputs far into both tails.
// CHECK-LABEL: @mish
// CHECK-NOT: math.{{tanh|log1p}}
// CHECK: math.exp
// CHECK-NOT: math.
func.func @mish(%x: !x) -> !x {
  %factor = arith.constant dense<40.0> : tensor<f32>
  %0 = nn.mul %x, %factor : (!x, tensor<f32>) -> !x
  %1 = nn.softplus %0 : (!x) -> !x
  // expected-remark@+1 {{takes tanh of softplus by one exponential}}
  %2 = nn.tanh %1 : (!x) -> !x
  return %2 : !x
}

// CHECK-LABEL: @shared_softplus
// CHECK: math.log1p
// CHECK: math.tanh
func.func @shared_softplus(%x: !x) -> (!x, !x) {
  %0 = nn.softplus %x : (!x) -> !x
  %1 = nn.tanh %0 : (!x) -> !x
  return %0, %1 : !x, !x
}

// The variance subtracts the mean for itself.
// CHECK-LABEL: @variance
// CHECK-COUNT-2: arith.subf
func.func @variance(%x: !x) -> (!x, !m) {
  %mean = nn.reduce mean %x axes [3] : (!x) -> !m
  %0 = nn.sub %x, %mean : (!x, !m) -> !x
  %1 = nn.mul %0, %0 : (!x, !x) -> !x
  %2 = nn.reduce mean %1 axes [3] : (!x) -> !m
  return %0, %2 : !x, !m
}

// Only a softmax's maximum may pass over a NaN.
// CHECK-LABEL: @maxima
// CHECK: arith.maximumf {{.*}} {nn.skips_nan}
// CHECK: arith.maximumf %{{[^ ]*}}, %{{[^ ]*}} : f32
func.func @maxima(%x: !x) -> (!x, !m) {
  %0 = nn.softmax %x axis 3 : (!x) -> !x
  %1 = nn.reduce max %x axes [3] : (!x) -> !m
  return %0, %1 : !x, !m
}
