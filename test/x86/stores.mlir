// Data that only moves is written by the kernel that computes it, or its neighbour.
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NHWC --nn-lower-to-x86 | FileCheck %s
// RUN: %verify-each %s --passes='nn-alter-op-layout{layout=NHWC}'
// RUN: %verify-each %s --passes='nn-alter-op-layout{layout=NCHW8c}'

!half = tensor<1x5x6x12xf32>
!x = tensor<1x12x5x6xf32>
!w = tensor<12x12x1x1xf32>

// The convolution copies the other half, and interleaves the two.
// CHECK: vector.interleave
// CHECK-LABEL: func.func @shuffled_concat(
// CHECK-COUNT-1: call @shuffled_concat_kernel
// CHECK-NOT: call @shuffled_concat_kernel
// CHECK: return
func.func @shuffled_concat(%kept: !half, %used: !half) -> tensor<1x5x6x24xf32> {
  %w = arith.constant dense<0.5> : !w
  %a = nn.transpose %kept [0, 3, 1, 2] : (!half) -> !x
  %b = nn.transpose %used [0, 3, 1, 2] : (!half) -> !x
  %0 = nn.conv %b, %w : (!x, !w) -> !x
  %1 = nn.concat %a, %0 axis 1 : (!x, !x) -> tensor<1x24x5x6xf32>
  %2 = nn.shuffle %1 axis 1 groups 2 : (tensor<1x24x5x6xf32>) -> tensor<1x24x5x6xf32>
  %3 = nn.transpose %2 [0, 2, 3, 1] : (tensor<1x24x5x6xf32>) -> tensor<1x5x6x24xf32>
  return %3 : tensor<1x5x6x24xf32>
}

// CHECK-LABEL: func.func @doubled(
// CHECK-COUNT-1: call @doubled_kernel
// CHECK-NOT: call @doubled_kernel
// CHECK: return
func.func @doubled(%x: !x) -> tensor<1x12x10x12xf32> {
  %0 = nn.tanh %x : (!x) -> !x
  %1 = nn.resize floor %0 axis 3 extent 12 origin 0.0 step 0.5 : (!x) -> tensor<1x12x5x12xf32>
  %2 = nn.resize floor %1 axis 2 extent 10 origin 0.0 step 0.5 : (tensor<1x12x5x12xf32>) -> tensor<1x12x10x12xf32>
  return %2 : tensor<1x12x10x12xf32>
}
