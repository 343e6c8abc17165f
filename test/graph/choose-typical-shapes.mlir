// RUN: relayout-opt %s --nn-choose-typical-shapes %remarks=nn-choose-typical-shapes | FileCheck %s

// 512 samples would be one frame. These are 102.
// CHECK-LABEL: @audio
// CHECK-SAME: nn.typical = array<i64: 1, 1, 32768>
// expected-remark @+1 {{input 0 is typically [1, 1, 32768], so that most weights have enough rows}}
func.func @audio(%x: tensor<?x1x?xf32>) -> tensor<?x8x?xf32> {
  %w = arith.constant dense<0.5> : tensor<8x1x400xf32>
  %0 = nn.conv %x, %w strides [320] : (tensor<?x1x?xf32>, tensor<8x1x400xf32>) -> tensor<?x8x?xf32>
  return %0 : tensor<?x8x?xf32>
}

// CHECK-LABEL: @given
// CHECK-SAME: nn.typical = array<i64: 1, 1, 800>
func.func @given(%x: tensor<?x1x?xf32> {nn.typical = array<i64: 1, 1, 800>}) -> tensor<?x8x?xf32> {
  %w = arith.constant dense<0.5> : tensor<8x1x400xf32>
  %0 = nn.conv %x, %w strides [320] : (tensor<?x1x?xf32>, tensor<8x1x400xf32>) -> tensor<?x8x?xf32>
  return %0 : tensor<?x8x?xf32>
}

// No length gives more rows to a layer after a mean over all of it.
// CHECK-LABEL: @pooled
// CHECK-NOT: nn.typical
func.func @pooled(%x: tensor<?x8x?xf32>) -> tensor<?x64x1xf32> {
  %w = arith.constant dense<0.5> : tensor<64x8x1xf32>
  %0 = nn.reduce mean %x axes [2] : (tensor<?x8x?xf32>) -> tensor<?x8x1xf32>
  %1 = nn.conv %0, %w : (tensor<?x8x1xf32>, tensor<64x8x1xf32>) -> tensor<?x64x1xf32>
  return %1 : tensor<?x64x1xf32>
}

// CHECK-LABEL: @decoder
// CHECK-SAME: %arg0: tensor<1x?x8xf32> {nn.typical = array<i64: 1, 2, 8>}, %arg1: tensor<1x?x8xf32>)
// expected-remark @+1 {{input 0 is typically [1, 2, 8], as it is appended to a cache}}
func.func @decoder(%x: tensor<1x?x8xf32>, %past: tensor<1x?x8xf32>) -> tensor<1x?x8xf32> {
  %w = arith.constant dense<0.5> : tensor<8x8xf32>
  %0 = nn.matmul %x, %w : (tensor<1x?x8xf32>, tensor<8x8xf32>) -> tensor<1x?x8xf32>
  %1 = nn.concat %past, %0 axis 1 : (tensor<1x?x8xf32>, tensor<1x?x8xf32>) -> tensor<1x?x8xf32>
  return %1 : tensor<1x?x8xf32>
}
