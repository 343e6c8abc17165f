// RUN: relayout-opt %s --convert-linalg-to-nn=everything | FileCheck %s --implicit-check-not=tensor.
// RUN: %run-upstream %s 2

!part = tensor<?x2x4xf32>
!whole = tensor<?x7x4xf32>

// CHECK-LABEL: @concat
// CHECK: nn.concat %arg1, %arg0, %{{.*}}, %arg1 axis 1
func.func @concat(%a: !part, %b: !part) -> !whole {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %a, %c0 : !part
  %base = tensor.pad %a low[0, 2, 0] high[0, 3, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    %one = arith.constant 1.0 : f32
    tensor.yield %one : f32
  } : !part to !whole
  %0 = tensor.insert_slice %b into %base[0, 5, 0] [%n, 2, 4] [1, 1, 1] : !part into !whole
  %1 = tensor.insert_slice %a into %0[0, 2, 0] [%n, 2, 4] [1, 1, 1] : !part into !whole
  %2 = tensor.insert_slice %b into %1[0, 0, 0] [%n, 2, 4] [1, 1, 1] : !part into !whole
  return %2 : !whole
}

// CHECK-LABEL: @overlapping
// CHECK-COUNT-2: nn.concat
func.func @overlapping(%a: tensor<3xf32>, %b: tensor<3xf32>, %base: tensor<6xf32>) -> tensor<6xf32> {
  %0 = tensor.insert_slice %a into %base[1] [3] [1] : tensor<3xf32> into tensor<6xf32>
  %1 = tensor.insert_slice %b into %0[2] [3] [1] : tensor<3xf32> into tensor<6xf32>
  return %1 : tensor<6xf32>
}

// CHECK-LABEL: @scattered
// CHECK: nn.select
func.func @scattered(%a: tensor<2x2xf32>, %base: tensor<3x5x4xf32>) -> tensor<3x5x4xf32> {
  %0 = tensor.insert_slice %a into %base[1, 1, 2] [1, 2, 2] [1, 3, 1] : tensor<2x2xf32> into tensor<3x5x4xf32>
  return %0 : tensor<3x5x4xf32>
}

// CHECK-LABEL: @inserted_zeros
// CHECK: nn.conv_transpose {{.*}} strides [2, 3] dilations [1, 2]
func.func @inserted_zeros(%x: tensor<1x3x3x2xf32>, %w: tensor<3x2x2x4xf32>, %init: tensor<1x6x8x4xf32>) -> tensor<1x6x8x4xf32> {
  %zeros = arith.constant dense<0.0> : tensor<1x8x10x2xf32>
  %spread = tensor.insert_slice %x into %zeros[0, 2, 0, 0] [1, 3, 3, 2] [1, 2, 3, 1] : tensor<1x3x3x2xf32> into tensor<1x8x10x2xf32>
  %y = linalg.conv_2d_nhwc_hwcf {dilations = dense<[1, 2]> : vector<2xi64>}
      ins(%spread, %w : tensor<1x8x10x2xf32>, tensor<3x2x2x4xf32>) outs(%init : tensor<1x6x8x4xf32>) -> tensor<1x6x8x4xf32>
  return %y : tensor<1x6x8x4xf32>
}
