// RUN: relayout-opt %s --nn-combine-parallel-conv=policy=branches %remarks=nn-combine-parallel-conv \
// RUN:   | FileCheck %s --implicit-check-not=nn.conv --implicit-check-not=nn.matmul
// RUN: relayout-opt %s --nn-combine-parallel-conv=policy=branches --nn-alter-op-layout=layout=NCHW8c \
// RUN:   | FileCheck %s --check-prefix=BLOCKED
// RUN: relayout-opt %s --nn-combine-parallel-conv="policy=branches target=x86-avx512" \
// RUN:   | FileCheck %s --check-prefix=WIDE
// RUN: %verify-each %s --passes='nn-combine-parallel-conv{policy=branches}' --target=interpreter
// RUN: %verify-each %s --passes='nn-combine-parallel-conv{policy=always}' --target=interpreter

!x = tensor<1x8x4x4xf32>
!y = tensor<1x5x4x4xf32>
!w = tensor<8x8x1x1xf32>
!v = tensor<5x8x1x1xf32>
!k = tensor<8x8x3x3xf32>
!b = tensor<8x1x1xf32>

// The three 1x1 convolutions merge with their biases and activations.
// CHECK-LABEL: @inception
// CHECK: %[[W:.*]] = nn.concat %arg1, %arg2, %arg3 axis 0
// CHECK: %[[CONV:.*]] = nn.conv %arg0, %[[W]] {{.*}} -> tensor<1x24x4x4xf32>
// CHECK: %[[SUM:.*]] = nn.add %[[CONV]]
// CHECK: %[[RELU:.*]] = nn.relu %[[SUM]]
// CHECK: %[[A:.*]] = nn.slice %[[RELU]] axis 1 start 0 extent 8
// CHECK: %[[B:.*]] = nn.slice %[[RELU]] axis 1 start 8 extent 8
// CHECK: %[[C:.*]] = nn.slice %[[RELU]] axis 1 start 16 extent 8
// CHECK: %[[D:.*]] = nn.conv %[[B]], %arg4
// CHECK: %[[E:.*]] = nn.conv %[[C]], %arg4
// CHECK: nn.concat %[[A]], %[[D]], %[[E]] axis 1
func.func @inception(%x: !x, %a: !w, %b: !w, %c: !w, %k: !k, %p: !b, %q: !b) -> tensor<1x24x4x4xf32> {
  // expected-remark@+1 {{merged 3 branches into 24 channels}}
  %0 = nn.conv %x, %a : (!x, !w) -> !x
  %1 = nn.add %0, %p : (!x, !b) -> !x
  %2 = nn.relu %1 : (!x) -> !x
  %3 = nn.conv %x, %b : (!x, !w) -> !x
  %4 = nn.add %q, %3 : (!b, !x) -> !x
  %5 = nn.relu %4 : (!x) -> !x
  %6 = nn.conv %5, %k pads [1, 1, 1, 1] : (!x, !k) -> !x
  %7 = nn.conv %x, %c : (!x, !w) -> !x
  %8 = nn.relu %7 : (!x) -> !x
  %9 = nn.conv %8, %k pads [1, 1, 1, 1] : (!x, !k) -> !x
  %r = nn.concat %2, %6, %9 axis 1 : (!x, !x, !x) -> tensor<1x24x4x4xf32>
  return %r : tensor<1x24x4x4xf32>
}

// The merged convolution is the concat, with no gap between its parts.
// CHECK-LABEL: @concat_order
// CHECK-NEXT: %[[W:.*]] = nn.concat %arg3, %arg1, %arg2 axis 0
// CHECK-NEXT: %[[CONV:.*]] = nn.conv %arg0, %[[W]]
// CHECK-NEXT: return %[[CONV]]
func.func @concat_order(%x: !x, %a: !v, %b: !v, %c: !v) -> tensor<1x15x4x4xf32> {
  %0 = nn.conv %x, %a : (!x, !v) -> !y
  %1 = nn.conv %x, %b : (!x, !v) -> !y
  %2 = nn.conv %x, %c : (!x, !v) -> !y
  %3 = nn.concat %2, %0, %1 axis 1 : (!y, !y, !y) -> tensor<1x15x4x4xf32>
  return %3 : tensor<1x15x4x4xf32>
}

// CHECK-LABEL: @slices_start_on_blocks
// CHECK: nn.conv {{.*}} -> tensor<1x21x4x4xf32>
// BLOCKED-LABEL: @slices_start_on_blocks
// BLOCKED: %[[CONV:.*]] = nn.conv
// BLOCKED: nn.slice %[[CONV]] axis 1 start 0 extent 5 {{.*}} as <NCHW8c, pad C = 3>{{$}}
// BLOCKED: nn.slice %[[CONV]] axis 1 start 8 extent 5 {{.*}} as <NCHW8c, pad C = 3>{{$}}
// BLOCKED: nn.slice %[[CONV]] axis 1 start 16 extent 5 {{.*}} as <NCHW8c, pad C = 3>{{$}}
// WIDE-LABEL: @slices_start_on_blocks
// WIDE: nn.conv {{.*}} -> tensor<1x37x4x4xf32>
func.func @slices_start_on_blocks(%x: !x, %a: !v, %b: !v, %c: !v) -> !y {
  %0 = nn.conv %x, %a : (!x, !v) -> !y
  %1 = nn.conv %x, %b : (!x, !v) -> !y
  %2 = nn.conv %x, %c : (!x, !v) -> !y
  %3 = nn.mul %0, %1 : (!y, !y) -> !y
  %4 = nn.sub %3, %2 : (!y, !y) -> !y
  %5 = nn.pool max %4 size [3, 3] pads [1, 1, 1, 1] : (!y) -> !y
  return %5 : !y
}

// CHECK-LABEL: @different_followers
// CHECK: nn.conv
// CHECK-COUNT-3: nn.slice
// CHECK-NEXT: nn.relu
// CHECK-NEXT: nn.relu
// CHECK-NEXT: nn.tanh
func.func @different_followers(%x: !x, %a: !w, %b: !w, %c: !w) -> (!x, !x, !x) {
  %0 = nn.conv %x, %a : (!x, !w) -> !x
  %1 = nn.conv %x, %b : (!x, !w) -> !x
  %2 = nn.conv %x, %c : (!x, !w) -> !x
  %3 = nn.relu %0 : (!x) -> !x
  %4 = nn.relu %1 : (!x) -> !x
  %5 = nn.tanh %2 : (!x) -> !x
  return %3, %4, %5 : !x, !x, !x
}

// CHECK-LABEL: @different_windows
// CHECK-COUNT-3: nn.conv
func.func @different_windows(%x: !x, %a: !k, %b: !k, %c: !k) -> (!x, !x, !x) {
  %0 = nn.conv %x, %a pads [1, 1, 1, 1] : (!x, !k) -> !x
  %1 = nn.conv %x, %b pads [2, 2, 0, 0] : (!x, !k) -> !x
  %2 = nn.conv %x, %c dilations [2, 2] pads [2, 2, 2, 2] : (!x, !k) -> !x
  return %0, %1, %2 : !x, !x, !x
}

// CHECK-LABEL: @dependent_branch
// CHECK-COUNT-3: nn.conv
func.func @dependent_branch(%x: !x, %a: !w, %b: !w) -> (!x, tensor<16x8x1x1xf32>, tensor<1x16x4x4xf32>) {
  %0 = nn.conv %x, %a : (!x, !w) -> !x
  %1 = nn.conv %x, %b : (!x, !w) -> !x
  %w = nn.reshape %0 to [16, 8, 1, 1] : (!x) -> tensor<16x8x1x1xf32>
  // expected-remark@+1 {{its weights may depend on another branch}}
  %2 = nn.conv %x, %w : (!x, tensor<16x8x1x1xf32>) -> tensor<1x16x4x4xf32>
  return %1, %w, %2 : !x, tensor<16x8x1x1xf32>, tensor<1x16x4x4xf32>
}

!g = tensor<8x4x1x1xf32>

// CHECK-LABEL: @grouped
// CHECK-COUNT-3: nn.conv
func.func @grouped(%x: !x, %a: !g, %b: !g, %c: !g) -> (!x, !x, !x) {
  // expected-remark@+1 {{grouped branches stay apart}}
  %0 = nn.conv %x, %a groups 2 : (!x, !g) -> !x
  %1 = nn.conv %x, %b groups 2 : (!x, !g) -> !x
  %2 = nn.conv %x, %c groups 2 : (!x, !g) -> !x
  return %0, %1, %2 : !x, !x, !x
}

!m = tensor<4x3xf32>
!o = tensor<1x8x4x3xf32>

// CHECK-LABEL: @matrix_products
// CHECK: %[[W:.*]] = nn.concat %arg1, %arg2, %arg3 axis 1
// CHECK: %[[P:.*]] = nn.matmul %arg0, %[[W]]
// CHECK: nn.slice %[[P]] axis 3 start 0 extent 3
// CHECK: nn.slice %[[P]] axis 3 start 3 extent 3
// CHECK: nn.slice %[[P]] axis 3 start 6 extent 3
func.func @matrix_products(%x: !x, %q: !m, %k: !m, %v: !m) -> (!o, !o, !o) {
  %0 = nn.matmul %x, %q : (!x, !m) -> !o
  %1 = nn.matmul %x, %k : (!x, !m) -> !o
  %2 = nn.matmul %x, %v : (!x, !m) -> !o
  return %0, %1, %2 : !o, !o, !o
}
