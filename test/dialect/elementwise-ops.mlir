// RUN: relayout-opt %s | relayout-opt | FileCheck %s
// RUN: relayout-opt %s --mlir-print-op-generic | relayout-opt | FileCheck %s
// RUN: relayout-opt %s --emit-bytecode | relayout-opt | FileCheck %s

// CHECK-LABEL: func @unary(
func.func @unary(%x: tensor<4xf32>) {
  // CHECK: nn.neg %{{.*}} : {{.*}} -> tensor<4xf32>
  %0 = nn.neg %x : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: nn.abs %{{.*}} : {{.*}} -> tensor<4xf32>
  %1 = nn.abs %x : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: nn.floor %{{.*}} : {{.*}} -> tensor<4xf32>
  %2 = nn.floor %x : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: nn.ceil %{{.*}} : {{.*}} -> tensor<4xf32>
  %3 = nn.ceil %x : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: nn.exp %{{.*}} : {{.*}} -> tensor<4xf32>
  %4 = nn.exp %x : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: nn.log %{{.*}} : {{.*}} -> tensor<4xf32>
  %5 = nn.log %x : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: nn.sqrt %{{.*}} : {{.*}} -> tensor<4xf32>
  %6 = nn.sqrt %x : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: nn.erf %{{.*}} : {{.*}} -> tensor<4xf32>
  %7 = nn.erf %x : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: nn.sin %{{.*}} : {{.*}} -> tensor<4xf32>
  %8 = nn.sin %x : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: nn.cos %{{.*}} : {{.*}} -> tensor<4xf32>
  %9 = nn.cos %x : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: nn.tanh %{{.*}} : {{.*}} -> tensor<4xf32>
  %10 = nn.tanh %x : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: nn.sigmoid %{{.*}} : {{.*}} -> tensor<4xf32>
  %11 = nn.sigmoid %x : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: nn.softplus %{{.*}} : {{.*}} -> tensor<4xf32>
  %12 = nn.softplus %x : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: nn.relu %{{.*}} : {{.*}} -> tensor<4xf32>
  %13 = nn.relu %x : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// CHECK-LABEL: func @binary(
func.func @binary(%x: tensor<2x1xf32>, %y: tensor<4xf32>) {
  // CHECK: nn.add %{{.*}} : {{.*}} -> tensor<2x4xf32>
  %0 = nn.add %x, %y : (tensor<2x1xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  // CHECK: nn.sub %{{.*}} : {{.*}} -> tensor<2x4xf32>
  %1 = nn.sub %x, %y : (tensor<2x1xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  // CHECK: nn.mul %{{.*}} : {{.*}} -> tensor<2x4xf32>
  %2 = nn.mul %x, %y : (tensor<2x1xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  // CHECK: nn.div %{{.*}} : {{.*}} -> tensor<2x4xf32>
  %3 = nn.div %x, %y : (tensor<2x1xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  // CHECK: nn.pow %{{.*}} : {{.*}} -> tensor<2x4xf32>
  %4 = nn.pow %x, %y : (tensor<2x1xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  // CHECK: nn.min %{{.*}} : {{.*}} -> tensor<2x4xf32>
  %5 = nn.min %x, %y : (tensor<2x1xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  // CHECK: nn.max %{{.*}} : {{.*}} -> tensor<2x4xf32>
  %6 = nn.max %x, %y : (tensor<2x1xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  // CHECK: nn.prelu %{{.*}} : {{.*}} -> tensor<2x4xf32>
  %7 = nn.prelu %x, %y : (tensor<2x1xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return
}

// CHECK-LABEL: func @conditions(
func.func @conditions(
    %x: tensor<?x1xi64>, %y: tensor<4xi64>, %a: tensor<bf16>, %b: tensor<4xbf16>) {
  // CHECK: nn.compare le %{{.*}} : {{.*}} -> tensor<?x4xi1>
  %0 = nn.compare le %x, %y : (tensor<?x1xi64>, tensor<4xi64>) -> tensor<?x4xi1>
  // CHECK: nn.select %{{.*}} : {{.*}} -> tensor<?x4xbf16>
  %1 = nn.select %0, %a, %b : (tensor<?x4xi1>, tensor<bf16>, tensor<4xbf16>) -> tensor<?x4xbf16>
  // CHECK: nn.cast %{{.*}} to f64 : {{.*}} -> tensor<?x4xf64>
  %2 = nn.cast %0 to f64 : (tensor<?x4xi1>) -> tensor<?x4xf64>
  return
}

// CHECK-LABEL: func @broadcast(
func.func @broadcast(%x: tensor<2x1xf32>) {
  // CHECK: nn.broadcast %{{.*}} to [3, 1, 4] : {{.*}} -> tensor<3x2x4xf32>
  %0 = nn.broadcast %x to [3, 1, 4] : (tensor<2x1xf32>) -> tensor<3x2x4xf32>
  return
}

// CHECK-LABEL: func @plane_meets_one_block(
func.func @plane_meets_one_block(%x: tensor<1x1x32x32x8xf32>, %noise: tensor<1x1x32x32x1xf32>) {
  // CHECK: nn.add %{{.*}} :
  // CHECK-SAME: (tensor<1x1x32x32x8xf32> as <NCHW8c>, tensor<1x1x32x32x1xf32> as <NCHW1c>)
  // CHECK-SAME: -> tensor<1x1x32x32x8xf32> as <NCHW8c>
  %0 = nn.add %x, %noise
      : (tensor<1x1x32x32x8xf32> as <NCHW8c>, tensor<1x1x32x32x1xf32> as <NCHW1c>)
      -> tensor<1x1x32x32x8xf32> as <NCHW8c>
  return
}

// CHECK-LABEL: func @channels_and_scalars_meet_blocks(
func.func @channels_and_scalars_meet_blocks(
    %scale: tensor<1x2x1x1x4xf32>, %x: tensor<1x2x6x6x4xf32>, %scalar: tensor<f32>) {
  // CHECK: nn.mul %{{.*}} :
  // CHECK-SAME: (tensor<1x2x1x1x4xf32> as <NCHW4c>, tensor<1x2x6x6x4xf32> as <NCHW4c>)
  // CHECK-SAME: -> tensor<1x2x6x6x4xf32> as <NCHW4c>
  %0 = nn.mul %scale, %x
      : (tensor<1x2x1x1x4xf32> as <NCHW4c>, tensor<1x2x6x6x4xf32> as <NCHW4c>)
      -> tensor<1x2x6x6x4xf32> as <NCHW4c>
  // CHECK: nn.sub %{{.*}} :
  // CHECK-SAME: (tensor<1x2x6x6x4xf32> as <NCHW4c>, tensor<f32>)
  // CHECK-SAME: -> tensor<1x2x6x6x4xf32> as <NCHW4c>
  %1 = nn.sub %x, %scalar
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>, tensor<f32>) -> tensor<1x2x6x6x4xf32> as <NCHW4c>
  return
}
