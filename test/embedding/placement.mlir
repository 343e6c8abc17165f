// RUN: npu-opt %s --nn-optimize=target=npu -o %t
// RUN: FileCheck %s < %t
// RUN: npu-opt %t --convert-nn-to-linalg=keep=device | FileCheck %s --check-prefix=KEPT
// A target with no device leaves no places.
// RUN: npu-opt %t --nn-alter-op-layout | not grep nn.place
// RUN: npu-opt %t --emit-bytecode | npu-opt | diff %t -

!x = tensor<1x64x16x16xf32>
!w = tensor<64x64x3x3xf32>

// The device could run the relu, but that would not pay for two crossings.
// CHECK-LABEL: @crossing_has_a_price
// CHECK: nn.conv {{.*}}<device>
// CHECK: nn.sigmoid {{.*}}<host>
// CHECK: nn.relu {{.*}}<host>
// CHECK: nn.tanh {{.*}}<host>
// CHECK: nn.conv {{.*}}<device>
// CHECK: nn.relu {{.*}}<device>

// KEPT-LABEL: @crossing_has_a_price
// KEPT: nn.layout_transform {{.*}}<device>
// KEPT: nn.conv
// KEPT-NOT: = nn.
// KEPT: math.tanh
// KEPT-NOT: = nn.
// KEPT: nn.conv
// KEPT-NEXT: nn.relu
func.func @crossing_has_a_price(%x: !x) -> !x {
  %w = arith.constant dense<0.5> : !w
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %1 = nn.sigmoid %0 : (!x) -> !x
  %2 = nn.relu %1 : (!x) -> !x
  %3 = nn.tanh %2 : (!x) -> !x
  %4 = nn.conv %3, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %5 = nn.relu %4 : (!x) -> !x
  return %5 : !x
}

// CHECK-LABEL: @too_small_to_send
// CHECK-NOT: <device>
// CHECK: return
func.func @too_small_to_send(%x: tensor<1x4x2x2xf32>) -> tensor<1x4x2x2xf32> {
  %w = arith.constant dense<0.5> : tensor<4x4x1x1xf32>
  %0 = nn.conv %x, %w : (tensor<1x4x2x2xf32>, tensor<4x4x1x1xf32>) -> tensor<1x4x2x2xf32>
  return %0 : tensor<1x4x2x2xf32>
}

// A value with users in both places crosses once, and they read it where they are.
// CHECK-LABEL: @users_in_both_places
// CHECK: nn.conv {{.*}}<device>
// CHECK: nn.sigmoid {{.*}}<host>
// CHECK: nn.relu {{.*}}<host>
// CHECK: nn.tanh {{.*}}<host>
// CHECK: nn.conv {{.*}}<device>
func.func @users_in_both_places(%x: !x) -> (!x, !x, !x) {
  %w = arith.constant dense<0.5> : !w
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %1 = nn.sigmoid %0 : (!x) -> !x
  %2 = nn.relu %0 : (!x) -> !x
  %3 = nn.tanh %2 : (!x) -> !x
  %4 = nn.conv %0, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  return %1, %3, %4 : !x, !x, !x
}
