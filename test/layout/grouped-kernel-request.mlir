// A kernel layout with a group axis applies only to kernels that have one.
// RUN: relayout-opt %s --nn-alter-op-layout="layout=NCHW4c kernel-layout=GOIHW4g" | FileCheck %s
// RUN: relayout verify %s --passes='nn-alter-op-layout{layout=NCHW4c kernel-layout=GOIHW4g}'

!x = tensor<1x4x3x3xf32>

// CHECK: nn.conv {{.*}} as <OIHW{{.*}}) ->
// CHECK: nn.conv {{.*}} as <GOIHW4g>) ->
func.func @main(%x: !x, %w: tensor<4x4x1x1xf32>, %g: tensor<4x1x1x1x1xf32>) -> !x {
  %0 = nn.conv %x, %w : (!x, tensor<4x4x1x1xf32>) -> !x
  %1 = nn.conv %0, %g groups 4 : (!x, tensor<4x1x1x1x1xf32> as <GOIHW>) -> !x
  return %1 : !x
}
