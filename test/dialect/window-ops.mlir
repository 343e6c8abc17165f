// RUN: relayout-opt %s | relayout-opt | FileCheck %s
// RUN: relayout-opt %s --mlir-print-op-generic | relayout-opt | FileCheck %s
// RUN: relayout-opt %s --emit-bytecode | relayout-opt | FileCheck %s

// CHECK-LABEL: func @conv(
func.func @conv(%x: tensor<1x8x6x6xf32>, %w: tensor<4x8x3x3xf32>) {
  // CHECK: nn.conv %{{.*}} : {{.*}} -> tensor<1x4x4x4xf32>
  %0 = nn.conv %x, %w : (tensor<1x8x6x6xf32>, tensor<4x8x3x3xf32>) -> tensor<1x4x4x4xf32>
  // CHECK: nn.conv %{{.*}} strides [2, 1] dilations [1, 2] pads [1, 0, 2, 0] : {{.*}} -> tensor<1x4x4x2xf32>
  %1 = nn.conv %x, %w pads [1, 0, 2, 0] dilations [1, 2] strides [2, 1]
      : (tensor<1x8x6x6xf32>, tensor<4x8x3x3xf32>) -> tensor<1x4x4x2xf32>
  // CHECK: nn.conv %{{.*}} pads [-1, 0, 0, -2] kind dense : {{.*}} -> tensor<1x4x3x2xf32>
  %2 = nn.conv %x, %w pads [-1, 0, 0, -2] kind dense
      : (tensor<1x8x6x6xf32>, tensor<4x8x3x3xf32>) -> tensor<1x4x3x2xf32>
  return
}

// CHECK-LABEL: func @conv_kinds(
func.func @conv_kinds(%x: tensor<1x8x6x6xf32>, %w: tensor<6x4x1x1xf32>, %d: tensor<16x1x3x3xf32>) {
  // CHECK: nn.conv %{{.*}} groups 2 kind grouped : {{.*}} -> tensor<1x6x6x6xf32>
  %0 = nn.conv %x, %w groups 2 kind grouped
      : (tensor<1x8x6x6xf32>, tensor<6x4x1x1xf32>) -> tensor<1x6x6x6xf32>
  // CHECK: nn.conv %{{.*}} groups 8 kind depthwise : {{.*}} -> tensor<1x16x4x4xf32>
  %1 = nn.conv %x, %d groups 8 kind depthwise
      : (tensor<1x8x6x6xf32>, tensor<16x1x3x3xf32>) -> tensor<1x16x4x4xf32>
  return
}

// CHECK-LABEL: func @conv_1d_dynamic(
func.func @conv_1d_dynamic(%x: tensor<?x8x?xf16>, %w: tensor<4x8x3xf16>) {
  // CHECK: nn.conv %{{.*}} strides [2] : {{.*}} -> tensor<?x4x?xf16>
  %0 = nn.conv %x, %w strides [2] : (tensor<?x8x?xf16>, tensor<4x8x3xf16>) -> tensor<?x4x?xf16>
  return
}

// CHECK-LABEL: func @conv_3d(
func.func @conv_3d(%x: tensor<1x4x5x6x2xf32>, %w: tensor<1x2x3x2x7xf32>) {
  // CHECK: nn.conv %{{.*}} :
  // CHECK-SAME: (tensor<1x4x5x6x2xf32> as <NDHWC>, tensor<1x2x3x2x7xf32> as <DHWIO>)
  // CHECK-SAME: -> tensor<1x4x4x4x7xf32> as <NDHWC>
  %0 = nn.conv %x, %w
      : (tensor<1x4x5x6x2xf32> as <NDHWC>, tensor<1x2x3x2x7xf32> as <DHWIO>)
      -> tensor<1x4x4x4x7xf32> as <NDHWC>
  return
}

// CHECK-LABEL: func @conv_partial_block(
func.func @conv_partial_block(%x: tensor<1x3x6x6xf32>, %w: tensor<2x3x3x3x8xf32>) {
  // CHECK: nn.conv %{{.*}} :
  // CHECK-SAME: (tensor<1x3x6x6xf32> as <NCHW>, tensor<2x3x3x3x8xf32> as <OIHW8o, pad O = 4>)
  // CHECK-SAME: -> tensor<1x2x4x4x8xf32> as <NCHW8c, pad C = 4>
  %0 = nn.conv %x, %w
      : (tensor<1x3x6x6xf32> as <NCHW>, tensor<2x3x3x3x8xf32> as <OIHW8o, pad O = 4>)
      -> tensor<1x2x4x4x8xf32> as <NCHW8c, pad C = 4>
  return
}

// CHECK-LABEL: func @conv_group_axis(
func.func @conv_group_axis(%x: tensor<1x2x6x6x4xf32>, %w: tensor<2x1x4x3x3x4xf32>) {
  // CHECK: nn.conv %{{.*}} groups 2 :
  // CHECK-SAME: (tensor<1x2x6x6x4xf32> as <NCHW4c>, tensor<2x1x4x3x3x4xf32> as <GOIHW4o>)
  // CHECK-SAME: -> tensor<1x2x4x4x4xf32> as <NCHW4c>
  %0 = nn.conv %x, %w groups 2
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>, tensor<2x1x4x3x3x4xf32> as <GOIHW4o>)
      -> tensor<1x2x4x4x4xf32> as <NCHW4c>
  return
}

// CHECK-LABEL: func @conv_transpose(
func.func @conv_transpose(%x: tensor<1x8x6x6xf32>, %w: tensor<8x3x3x3xf32>) {
  // CHECK: nn.conv_transpose %{{.*}} strides [2, 2] pads [1, 1, 0, -1] groups 2 : {{.*}} -> tensor<1x6x12x13xf32>
  %0 = nn.conv_transpose %x, %w strides [2, 2] pads [1, 1, 0, -1] groups 2
      : (tensor<1x8x6x6xf32>, tensor<8x3x3x3xf32>) -> tensor<1x6x12x13xf32>
  return
}

// CHECK-LABEL: func @overlap_add(
func.func @overlap_add(%x: tensor<1x8x5xf32>) {
  // CHECK: nn.overlap_add %{{.*}} size [4] strides [2] pads [1, 1] : {{.*}} -> tensor<1x2x10xf32>
  %0 = nn.overlap_add %x size [4] strides [2] pads [1, 1]
      : (tensor<1x8x5xf32>) -> tensor<1x2x10xf32>
  return
}

// CHECK-LABEL: func @pool(
func.func @pool(%x: tensor<1x8x6x6xf32>, %b: tensor<1x2x6x6x4xf32>) {
  // CHECK: nn.pool max %{{.*}} size [3, 3] strides [2, 2] : {{.*}} -> tensor<1x8x2x2xf32>
  %0 = nn.pool max %x size [3, 3] strides [2, 2] : (tensor<1x8x6x6xf32>) -> tensor<1x8x2x2xf32>
  // CHECK: nn.pool max %{{.*}} size [3, 3] strides [2, 2] ceil_mode : {{.*}} -> tensor<1x8x3x3xf32>
  %1 = nn.pool max %x size [3, 3] strides [2, 2] ceil_mode
      : (tensor<1x8x6x6xf32>) -> tensor<1x8x3x3xf32>
  // CHECK: nn.pool mean %{{.*}} size [2, 2] pads [1, 0, 0, 0] count_pads :
  // CHECK-SAME: (tensor<1x2x6x6x4xf32> as <NCHW4c>)
  // CHECK-SAME: -> tensor<1x2x6x5x4xf32> as <NCHW4c>
  %2 = nn.pool mean %b size [2, 2] pads [1, 0, 0, 0] count_pads
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x2x6x5x4xf32> as <NCHW4c>
  return
}

// CHECK-LABEL: func @resize(
func.func @resize(%x: tensor<1x8x6x6xf32>) {
  // CHECK: nn.resize floor %{{.*}} axis 2 extent 12 origin 0.000000e+00 step 5.000000e-01 : {{.*}} -> tensor<1x8x12x6xf32>
  %0 = nn.resize floor %x axis 2 extent 12 origin 0.0 step 0.5
      : (tensor<1x8x6x6xf32>) -> tensor<1x8x12x6xf32>
  // CHECK: nn.resize cubic %{{.*}} axis 3 extent 3 origin 5.000000e-01 step 2.000000e+00 cubic_coefficient -5.000000e-01 exclude_outside antialias : {{.*}} -> tensor<1x8x6x3xf32>
  %1 = nn.resize cubic %x axis 3 extent 3 origin 0.5 step 2.0 cubic_coefficient -0.5 exclude_outside antialias
      : (tensor<1x8x6x6xf32>) -> tensor<1x8x6x3xf32>
  return
}
