// RUN: relayout-opt %s --nn-combine-parallel-conv %remarks=nn-combine-parallel-conv | FileCheck %s
// RUN: %verify-each %s --passes=nn-combine-parallel-conv --target=interpreter

!x = tensor<1x64x8x8xf32>
!w = tensor<8x64x1x1xf32>
!y = tensor<1x8x8x8xf32>
!image = tensor<1x64x64x64xf32>
!plane = tensor<1x1x62x62xf32>
!planes = tensor<1x4x62x62xf32>

// Branches of one vector each gain from sharing the loads of their input.
// CHECK-LABEL: @narrow
// CHECK: nn.conv {{.*}} -> tensor<1x24x8x8xf32>
// CHECK-NOT: nn.conv
func.func @narrow(%x: !x, %a: !w, %b: !w, %c: !w) -> (!y, !y, !y) {
  // expected-remark-re@+1 {{merged 3 branches into 24 channels, which costs {{[0-9]+}} against {{[0-9]+}} apart}}
  %0 = nn.conv %x, %a : (!x, !w) -> !y
  %1 = nn.conv %x, %b : (!x, !w) -> !y
  %2 = nn.conv %x, %c : (!x, !w) -> !y
  return %0, %1, %2 : !y, !y, !y
}

// Gaps would give each single channel a whole block, so there are none.
// CHECK-LABEL: @no_gaps
// CHECK: nn.conv {{.*}} -> tensor<1x3x62x62xf32>
// CHECK-NOT: nn.conv
func.func @no_gaps(%x: !image, %a: tensor<1x64x3x3xf32>, %b: tensor<1x64x3x3xf32>, %c: tensor<1x64x3x3xf32>)
    -> (!plane, !plane, !plane) {
  // expected-remark@+1 {{merged 3 branches into 3 channels}}
  %0 = nn.conv %x, %a : (!image, tensor<1x64x3x3xf32>) -> !plane
  %1 = nn.conv %x, %b : (!image, tensor<1x64x3x3xf32>) -> !plane
  %2 = nn.conv %x, %c : (!image, tensor<1x64x3x3xf32>) -> !plane
  return %0, %1, %2 : !plane, !plane, !plane
}

// Four channels already fill a register tile, so a wider op shares no more loads.
// CHECK-LABEL: @no_gain
// CHECK-COUNT-3: nn.conv {{.*}} -> tensor<1x4x
func.func @no_gain(%x: !image, %a: tensor<4x64x3x3xf32>, %b: tensor<4x64x3x3xf32>, %c: tensor<4x64x3x3xf32>)
    -> (!planes, !planes, !planes) {
  // expected-remark-re@+1 {{merging would cost {{[0-9]+}} against {{[0-9]+}} apart}}
  %0 = nn.conv %x, %a : (!image, tensor<4x64x3x3xf32>) -> !planes
  %1 = nn.conv %x, %b : (!image, tensor<4x64x3x3xf32>) -> !planes
  %2 = nn.conv %x, %c : (!image, tensor<4x64x3x3xf32>) -> !planes
  return %0, %1, %2 : !planes, !planes, !planes
}
