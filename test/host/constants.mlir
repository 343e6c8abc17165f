// RUN: relayout-opt %s --nn-optimize=layout=NCHW8c %remarks=nn-fold-constants | FileCheck %s
// RUN: relayout-opt %s --nn-optimize --convert-nn-to-linalg --nn-raise | FileCheck %s --check-prefix=AGAIN

!t = tensor<1x16x6x6xf32>
!w = tensor<16x16x1x1xf32>

// Weights that cannot be read stay behind their transform.
// CHECK-LABEL: @elided
// CHECK:         %[[W:.*]] = arith.constant dense_resource<__elided__> : tensor<16x16x1x1xf32>
// CHECK:         nn.layout_transform %[[W]]
// CHECK:         nn.conv {{.*}} as <NCHW8c>
// AGAIN:         dense_resource<__elided__>
func.func @elided(%x: !t) -> !t {
  %w = arith.constant dense_resource<__elided__> : !w
  // expected-remark@+1 {{resource '__elided__' has no data}}
  %y = nn.conv %x, %w : (!t, !w) -> !t
  return %y : !t
}

// Sparse ones are folded like any.
// CHECK-LABEL: @pruned
// CHECK-NOT:     sparse
// CHECK:         %[[W:.*]] = arith.constant
// CHECK:         nn.conv %{{.*}}, %[[W]]
func.func @pruned(%x: !t) -> !t {
  %w = arith.constant sparse<[[0, 0, 0, 0], [9, 3, 0, 0]], [2.0, -1.0]> : !w
  %y = nn.conv %x, %w : (!t, !w) -> !t
  return %y : !t
}
