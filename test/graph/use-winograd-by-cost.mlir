// RUN: relayout-opt %s --nn-use-winograd %remarks=nn-use-winograd | FileCheck %s
// RUN: relayout-opt %s --nn-optimize=winograd=false | FileCheck %s --check-prefix=OFF
// RUN: %verify-each %s --passes='nn-use-winograd,nn-alter-op-layout'

// OFF-NOT: winograd

// CHECK-LABEL: @square
// CHECK: %[[POINTS:.*]] = nn.winograd_input %arg0 size [3, 3] tile [4, 4] pads [1, 1, 1, 1]
// CHECK-SAME: -> tensor<1x1152x4x4xf32>
// CHECK: %[[PRODUCTS:.*]] = nn.conv %[[POINTS]], %{{.*}} groups 36
// CHECK: nn.winograd_output %[[PRODUCTS]] size [3, 3] tile [4, 4] pads [0, 0, 1, 0]
func.func @square(%x: tensor<1x32x15x16xf32>) -> tensor<1x32x15x16xf32> {
  %taps = arith.constant dense<[[1.0, -2.0, 3.0], [0.5, 4.0, -1.0], [2.0, 0.25, -3.0]]> : tensor<3x3xf32>
  %w = nn.broadcast %taps to [32, 32, 3, 3] : (tensor<3x3xf32>) -> tensor<32x32x3x3xf32>
  // expected-remark-re@+1 {{[Passed]{{.*}}tiles of [4, 4] cost}}
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (tensor<1x32x15x16xf32>, tensor<32x32x3x3xf32>) -> tensor<1x32x15x16xf32>
  return %0 : tensor<1x32x15x16xf32>
}

// Each phase of the dilation has its own tiles.
// CHECK-LABEL: @dilated_1d
// CHECK: nn.winograd_input %arg0 size [3] tile [6] dilations [3] {{.*}} -> tensor<2x1024x18xf32>
// CHECK: nn.conv {{.*}} groups 16
func.func @dilated_1d(%x: tensor<2x128x100xf32>) -> tensor<2x128x100xf32> {
  %taps = arith.constant dense<[1.0, -2.0, 3.5]> : tensor<3xf32>
  %w = nn.broadcast %taps to [128, 64, 3] : (tensor<3xf32>) -> tensor<128x64x3xf32>
  // expected-remark-re@+1 {{[Passed]{{.*}}tiles of [6] cost}}
  %0 = nn.conv %x, %w dilations [3] pads [3, 3] groups 2 : (tensor<2x128x100xf32>, tensor<128x64x3xf32>) -> tensor<2x128x100xf32>
  return %0 : tensor<2x128x100xf32>
}

// Three axes would have too many points, so one stays direct.
// CHECK-LABEL: @video
// CHECK: nn.winograd_input %arg0 size [1, 3, 3] tile [1, 4, 4] pads [0, 1, 1, 0, 1, 1]
// CHECK: nn.conv {{.*}} pads [1, 0, 0, 1, 0, 0] groups 36
func.func @video(%x: tensor<1x32x5x16x16xf32>) -> tensor<1x32x5x16x16xf32> {
  %taps = arith.constant dense<[[1.0, -2.0, 3.0], [0.5, 4.0, -1.0], [2.0, 0.25, -3.0]]> : tensor<3x3xf32>
  %w = nn.broadcast %taps to [32, 32, 3, 3, 3] : (tensor<3x3xf32>) -> tensor<32x32x3x3x3xf32>
  // expected-remark-re@+1 {{[Passed]{{.*}}tiles of [1, 4, 4] cost}}
  %0 = nn.conv %x, %w pads [1, 1, 1, 1, 1, 1]
      : (tensor<1x32x5x16x16xf32>, tensor<32x32x3x3x3xf32>) -> tensor<1x32x5x16x16xf32>
  return %0 : tensor<1x32x5x16x16xf32>
}

// CHECK-LABEL: @declined
// CHECK-NOT: winograd
func.func @declined(%x: tensor<1x32x16x16xf32>, %w: tensor<32x32x3x3xf32>)
    -> (tensor<1x32x14x14xf32>, tensor<1x32x14x14xf32>, tensor<1x32x7x7xf32>, tensor<1x1x8x8xf32>) {
  // expected-remark@+1 {{its weights are not constant}}
  %0 = nn.conv %x, %w : (tensor<1x32x16x16xf32>, tensor<32x32x3x3xf32>) -> tensor<1x32x14x14xf32>
  %depthwise = arith.constant dense<1.0> : tensor<32x1x3x3xf32>
  // expected-remark-re@+1 {{[Missed]{{.*}}directly}}
  %1 = nn.conv %x, %depthwise groups 32 : (tensor<1x32x16x16xf32>, tensor<32x1x3x3xf32>) -> tensor<1x32x14x14xf32>
  %2 = nn.conv %x, %depthwise strides [2, 2] groups 32 : (tensor<1x32x16x16xf32>, tensor<32x1x3x3xf32>) -> tensor<1x32x7x7xf32>
  %wide = arith.constant dense<1.0> : tensor<1x32x9x9xf32>
  // expected-remark@+1 {{no tile suits its window}}
  %3 = nn.conv %x, %wide : (tensor<1x32x16x16xf32>, tensor<1x32x9x9xf32>) -> tensor<1x1x8x8xf32>
  return %0, %1, %2, %3 : tensor<1x32x14x14xf32>, tensor<1x32x14x14xf32>, tensor<1x32x7x7xf32>, tensor<1x1x8x8xf32>
}
