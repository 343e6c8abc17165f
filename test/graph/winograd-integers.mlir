// RUN: relayout-opt %s --nn-use-winograd %remarks=nn-use-winograd | FileCheck %s --implicit-check-not=nn.select
// RUN: %verify-each %s --passes='nn-use-winograd,nn-alter-op-layout'
// RUN: %verify-each %s --passes='nn-use-winograd{points=4},nn-fold-constants' --target=interpreter

!x = tensor<1x32x15x16xi8>
!y = tensor<1x32x15x16xi32>
!w = tensor<32x32x3x3xsi8>
#taps = dense<[[-128, -128, -128], [127, -128, 100], [-128, 25, -128]]> : tensor<3x3xsi8>

// The sums are exact, so they need no guard.
// CHECK-LABEL: @bytes
// CHECK: %[[POINTS:.*]] = nn.winograd_input %arg0 size [3, 3] tile [4, 4] {{.*}} -> tensor<1x1152x4x4xi16>
// CHECK: %[[PRODUCTS:.*]] = nn.conv %[[POINTS]], {{.*}} tensor<1152x32x1x1xi16>) -> tensor<1x1152x4x4xi32>
// CHECK: nn.winograd_output %[[PRODUCTS]] {{.*}} -> tensor<1x32x15x16xi32>
func.func @bytes(%x: !x) -> !y {
  %taps = arith.constant #taps
  %w = nn.broadcast %taps to [32, 32, 3, 3] : (tensor<3x3xsi8>) -> !w
  // expected-remark-re@+1 {{[Passed]{{.*}}tiles of [4, 4] cost}}
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !y
  return %0 : !y
}

// The pad of the zero point also covers the row by which the tiles overhang.
// CHECK-LABEL: @zero_point
// CHECK: %[[PADDED:.*]] = nn.pad %arg0 {{.*}} -> tensor<1x32x18x18xi8>
// CHECK: nn.winograd_input %[[PADDED]] size [3, 3] tile [4, 4] :
func.func @zero_point(%x: !x) -> !y {
  %taps = arith.constant #taps
  %w = nn.broadcast %taps to [32, 32, 3, 3] : (tensor<3x3xsi8>) -> !w
  %padded = nn.pad %x pads [0, 0, 1, 1, 0, 0, 1, 1] value 200.0 : (!x) -> tensor<1x32x17x18xi8>
  %0 = nn.conv %padded, %w : (tensor<1x32x17x18xi8>, !w) -> !y
  return %0 : !y
}

// 128 channels of these weights may sum to more than 2^25.
// CHECK-LABEL: @large_sums
// CHECK-NOT: tile [4, 4]
// CHECK: nn.winograd_input
// CHECK-NOT: tile [4, 4]
func.func @large_sums(%x: tensor<1x128x16x16xi8>) -> tensor<1x32x16x16xi32> {
  %w = arith.constant dense<127> : tensor<32x128x3x3xsi8>
  // expected-remark@+1 {{its sums may reach 37307520, which rules out the larger tiles}}
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (tensor<1x128x16x16xi8>, tensor<32x128x3x3xsi8>) -> tensor<1x32x16x16xi32>
  return %0 : tensor<1x32x16x16xi32>
}
