// A kernel gains or loses its group axis to suit the layout that it takes.
// RUN: relayout-opt %s --nn-alter-op-layout="layout=NCHW16c kernel-layout=GOIHW16g" %remarks=nn-alter-op-layout -o %t
// RUN: FileCheck %s < %t
// RUN: relayout-opt %t --nn-alter-op-layout="layout=NCHW16c kernel-layout=GOIHW16g" | diff %t -
// RUN: relayout-opt %t --nn-alter-op-layout="layout=NHWC kernel-layout=HWIO" \
// RUN:   | FileCheck %s --check-prefix=BACK
// RUN: %verify-each %s --passes='nn-alter-op-layout{layout=NCHW16c kernel-layout=GOIHW16g}'
// RUN: %verify-each %s --passes='nn-alter-op-layout{layout=NHWC kernel-layout=GOIHW4g},nn-alter-op-layout'

!x = tensor<1x32x8x8xf32>

// CHECK-LABEL: @depthwise
// CHECK: nn.reshape %arg1 to [32, 1, 1, 3, 3]
// CHECK: nn.conv {{.*}} tensor<2x1x1x3x3x16xf32> as <GOIHW16g>) ->
// BACK-LABEL: @depthwise
// BACK: nn.conv {{.*}} tensor<3x3x1x32xf32> as <HWIO>) ->
func.func @depthwise(%x: !x, %w: tensor<32x1x3x3xf32>) -> !x {
  %y = nn.conv %x, %w pads [1, 1, 1, 1] groups 32 : (!x, tensor<32x1x3x3xf32>) -> !x
  return %y : !x
}

// CHECK-LABEL: @constant_with_few_groups
// CHECK-NOT: nn.reshape
// CHECK: nn.conv {{.*}} tensor<1x2x2x1x16xf32> as <GOIW16g, pad G = 14>) ->
func.func @constant_with_few_groups(%x: tensor<1x4x5xf32>) -> tensor<1x4x5xf32> {
  %w = arith.constant dense<[[[1.0], [2.0]], [[3.0], [4.0]], [[5.0], [6.0]], [[7.0], [8.0]]]> : tensor<4x2x1xf32>
  %y = nn.conv %x, %w groups 2 : (tensor<1x4x5xf32>, tensor<4x2x1xf32>) -> tensor<1x4x5xf32>
  return %y : tensor<1x4x5xf32>
}

// CHECK-LABEL: @dense_then_grouped
// CHECK: nn.conv {{.*}} as <OIHW{{.*}}) ->
// CHECK: nn.conv {{.*}} as <GOIHW16g>) ->
func.func @dense_then_grouped(%x: !x, %w: tensor<32x32x1x1xf32>, %g: tensor<16x2x2x1x1xf32>) -> !x {
  // expected-remark@+1 {{drops the kernel layout GOIHW16g: the convolution has no groups}}
  %0 = nn.conv %x, %w : (!x, tensor<32x32x1x1xf32>) -> !x
  %1 = nn.conv %0, %g groups 16 : (!x, tensor<16x2x2x1x1xf32> as <GOIHW>) -> !x
  return %1 : !x
}
