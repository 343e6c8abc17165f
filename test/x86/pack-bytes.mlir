// DEFINE: %{plan} = relayout-opt %s --nn-fold-constants --nn-alter-op-layout=layout=NCHW8c --convert-nn-to-linalg \
// DEFINE:   --nn-form-kernels --nn-fuse-kernels --nn-simplify-kernels --nn-plan-memory
// RUN: %{plan} --nn-pack-bytes %remarks=nn-pack-bytes | FileCheck %s
// RUN: %{plan} --nn-pack-bytes=target=x86-avx512-vnni | FileCheck %s --check-prefix=VNNI
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c | FileCheck %s --check-prefix=LAYOUT
// RUN: %verify-each %s --layout=NCHW8c

!x = tensor<1x16x9xi8>
!y = tensor<1x16x9xi32>

// VNNI-COUNT-5: kernel.dot vpdpbusd {{.*}} lanes 16
// LAYOUT: nn.conv {{.*}} as <OIW2i8o4i>

// CHECK-LABEL: func @small_weights
// CHECK: kernel.dot vpmaddubsw {{.*}} lanes 8
func.func @small_weights(%x: !x) -> !y {
  %row = arith.constant dense<[[[-64], [-64], [64], [64], [1], [2], [3], [4], [5], [6], [7], [8], [9], [0], [1], [2]]]> : tensor<1x16x1xsi8>
  %w = nn.broadcast %row to [16, 16, 3] : (tensor<1x16x1xsi8>) -> tensor<16x16x3xsi8>
  // expected-remark@+1 {{by vpmaddubsw, which its weights cannot saturate}}
  %y = nn.conv %x, %w pads [1, 1] : (!x, tensor<16x16x3xsi8>) -> !y
  return %y : !y
}

// CHECK-LABEL: func @large_weights
// CHECK: kernel.dot vpmaddwd
func.func @large_weights(%x: !x) -> !y {
  %row = arith.constant dense<[[[-64], [-64], [64], [65], [65], [64], [3], [4], [5], [6], [-7], [-122], [9], [0], [1], [2]]]> : tensor<1x16x1xsi8>
  %w = nn.broadcast %row to [16, 16, 3] : (tensor<1x16x1xsi8>) -> tensor<16x16x3xsi8>
  // expected-remark@+1 {{by vpmaddwd, as its weights might saturate vpmaddubsw}}
  %y = nn.conv %x, %w pads [1, 1] : (!x, tensor<16x16x3xsi8>) -> !y
  return %y : !y
}

// CHECK-LABEL: func @tiny_weights
// CHECK: kernel.dot vpmaddubsw_x2
// CHECK-NOT: kernel.dot
func.func @tiny_weights(%x: !x) -> !y {
  %w = arith.constant dense<32> : tensor<16x16x3xsi8>
  // expected-remark-re@+1 {{by vpmaddubsw_x2"}}
  %y = nn.conv %x, %w pads [1, 1] : (!x, tensor<16x16x3xsi8>) -> !y
  return %y : !y
}

// One step in 32 has a pair that saturates, and branches to the exact instruction.
// CHECK-LABEL: func @one_large_pair
// CHECK: %[[SLOW:.*]] = kernel.dot vpmaddwd
// CHECK: %[[FAST:.*]] = kernel.dot vpmaddubsw_x2
// CHECK: arith.select %{{.*}}, %[[FAST]], %[[SLOW]]
func.func @one_large_pair(%x: !x) -> !y {
  %w = arith.constant sparse<[[9, 4, 1], [9, 5, 1], [2, 0, 0]], [127, 127, -5]> : tensor<16x16x8xsi8>
  // expected-remark@+1 {{and by vpmaddwd in the 3.1% of the steps that might overflow 16 bits}}
  %y = nn.conv %x, %w pads [3, 4] : (!x, tensor<16x16x8xsi8>) -> !y
  return %y : !y
}

// CHECK-LABEL: func @unknown_weights
// CHECK: kernel.dot vpmaddwd
func.func @unknown_weights(%x: !x, %w: tensor<16x16x1xsi8>) -> !y {
  // expected-remark@+1 {{by vpmaddwd}}
  %y = nn.conv %x, %w : (!x, tensor<16x16x1xsi8>) -> !y
  return %y : !y
}

// CHECK-LABEL: func @groups_of_two
// CHECK-NOT: kernel.dot
func.func @groups_of_two(%x: !x, %w: tensor<16x2x1xsi8>) -> !y {
  // expected-remark@+1 {{no four terms of a sum are neighbours in memory}}
  %y = nn.conv %x, %w groups 8 : (!x, tensor<16x2x1xsi8>) -> !y
  return %y : !y
}

// One instruction is the whole stage, which then has no loop at all.
// CHECK-LABEL: func @one_word
// CHECK: kernel.dot
func.func @one_word(%x: tensor<1x4xi8>) -> tensor<1x1xi32> {
  %w = arith.constant dense<[[1], [-2], [3], [4]]> : tensor<4x1xsi8>
  // expected-remark@+1 {{by vpmaddubsw}}
  %y = nn.matmul %x, %w : (tensor<1x4xi8>, tensor<4x1xsi8>) -> tensor<1x1xi32>
  return %y : tensor<1x1xi32>
}
