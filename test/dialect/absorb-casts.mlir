// RUN: relayout-opt %s --canonicalize | FileCheck %s
// RUN: relayout-opt %s --nn-simplify | FileCheck %s

// The sizes reach the end of the chain.
// CHECK-LABEL: @hidden_sizes
// CHECK-NEXT:    nn.conv %arg0, %arg1 {my.tag} : (tensor<1x8x6x6xf32>, {{.*}} -> tensor<1x8x4x4xf32>
// CHECK-NEXT:    nn.relu {{.*}} -> tensor<1x8x4x4xf32>
// CHECK-NEXT:    tensor.cast {{.*}} to tensor<?x8x?x?xf32>
func.func @hidden_sizes(%x: tensor<1x8x6x6xf32>, %w: tensor<8x8x3x3xf32>) -> tensor<?x8x?x?xf32> {
  %c = tensor.cast %x : tensor<1x8x6x6xf32> to tensor<?x8x?x?xf32>
  %y = nn.conv %c, %w {my.tag} : (tensor<?x8x?x?xf32>, tensor<8x8x3x3xf32>) -> tensor<?x8x?x?xf32>
  %z = nn.relu %y : (tensor<?x8x?x?xf32>) -> tensor<?x8x?x?xf32>
  return %z : tensor<?x8x?x?xf32>
}

// CHECK-LABEL: @added_sizes
// CHECK-NEXT:    tensor.cast
// CHECK-NEXT:    nn.relu
func.func @added_sizes(%x: tensor<?xf32>) -> tensor<4xf32> {
  %c = tensor.cast %x : tensor<?xf32> to tensor<4xf32>
  %y = nn.relu %c : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// The window is larger than the image, which only a run may find out.
// CHECK-LABEL: @too_small
// CHECK-NEXT:    tensor.cast
// CHECK-NEXT:    nn.conv
func.func @too_small(%x: tensor<1x8x2xf32>, %w: tensor<8x8x3xf32>) -> tensor<1x8x?xf32> {
  %c = tensor.cast %x : tensor<1x8x2xf32> to tensor<1x8x?xf32>
  %y = nn.conv %c, %w : (tensor<1x8x?xf32>, tensor<8x8x3xf32>) -> tensor<1x8x?xf32>
  return %y : tensor<1x8x?xf32>
}

// CHECK-LABEL: @other_layout
// CHECK-NEXT:    nn.relu
// CHECK-NEXT:    tensor.cast
func.func @other_layout(%x: tensor<2x4x4xf32>) -> tensor<?x4x4xf32> {
  %a = nn.relu %x : (tensor<2x4x4xf32>) -> tensor<2x4x4xf32>
  %c = tensor.cast %a : tensor<2x4x4xf32> to tensor<?x4x4xf32>
  %y = nn.softmax %c axis 1 : (tensor<?x4x4xf32> as <NWC>) -> tensor<?x4x4xf32> as <NWC>
  return %y : tensor<?x4x4xf32>
}
