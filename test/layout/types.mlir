// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c | FileCheck %s
// RUN: %verify-each %s --passes='nn-alter-op-layout{layout=NCHW8c}' --target=interpreter
// A second run changes nothing.
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c -o %t.forced
// RUN: relayout-opt %t.forced --nn-alter-op-layout=layout=NCHW8c | diff %t.forced -
// RUN: relayout-opt %s --nn-alter-op-layout -o %t.chosen
// RUN: relayout-opt %t.chosen --nn-alter-op-layout | diff %t.chosen -

!d = tensor<?x12x?x?xf32>

// CHECK-LABEL: @dynamic_sizes
// CHECK: nn.conv {{.*}} -> tensor<?x2x?x?x8xf32> as <NCHW8c, pad C = 4>
// CHECK-NEXT: nn.add {{.*}} tensor<?x1x?x?x1xf32> as <NCHW1c>)
// CHECK-NEXT: nn.pool
// CHECK-NEXT: nn.layout_transform {{.*}} -> tensor<?x12x?x?xf32> as <NCHW>
func.func @dynamic_sizes(%x: !d, %noise: tensor<?x1x?x?xf32>, %w: tensor<12x12x3x3xf32>) -> !d {
  // FLAGS: --input-shape=input0=2x12x5x7 --input-shape=input1=2x1x5x7
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!d, tensor<12x12x3x3xf32>) -> !d
  %1 = nn.add %0, %noise : (!d, tensor<?x1x?x?xf32>) -> !d
  %2 = nn.pool max %1 size [2, 2] : (!d) -> !d
  return %2 : !d
}

// CHECK-LABEL: @dynamic_channels_cannot_be_blocked
// CHECK-NEXT: nn.relu %arg0
// CHECK-NEXT: return
func.func @dynamic_channels_cannot_be_blocked(%x: tensor<1x?x4x4xf32>) -> tensor<1x?x4x4xf32> {
  // FLAGS: --input-shape=input0=1x3x4x4
  %0 = nn.relu %x {nn.pin = #nn.layout<NCHW8c>} : (tensor<1x?x4x4xf32>) -> tensor<1x?x4x4xf32>
  return %0 : tensor<1x?x4x4xf32>
}

// CHECK-LABEL: @half
// CHECK-NOT: nn.layout_transform %cst
// CHECK: nn.conv {{.*}} -> tensor<1x1x4x8xf16> as <NCW8c, pad C = 6>
func.func @half(%x: tensor<1x2x4xf16>) -> tensor<1x2x4xf16> {
  %w = arith.constant dense<[[[1.0], [2.0]], [[3.0], [4.0]]]> : tensor<2x2x1xf16>
  %0 = nn.conv %x, %w : (tensor<1x2x4xf16>, tensor<2x2x1xf16>) -> tensor<1x2x4xf16>
  return %0 : tensor<1x2x4xf16>
}
