// RUN: relayout-opt %s --nn-lower-to-x86 | FileCheck %s
// RUN: %verify-each %s

// Four vectors go through each function together.
// CHECK: math.tanh {{.*}} : vector<32xf32>
// CHECK: math.exp {{.*}} : vector<32xf32>
// CHECK-LABEL: func.func @chain(
func.func @chain(%x: tensor<1027xf32>) -> tensor<1027xf32> {
  %0 = nn.tanh %x : (tensor<1027xf32>) -> tensor<1027xf32>
  %1 = nn.sigmoid %0 : (tensor<1027xf32>) -> tensor<1027xf32>
  return %1 : tensor<1027xf32>
}

// The exponentials of one tile fetch the rows of the next.
// CHECK: affine.prefetch
// CHECK: math.exp
// CHECK-LABEL: func.func @large_softmax(
func.func @large_softmax(%x: tensor<1024x512xf32>) -> tensor<1024x512xf32> {
  %0 = nn.softmax %x axis 1 : (tensor<1024x512xf32>) -> tensor<1024x512xf32>
  return %0 : tensor<1024x512xf32>
}
