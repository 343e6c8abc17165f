// RUN: relayout-opt %s --convert-linalg-to-nn | FileCheck %s --implicit-check-not=linalg. --implicit-check-not=tensor.empty
// RUN: %run-upstream %s 2x0x9
// RUN: %run-upstream %s 2x0x9 --convert-linalg-to-nn

!x = tensor<?x3x?xf32>
!w = tensor<4x3x3xf32>
!y = tensor<?x4x?xf32>

// The result's size is the one that nn infers.
// CHECK-LABEL: @whole
// CHECK-NEXT: %[[Y:.*]] = nn.conv %arg0, %arg1 strides [2]
// CHECK-NEXT: return %[[Y]]
func.func @whole(%x: !x, %w: !w) -> !y {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : index
  %two = arith.constant 2 : i64
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %x, %c0 : !x
  %size = tensor.dim %x, %c2 : !x
  %wide = arith.index_cast %size : index to i64
  %less = arith.subi %wide, %c1 : i64
  %half = arith.floordivsi %less, %two : i64
  %positions = arith.index_cast %half : i64 to index
  %empty = tensor.empty(%n, %positions) : !y
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !y) -> !y
  %y = linalg.conv_1d_ncw_fcw {strides = dense<2> : vector<1xi64>} ins(%x, %w : !x, !w) outs(%zeros : !y) -> !y
  return %y : !y
}

// Nothing says that this result reaches the end of the image.
// CHECK-LABEL: @unproved
// CHECK: nn.conv
// CHECK: tensor.extract_slice
// CHECK: nn.add
func.func @unproved(%x: !x, %w: !w, %other: tensor<?x4xf32>) -> tensor<?x4x?xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %other, %c0 : tensor<?x4xf32>
  %one = arith.constant 1.0 : f32
  %init = tensor.splat %one[%n, %n] : !y
  %y = linalg.conv_1d_ncw_fcw ins(%x, %w : !x, !w) outs(%init : !y) -> !y
  return %y : !y
}

// CHECK-LABEL: @static_result
// CHECK: nn.conv
// CHECK: nn.add {{.*}}, %arg2
func.func @static_result(%x: !x, %w: !w, %init: tensor<2x4x5xf32>) -> tensor<2x4x5xf32> {
  %y = linalg.conv_1d_ncw_fcw ins(%x, %w : !x, !w) outs(%init : tensor<2x4x5xf32>) -> tensor<2x4x5xf32>
  return %y : tensor<2x4x5xf32>
}
