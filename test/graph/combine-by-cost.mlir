// RUN: relayout-opt %s --nn-combine-parallel-conv %remarks=nn-combine-parallel-conv | FileCheck %s
// RUN: %verify-each %s --passes=nn-combine-parallel-conv --target=interpreter

!x = tensor<1x64x8x8xf32>
!w = tensor<8x64x1x1xf32>
!y = tensor<1x8x8x8xf32>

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

// Wide ones gain little, and the concat would have to copy a slice.
// CHECK-LABEL: @wide
// CHECK-COUNT-3: nn.conv {{.*}} -> tensor<1x64x8x8xf32>
func.func @wide(%x: !x, %a: tensor<64x64x1x1xf32>, %b: tensor<64x64x1x1xf32>, %c: tensor<64x64x1x1xf32>)
    -> (tensor<1x128x8x8xf32>, !x, !x) {
  // expected-remark-re@+1 {{merging would cost {{[0-9]+}} against {{[0-9]+}} apart}}
  %0 = nn.conv %x, %a : (!x, tensor<64x64x1x1xf32>) -> !x
  %1 = nn.conv %x, %b : (!x, tensor<64x64x1x1xf32>) -> !x
  %2 = nn.conv %x, %c : (!x, tensor<64x64x1x1xf32>) -> !x
  %3 = nn.concat %0, %x axis 1 : (!x, !x) -> tensor<1x128x8x8xf32>
  return %3, %1, %2 : tensor<1x128x8x8xf32>, !x, !x
}
