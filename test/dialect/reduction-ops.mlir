// RUN: relayout-opt %s | relayout-opt | FileCheck %s
// RUN: relayout-opt %s --mlir-print-op-generic | relayout-opt | FileCheck %s
// RUN: relayout-opt %s --emit-bytecode | relayout-opt | FileCheck %s

// CHECK-LABEL: func @matmul(
func.func @matmul(%x: tensor<5x1x2x3xf32>, %y: tensor<7x3x4xf32>) {
  // CHECK: nn.matmul %{{.*}} : {{.*}} -> tensor<5x7x2x4xf32>
  %0 = nn.matmul %x, %y : (tensor<5x1x2x3xf32>, tensor<7x3x4xf32>) -> tensor<5x7x2x4xf32>
  return
}

// CHECK-LABEL: func @matmul_blocked_columns(
func.func @matmul_blocked_columns(%x: tensor<2x3xf32>, %y: tensor<2x3x8xf32>) {
  // CHECK: nn.matmul %{{.*}} :
  // CHECK-SAME: (tensor<2x3xf32> as <NC>, tensor<2x3x8xf32> as <CN8c, pad C = 6>)
  // CHECK-SAME: -> tensor<2x2x8xf32> as <NC8c, pad C = 6>
  %0 = nn.matmul %x, %y
      : (tensor<2x3xf32> as <NC>, tensor<2x3x8xf32> as <CN8c, pad C = 6>)
      -> tensor<2x2x8xf32> as <NC8c, pad C = 6>
  return
}

// CHECK-LABEL: func @reduce(
func.func @reduce(%x: tensor<1x8x6x6xf32>, %b: tensor<1x2x6x6x4xf32>) {
  // CHECK: nn.reduce mean %{{.*}} axes [2, 3] : {{.*}} -> tensor<1x8x1x1xf32>
  %0 = nn.reduce mean %x axes [2, 3] : (tensor<1x8x6x6xf32>) -> tensor<1x8x1x1xf32>
  // CHECK: nn.reduce min %{{.*}} axes [1] :
  // CHECK-SAME: (tensor<1x2x6x6x4xf32> as <NCHW4c>)
  // CHECK-SAME: -> tensor<1x1x6x6x1xf32> as <NCHW1c>
  %1 = nn.reduce min %b axes [1]
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x1x6x6x1xf32> as <NCHW1c>
  return
}

// CHECK-LABEL: func @arg_max(
func.func @arg_max(%x: tensor<1x8x6x6xf32>) {
  // CHECK: nn.arg_max %{{.*}} axis 1 : {{.*}} -> tensor<1x1x6x6xi64>
  %0 = nn.arg_max %x axis 1 : (tensor<1x8x6x6xf32>) -> tensor<1x1x6x6xi64>
  // CHECK: nn.arg_max %{{.*}} axis 3 last : {{.*}} -> tensor<1x8x6x1xi64>
  %1 = nn.arg_max %x axis 3 last : (tensor<1x8x6x6xf32>) -> tensor<1x8x6x1xi64>
  return
}

// CHECK-LABEL: func @softmax(
func.func @softmax(%x: tensor<1x8x6x6xf32>, %b: tensor<1x2x6x6x4xf32>) {
  // CHECK: nn.softmax %{{.*}} axis 3 : {{.*}} -> tensor<1x8x6x6xf32>
  %0 = nn.softmax %x axis 3 : (tensor<1x8x6x6xf32>) -> tensor<1x8x6x6xf32>
  // CHECK: nn.softmax %{{.*}} axis 1 log :
  // CHECK-SAME: (tensor<1x2x6x6x4xf32> as <NCHW4c>)
  // CHECK-SAME: -> tensor<1x2x6x6x4xf32> as <NCHW4c>
  %1 = nn.softmax %b axis 1 log
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x2x6x6x4xf32> as <NCHW4c>
  return
}

// CHECK-LABEL: func @norms(
func.func @norms(%x: tensor<1x8x6x6xf32>, %p: tensor<8xf32>, %b: tensor<1x2x6x6x4xf32>) {
  // CHECK: nn.batch_norm %{{.*}} epsilon 1.000000e-03 : {{.*}} -> tensor<1x8x6x6xf32>
  %0 = nn.batch_norm %x, %p, %p, %p, %p epsilon 0.001
      : (tensor<1x8x6x6xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>)
      -> tensor<1x8x6x6xf32>
  // CHECK: nn.group_norm %{{.*}} groups 4 epsilon 1.000000e-03 :
  // CHECK-SAME: (tensor<1x2x6x6x4xf32> as <NCHW4c>)
  // CHECK-SAME: -> tensor<1x2x6x6x4xf32> as <NCHW4c>
  %1 = nn.group_norm %b groups 4 epsilon 0.001
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x2x6x6x4xf32> as <NCHW4c>
  return
}
