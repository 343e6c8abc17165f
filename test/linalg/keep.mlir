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

// The transpose moves no data, but the two kept ops must not meet in different layouts.
// CHECK-LABEL: @renamed_axes
// CHECK:         nn.conv
// CHECK:         linalg.copy
// CHECK-NEXT:    nn.softmax
!y = tensor<1x6x4xf32>
func.func @renamed_axes(%x: !x, %w: tensor<4x4x1xf32>) -> !y {
  %0 = nn.conv %x, %w : (!x, tensor<4x4x1xf32>) -> !y as <NWC>
  %1 = nn.transpose %0 [0, 2, 1] : (!y as <NWC>) -> !y
  %2 = nn.softmax %1 axis 1 : (!y) -> !y
  return %2 : !y
}
