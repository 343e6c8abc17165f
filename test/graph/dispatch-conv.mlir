// RUN: relayout-opt %s --nn-dispatch-conv %remarks=nn-dispatch-conv | FileCheck %s
// RUN: %verify-each %s --passes=nn-dispatch-conv

!c1 = tensor<1x1x5xf32>
!c4 = tensor<1x4x5xf32>
!c8 = tensor<1x8x5xf32>

// CHECK-LABEL: @one_channel_is_dense
// CHECK: kind dense
func.func @one_channel_is_dense(%x: !c1, %w: tensor<1x1x1xf32>) -> !c1 {
  // expected-remark@+1 {{dense: 1 input channels in 1 group}}
  %0 = nn.conv %x, %w : (!c1, tensor<1x1x1xf32>) -> !c1
  return %0 : !c1
}

// CHECK-LABEL: @multiplier
// CHECK: groups 4 kind depthwise
func.func @multiplier(%x: !c4, %w: tensor<8x1x1xf32>) -> !c8 {
  // expected-remark@+1 {{depthwise: 4 input channels in 4 groups}}
  %0 = nn.conv %x, %w groups 4 : (!c4, tensor<8x1x1xf32>) -> !c8
  return %0 : !c8
}

// CHECK-LABEL: @groups_equal_outputs
// CHECK: groups 4 kind grouped
func.func @groups_equal_outputs(%x: !c8, %w: tensor<4x2x1xf32>) -> !c4 {
  // expected-remark@+1 {{grouped: 8 input channels in 4 groups}}
  %0 = nn.conv %x, %w groups 4 : (!c8, tensor<4x2x1xf32>) -> !c4
  return %0 : !c4
}

// Dimension 1 equals the number of groups, but it is the width.
// CHECK-LABEL: @channels_last
// CHECK: groups 4 kind grouped
func.func @channels_last(%x: tensor<1x4x8xf32>, %w: tensor<4x2x1xf32>) -> tensor<1x4x4xf32> {
  %0 = nn.conv %x, %w groups 4
      : (tensor<1x4x8xf32> as <NWC>, tensor<4x2x1xf32>) -> tensor<1x4x4xf32> as <NWC>
  return %0 : tensor<1x4x4xf32>
}

// Two groups and two blocks are not two channels.
// CHECK-LABEL: @blocked
// CHECK: groups 2 kind grouped
// CHECK: groups 8 kind depthwise
func.func @blocked(%x: tensor<1x2x5x4xf32>, %v: tensor<8x4x1xf32>, %w: tensor<8x1x1xf32>) -> (!c8, !c8) {
  %0 = nn.conv %x, %v groups 2 : (tensor<1x2x5x4xf32> as <NCW4c>, tensor<8x4x1xf32>) -> !c8
  %1 = nn.conv %x, %w groups 8 : (tensor<1x2x5x4xf32> as <NCW4c>, tensor<8x1x1xf32>) -> !c8
  return %0, %1 : !c8, !c8
}

// CHECK-LABEL: @unused_lanes_are_not_channels
// CHECK: groups 4 kind depthwise
func.func @unused_lanes_are_not_channels(%x: !c4, %w: tensor<4x1x1xf32>) -> !c4 {
  %0 = nn.layout_transform %x : (!c4 as <NCW>) -> tensor<1x1x5x8xf32> as <NCW8c, pad C = 4>
  // expected-remark@+1 {{depthwise: 4 input channels in 4 groups}}
  %1 = nn.conv %0, %w groups 4 : (tensor<1x1x5x8xf32> as <NCW8c, pad C = 4>, tensor<4x1x1xf32>) -> !c4
  return %1 : !c4
}
