// RUN: relayout-opt %s --convert-nn-to-linalg=keep=nn.conv,nn.softmax | FileCheck %s
// RUN: not relayout-opt %s --convert-nn-to-linalg=keep=nn.convolution 2>&1 | FileCheck %s --check-prefix=TYPO

// TYPO: cannot keep 'nn.convolution', which is no op
// CHECK: nn.conv
// CHECK-NOT: nn.relu
// CHECK: linalg.generic
// CHECK: nn.softmax
!x = tensor<1x4x6xf32>
func.func @main(%x: !x, %w: tensor<4x4x1xf32>) -> !x {
  %0 = nn.conv %x, %w : (!x, tensor<4x4x1xf32>) -> !x
  %1 = nn.relu %0 : (!x) -> !x
  %2 = nn.softmax %1 axis 1 : (!x) -> !x
  return %2 : !x
}
