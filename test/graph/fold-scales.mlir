// RUN: relayout-opt %s --nn-fold-scales %remarks=nn-fold-scales --nn-fold-constants \
// RUN:   | FileCheck %s --implicit-check-not=nn.mul --implicit-check-not=nn.add
// RUN: %verify-each %s --passes=nn-fold-scales,nn-fold-constants --target=interpreter

!x = tensor<1x2x5xf32>
!w = tensor<2x2x1xf32>
!c = tensor<2x1xf32>
!p = tensor<2xf32>

// CHECK-LABEL: @scale_after
// CHECK: %[[W:.*]] = arith.constant dense<{{\[\[}}[2.000000e+00], [4.000000e+00]], {{\[}}[-3.000000e+00], [-4.000000e+00]]]>
// CHECK: nn.conv %arg0, %[[W]]
func.func @scale_after(%x: !x) -> !x {
  %w = arith.constant dense<[[[1.0], [2.0]], [[3.0], [4.0]]]> : !w
  %s = arith.constant dense<[[2.0], [-1.0]]> : !c
  %0 = nn.conv %x, %w : (!x, !w) -> !x
  // expected-remark@+1 {{folded a scale into the outputs of}}
  %1 = nn.mul %s, %0 : (!c, !x) -> !x
  return %1 : !x
}

// CHECK-LABEL: @scale_before
// CHECK: %[[W:.*]] = arith.constant dense<{{\[\[}}[2.000000e+00], [-2.000000e+00]], {{\[}}[6.000000e+00], [-4.000000e+00]]]>
// CHECK: nn.conv %arg0, %[[W]] pads [1, 1]
func.func @scale_before(%x: !x) -> tensor<1x2x7xf32> {
  %w = arith.constant dense<[[[1.0], [2.0]], [[3.0], [4.0]]]> : !w
  %s = arith.constant dense<[[2.0], [-1.0]]> : !c
  // expected-remark@+1 {{folded a scale into the inputs of}}
  %0 = nn.mul %x, %s : (!x, !c) -> !x
  %1 = nn.conv %0, %w pads [1, 1] : (!x, !w) -> tensor<1x2x7xf32>
  return %1 : tensor<1x2x7xf32>
}

// CHECK-LABEL: @bias_and_batch_norm
// CHECK: %[[CONV:.*]] = nn.conv %arg0
// CHECK: %[[B:.*]] = arith.constant dense<{{\[+}}2.000000e+00], [-4.000000e+00]
// CHECK: %[[SUM:.*]] = nn.add %[[CONV]], %[[B]]
// CHECK-NEXT: return %[[SUM]]
func.func @bias_and_batch_norm(%x: !x) -> !x {
  %w = arith.constant dense<[[[1.0], [2.0]], [[3.0], [4.0]]]> : !w
  %b = arith.constant dense<[[2.0], [5.0]]> : !c
  %scale = arith.constant dense<[2.0, -6.0]> : !p
  %mean = arith.constant dense<[1.0, 2.0]> : !p
  %variance = arith.constant dense<[3.0, 8.0]> : !p
  %0 = nn.conv %x, %w : (!x, !w) -> !x
  %1 = nn.add %0, %b : (!x, !c) -> !x
  // expected-remark@+1 {{made batch norm a scale and a shift}}
  %2 = nn.batch_norm %1, %scale, %mean, %mean, %variance epsilon 1.0 : (!x, !p, !p, !p, !p) -> !x
  return %2 : !x
}

// CHECK-LABEL: @non_negative_scales_cross_relu_and_max_pooling
// CHECK-NEXT: nn.relu %arg0
// CHECK: nn.conv
// CHECK-NEXT: nn.pool max
// CHECK-NEXT: return
func.func @non_negative_scales_cross_relu_and_max_pooling(%x: !x) -> !x {
  %w = arith.constant dense<[[[1.0], [2.0]], [[-3.0], [4.0]]]> : !w
  %s = arith.constant dense<[[2.0], [0.5]]> : !c
  %t = arith.constant dense<[[0.0], [3.0]]> : !c
  %0 = nn.mul %x, %s : (!x, !c) -> !x
  %1 = nn.relu %0 : (!x) -> !x
  %2 = nn.conv %1, %w : (!x, !w) -> !x
  %3 = nn.pool max %2 size [3] pads [1, 1] : (!x) -> !x
  %4 = nn.mul %3, %t : (!x, !c) -> !x
  return %4 : !x
}

// CHECK-LABEL: @any_scale_crosses_mean_pooling
// CHECK: nn.pool mean
// CHECK-NEXT: return
func.func @any_scale_crosses_mean_pooling(%x: !x) -> !x {
  %w = arith.constant dense<[[[1.0], [2.0]], [[3.0], [4.0]]]> : !w
  %s = arith.constant dense<[[2.0], [-1.0]]> : !c
  %0 = nn.conv %x, %w : (!x, !w) -> !x
  %1 = nn.pool mean %0 size [3] pads [1, 1] : (!x) -> !x
  %2 = nn.mul %1, %s : (!x, !c) -> !x
  return %2 : !x
}

// CHECK-LABEL: @subtract_and_divide_before
// CHECK-NOT: nn.sub
// CHECK-NOT: nn.div
// CHECK: %[[CONV:.*]] = nn.conv %arg0
// CHECK: nn.add %[[CONV]]
func.func @subtract_and_divide_before(%x: !x) -> !x {
  %w = arith.constant dense<[[[1.0], [2.0]], [[3.0], [4.0]]]> : !w
  %c = arith.constant dense<[[2.0], [-4.0]]> : !c
  // expected-remark@+1 {{folded a shift into the bias of}}
  %0 = nn.sub %x, %c : (!x, !c) -> !x
  %1 = nn.div %0, %c : (!x, !c) -> !x
  %2 = nn.conv %1, %w : (!x, !w) -> !x
  return %2 : !x
}

// CHECK-LABEL: @neighbouring_shifts
// CHECK: %[[B:.*]] = arith.constant dense<{{\[}}[3.000000e+00], [-3.000000e+00]]>
// CHECK: nn.add %arg0, %[[B]]
func.func @neighbouring_shifts(%x: !x) -> !x {
  %a = arith.constant dense<[[2.0], [-4.0]]> : !c
  %b = arith.constant dense<1.0> : tensor<f32>
  %0 = nn.add %x, %a : (!x, !c) -> !x
  // expected-remark@+1 {{merged two factors}}
  %1 = nn.add %0, %b : (!x, tensor<f32>) -> !x
  return %1 : !x
}

// CHECK-LABEL: @around_a_depth_multiplier
// CHECK: nn.conv %arg0
// CHECK-NEXT: return
func.func @around_a_depth_multiplier(%x: !x) -> tensor<1x4x5xf32> {
  %w = arith.constant dense<[[[1.0]], [[2.0]], [[3.0]], [[4.0]]]> : tensor<4x1x1xf32>
  %s = arith.constant dense<[[2.0], [-1.0]]> : !c
  %t = arith.constant dense<[[5.0], [6.0], [7.0], [8.0]]> : tensor<4x1xf32>
  %0 = nn.mul %x, %s : (!x, !c) -> !x
  %1 = nn.conv %0, %w groups 2 : (!x, tensor<4x1x1xf32>) -> tensor<1x4x5xf32>
  %2 = nn.mul %1, %t : (tensor<1x4x5xf32>, tensor<4x1xf32>) -> tensor<1x4x5xf32>
  return %2 : tensor<1x4x5xf32>
}

// CHECK-LABEL: @around_a_grouped_transposed_convolution
// CHECK: nn.conv_transpose %arg0
// CHECK-NEXT: return
func.func @around_a_grouped_transposed_convolution(%x: !x) -> tensor<1x4x5xf32> {
  %w = arith.constant dense<[[[1.0], [2.0]], [[3.0], [4.0]]]> : !w
  %s = arith.constant dense<[[2.0], [-1.0]]> : !c
  %t = arith.constant dense<[[5.0], [6.0], [7.0], [8.0]]> : tensor<4x1xf32>
  %0 = nn.mul %x, %s : (!x, !c) -> !x
  %1 = nn.conv_transpose %0, %w groups 2 : (!x, !w) -> tensor<1x4x5xf32>
  %2 = nn.mul %1, %t : (tensor<1x4x5xf32>, tensor<4x1xf32>) -> tensor<1x4x5xf32>
  return %2 : tensor<1x4x5xf32>
}
