// RUN: relayout-opt %s | relayout-opt | FileCheck %s
// RUN: relayout-opt %s --mlir-print-op-generic | relayout-opt | FileCheck %s
// RUN: relayout-opt %s --emit-bytecode | relayout-opt | FileCheck %s

// CHECK-LABEL: func @layout_transform(
func.func @layout_transform(%x: tensor<?x24x8x8xf32>) {
  // CHECK: nn.layout_transform %{{.*}} :
  // CHECK-SAME: (tensor<?x24x8x8xf32> as <NCHW>)
  // CHECK-SAME: -> tensor<?x2x8x8x16xf32> as <NCHW16c, pad C = 8>
  %0 = nn.layout_transform %x
      : (tensor<?x24x8x8xf32> as <NCHW>) -> tensor<?x2x8x8x16xf32> as <NCHW16c, pad C = 8>
  // CHECK: nn.layout_transform %{{.*}} :
  // CHECK-SAME: (tensor<?x2x8x8x16xf32> as <NCHW16c, pad C = 8>)
  // CHECK-SAME: -> tensor<?x8x8x24xf32> as <NHWC>
  %1 = nn.layout_transform %0
      : (tensor<?x2x8x8x16xf32> as <NCHW16c, pad C = 8>) -> tensor<?x8x8x24xf32> as <NHWC>
  return
}

// CHECK-LABEL: func @reshape(
func.func @reshape(%x: tensor<1x8x6x6xf32>, %y: tensor<?x3x4xf32>, %z: tensor<1x1xf32>) {
  // CHECK: nn.reshape %{{.*}} to [2, -1] : {{.*}} -> tensor<2x144xf32>
  %0 = nn.reshape %x to [2, -1] : (tensor<1x8x6x6xf32>) -> tensor<2x144xf32>
  // CHECK: nn.reshape %{{.*}} to [0, -1] : {{.*}} -> tensor<?x12xf32>
  %1 = nn.reshape %y to [0, -1] : (tensor<?x3x4xf32>) -> tensor<?x12xf32>
  // CHECK: nn.reshape %{{.*}} to [-1, 6] : {{.*}} -> tensor<?x6xf32>
  %2 = nn.reshape %y to [-1, 6] : (tensor<?x3x4xf32>) -> tensor<?x6xf32>
  // CHECK: nn.reshape %{{.*}} to [] : {{.*}} -> tensor<f32>
  %3 = nn.reshape %z to [] : (tensor<1x1xf32>) -> tensor<f32>
  return
}

// CHECK-LABEL: func @transpose(
func.func @transpose(%x: tensor<1x8x6x6xf32>) {
  // CHECK: nn.transpose %{{.*}} [0, 2, 3, 1] : {{.*}} -> tensor<1x6x6x8xf32>
  %0 = nn.transpose %x [0, 2, 3, 1] : (tensor<1x8x6x6xf32>) -> tensor<1x6x6x8xf32>
  // CHECK: nn.transpose %{{.*}} [0, 3, 1, 2] :
  // CHECK-SAME: (tensor<1x6x6x8xf32> as <NCHW>)
  // CHECK-SAME: -> tensor<1x6x6x8xf32> as <NHWC>
  %1 = nn.transpose %0 [0, 3, 1, 2]
      : (tensor<1x6x6x8xf32> as <NCHW>) -> tensor<1x6x6x8xf32> as <NHWC>
  return
}

// CHECK-LABEL: func @shuffle(
func.func @shuffle(%x: tensor<1x8x6x6xf32>) {
  // CHECK: nn.shuffle %{{.*}} axis 1 groups 2 : {{.*}} -> tensor<1x8x6x6xf32>
  %0 = nn.shuffle %x axis 1 groups 2 : (tensor<1x8x6x6xf32>) -> tensor<1x8x6x6xf32>
  return
}

// CHECK-LABEL: func @concat(
func.func @concat(%x: tensor<1x8x6x6xf32>, %b: tensor<1x2x6x6x4xf32>, %c: tensor<1x1x6x6x4xf32>) {
  // CHECK: nn.concat %{{.*}} axis 2 : {{.*}} -> tensor<1x8x18x6xf32>
  %0 = nn.concat %x, %x, %x axis 2
      : (tensor<1x8x6x6xf32>, tensor<1x8x6x6xf32>, tensor<1x8x6x6xf32>) -> tensor<1x8x18x6xf32>
  // CHECK: nn.concat %{{.*}} axis 1 :
  // CHECK-SAME: (tensor<1x2x6x6x4xf32> as <NCHW4c>, tensor<1x1x6x6x4xf32> as <NCHW4c, pad C = 1>)
  // CHECK-SAME: -> tensor<1x3x6x6x4xf32> as <NCHW4c, pad C = 1>
  %1 = nn.concat %b, %c axis 1
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>, tensor<1x1x6x6x4xf32> as <NCHW4c, pad C = 1>)
      -> tensor<1x3x6x6x4xf32> as <NCHW4c, pad C = 1>
  return
}

// CHECK-LABEL: func @slice(
func.func @slice(%x: tensor<1x8x6x6xf32>, %b: tensor<1x2x6x6x4xf32>) {
  // CHECK: nn.slice %{{.*}} axis 1 start 1 extent 3 step 3 : {{.*}} -> tensor<1x3x6x6xf32>
  %0 = nn.slice %x axis 1 start 1 extent 3 step 3 : (tensor<1x8x6x6xf32>) -> tensor<1x3x6x6xf32>
  // CHECK: nn.slice %{{.*}} axis 1 start 4 extent 3 :
  // CHECK-SAME: (tensor<1x2x6x6x4xf32> as <NCHW4c>)
  // CHECK-SAME: -> tensor<1x1x6x6x4xf32> as <NCHW4c, pad C = 1>
  %1 = nn.slice %b axis 1 start 4 extent 3
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x1x6x6x4xf32> as <NCHW4c, pad C = 1>
  return
}

// CHECK-LABEL: func @pad(
func.func @pad(%x: tensor<1x8x6x6xf32>) {
  // CHECK: nn.pad %{{.*}} pads [0, 0, 1, 2, 0, 0, 3, 4] value 1.500000e+00 : {{.*}} -> tensor<1x8x10x12xf32>
  %0 = nn.pad %x pads [0, 0, 1, 2, 0, 0, 3, 4] value 1.5
      : (tensor<1x8x6x6xf32>) -> tensor<1x8x10x12xf32>
  return
}

// CHECK-LABEL: func @gather(
func.func @gather(%x: tensor<1x8x6x6xf32>, %indices: tensor<9xi64>) {
  // CHECK: nn.gather %{{.*}} axis 2 : {{.*}} -> tensor<1x8x9x6xf32>
  %0 = nn.gather %x, %indices axis 2 : (tensor<1x8x6x6xf32>, tensor<9xi64>) -> tensor<1x8x9x6xf32>
  return
}
