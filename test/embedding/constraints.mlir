// What the example's target requires and refuses, and the remarks that say so.
// RUN: npu-opt %s --nn-alter-op-layout=target=npu %remarks=nn-alter-op-layout -o %t
// RUN: FileCheck %s < %t
// A second run changes nothing.
// RUN: npu-opt %t --nn-alter-op-layout=target=npu | diff %t -

!x = tensor<1x64x16x16xf32>

// CHECK-LABEL: @required_layout
// CHECK: nn.conv {{.*}} {nn.place = #nn.place<device>} : ({{.*}} as <NHWC32c>, {{.*}} as <OIHW32i32o>) -> {{.*}} as <NHWC32c>
func.func @required_layout(%x: !x) -> !x {
  %w = arith.constant dense<0.5> : tensor<64x64x3x3xf32>
  // expected-remark@+2 {{on the device, drops NCHW: the target requires NHWC32c for operand #0}}
  // expected-remark@+1 {{nn.conv runs on the device in the cheapest plan}}
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, tensor<64x64x3x3xf32>) -> !x
  return %0 : !x
}

// The target tells ops of one kind apart by their names and attributes.
// CHECK-LABEL: @unsupported_ops
// CHECK: nn.relu {{.*}}<device>
// CHECK: nn.pool max {{.*}}<device>
// CHECK: nn.sigmoid {{.*}}<host>
// CHECK: nn.pool mean {{.*}}<host>
func.func @unsupported_ops(%x: !x) -> !x {
  %w = arith.constant dense<0.5> : tensor<64x64x3x3xf32>
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, tensor<64x64x3x3xf32>) -> !x
  // expected-remark@+1 {{on the device, drops NCHW: channels must be in blocks of 32}}
  %1 = nn.relu %0 : (!x) -> !x
  %2 = nn.pool max %1 size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  // expected-remark@+2 {{on the device, drops NHWC32c: no unit computes nn.sigmoid}}
  // expected-remark@+1 {{nn.sigmoid runs on the host, and can run nowhere else}}
  %3 = nn.sigmoid %2 : (!x) -> !x
  // expected-remark@+1 {{on the device, drops NHWC32c: only max pools are built in}}
  %4 = nn.pool mean %3 size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  return %4 : !x
}

// An infinite cost rules out that one choice, and the rest of the plan stands.
// CHECK-LABEL: @infinite_cost
// CHECK: nn.conv {{.*}}<device>
// CHECK: nn.conv {{.*}}<host>
// CHECK: nn.conv {{.*}}<device>
func.func @infinite_cost(%x: !x) -> !x {
  %w = arith.constant dense<0.5> : tensor<64x64x3x3xf32>
  %tall = arith.constant dense<0.5> : tensor<64x64x9x1xf32>
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, tensor<64x64x3x3xf32>) -> !x
  // expected-remark@+1 {{on the device, drops the kernel layout OIHW32i32o: the target gives it no finite cost}}
  %1 = nn.conv %0, %tall pads [4, 0, 4, 0] : (!x, tensor<64x64x9x1xf32>) -> !x
  // expected-remark@-1 {{on the device, drops NHWC32c: the target gives it no finite cost}}
  %2 = nn.conv %1, %w pads [1, 1, 1, 1] : (!x, tensor<64x64x3x3xf32>) -> !x
  return %2 : !x
}

// CHECK-LABEL: @proposed_group_axis
// CHECK: nn.conv {{.*}}<device>{{.*}} tensor<2x1x1x5x5x32xf32> as <GOIHW32g>)
func.func @proposed_group_axis(%x: !x) -> !x {
  %w = arith.constant dense<0.5> : tensor<64x1x5x5xf32>
  %0 = nn.conv %x, %w pads [2, 2, 2, 2] groups 64 : (!x, tensor<64x1x5x5xf32>) -> !x
  return %0 : !x
}

// What the op itself cannot do is dropped with a remark too.
// CHECK-LABEL: @illegal_proposals
func.func @illegal_proposals(%x: tensor<1x24x4x4xf32>, %open: tensor<1x?x4x4xf32>)
    -> (tensor<1x48x4x4xf32>, tensor<1x?x4x4xf32>) {
  // expected-remark@+1 {{on the host, drops NHWC32c: nn.concat cannot work in it}}
  %0 = nn.concat %x, %x axis 1 : (tensor<1x24x4x4xf32>, tensor<1x24x4x4xf32>) -> tensor<1x48x4x4xf32>
  // expected-remark@+1 {{on the host, drops NHWC32c: NHWC32c blocks a dynamic axis of result #0}}
  %1 = nn.relu %open : (tensor<1x?x4x4xf32>) -> tensor<1x?x4x4xf32>
  return %0, %1 : tensor<1x48x4x4xf32>, tensor<1x?x4x4xf32>
}

// The device reorders floats, and only the host reorders bytes.
// CHECK-LABEL: @types_of_transforms
// CHECK: nn.layout_transform %arg0 {nn.place = #nn.place<device>} : (tensor<1x64x16x16xf32>
// CHECK: npu.convert
// CHECK: nn.layout_transform {{.*}} {nn.place = #nn.place<host>} : (tensor<1x16x16x2x32xi8>
func.func @types_of_transforms(%x: !x, %scale: f32) -> tensor<1x64x16x16xi8> {
  %0 = npu.convert %x, %scale : (!x, f32) -> tensor<1x64x16x16xi8>
  return %0 : tensor<1x64x16x16xi8>
}

// A pin rules out the places that cannot honour it.
// CHECK-LABEL: @pinned
// CHECK: nn.conv {{.*}}<host>{{.*}} -> tensor<1x16x16x64xf32> as <NHWC>
func.func @pinned(%x: !x) -> !x {
  %w = arith.constant dense<0.5> : tensor<64x64x3x3xf32>
  // expected-remark@+1 {{on the device, drops NHWC: the target requires NHWC32c}}
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] {nn.pin = #nn.layout<NHWC>} : (!x, tensor<64x64x3x3xf32>) -> !x
  return %0 : !x
}
