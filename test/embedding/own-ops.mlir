// Ops of another dialect, under a built-in target.
// RUN: npu-opt %s --nn-alter-op-layout=layout=NCHW16c %remarks=nn-alter-op-layout -o %t
// RUN: FileCheck %s < %t
// RUN: npu-opt %t --nn-alter-op-layout=layout=NCHW16c | diff %t -
// RUN: npu-opt %s --nn-optimize --nn-optimize=target=cuda --convert-nn-to-linalg

!x = tensor<1x32x8x8xf32>

// CHECK-LABEL: @broadcast_plane
// CHECK: npu.gate {{.*}} : (tensor<1x2x8x8x16xf32>, tensor<1x1x8x8x1xf32>) -> tensor<1x2x8x8x16xf32>
func.func @broadcast_plane(%x: !x, %mask: tensor<1x1x8x8xf32>) -> !x {
  %0 = nn.pool max %x size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  %1 = npu.gate %0, %mask : (!x, tensor<1x1x8x8xf32>) -> !x
  %2 = nn.pool max %1 size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  return %2 : !x
}

// CHECK-LABEL: @external_model
// CHECK: math.cbrt {{.*}} : tensor<1x2x8x8x16xf32>
// CHECK: math.cbrt %arg1 : f32
func.func @external_model(%x: !x, %number: f32) -> (!x, f32) {
  %0 = nn.pool max %x size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  %1 = math.cbrt %0 : !x
  %2 = nn.pool max %1 size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  %3 = math.cbrt %number : f32
  return %2, %3 : !x, f32
}

// A layout flows through types that nn lacks, and past scalar operands.
// CHECK-LABEL: @other_types_between_own_ops
// CHECK: nn.pool
// CHECK-NEXT: npu.convert {{.*}} : (tensor<1x2x8x8x16xf32>, f32) -> tensor<1x2x8x8x16xi4>
// CHECK-NEXT: npu.convert {{.*}} -> tensor<1x2x8x8x16xf8E4M3FN>
// CHECK-NEXT: npu.convert {{.*}} -> tensor<1x2x8x8x16xf32>
// CHECK-NEXT: nn.pool
func.func @other_types_between_own_ops(%x: !x, %scale: f32) -> !x {
  %0 = nn.pool max %x size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  %1 = npu.convert %0, %scale : (!x, f32) -> tensor<1x32x8x8xi4>
  %2 = npu.convert %1, %scale : (tensor<1x32x8x8xi4>, f32) -> tensor<1x32x8x8xf8E4M3FN>
  %3 = npu.convert %2, %scale : (tensor<1x32x8x8xf8E4M3FN>, f32) -> !x
  %4 = nn.pool max %3 size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  return %4 : !x
}

// No transform takes them, so the transforms are on the side of the floats.
// CHECK-LABEL: @other_types_at_the_edges
// CHECK-NEXT: npu.convert %arg0, %arg1 : (tensor<1x32x8x8xi4>, f32) -> tensor<1x32x8x8xf32>
// CHECK-NEXT: nn.layout_transform
// CHECK-NEXT: nn.pool
// CHECK-NEXT: nn.layout_transform
// CHECK-NEXT: npu.convert {{.*}} -> tensor<1x32x8x8xf8E5M2>
func.func @other_types_at_the_edges(%x: tensor<1x32x8x8xi4>, %scale: f32) -> tensor<1x32x8x8xf8E5M2> {
  // expected-remark@+1 {{drops NCHW16c: operand #0 holds i4, which no transform takes}}
  %0 = npu.convert %x, %scale : (tensor<1x32x8x8xi4>, f32) -> !x
  %1 = nn.pool max %0 size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  // expected-remark@+1 {{drops NCHW16c: result #0 holds f8E5M2, which no transform takes}}
  %2 = npu.convert %1, %scale : (!x, f32) -> tensor<1x32x8x8xf8E5M2>
  return %2 : tensor<1x32x8x8xf8E5M2>
}

// CHECK-LABEL: @other_type_in_a_constant_and_a_loop
// CHECK: scf.for {{.*}} -> (tensor<1x32x8x8xi4>)
// CHECK: npu.gate {{.*}} : (tensor<1x32x8x8xi4>, tensor<1x32x8x8xi4>) -> tensor<1x32x8x8xi4>
!narrow = tensor<1x32x8x8xi4>
func.func @other_type_in_a_constant_and_a_loop(%x: !x, %scale: f32, %n: index) -> !x {
  %ones = arith.constant dense<1> : !narrow
  %0 = nn.pool max %x size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  %1 = npu.convert %0, %scale : (!x, f32) -> !narrow
  %2 = scf.for %i = %n to %n step %n iter_args(%y = %1) -> !narrow {
    %next = npu.gate %y, %ones : (!narrow, !narrow) -> !narrow
    scf.yield %next : !narrow
  }
  %3 = npu.convert %2, %scale : (!narrow, f32) -> !x
  %4 = nn.pool max %3 size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  return %4 : !x
}

// CHECK-LABEL: @encoding
// CHECK: npu.convert {{.*}} : (tensor<1x32x8x8xf32>, f32) -> tensor<1x32x8x8xf32, "sram">
// CHECK-NEXT: npu.convert {{.*}} : (tensor<1x32x8x8xf32, "sram">, f32) -> tensor<1x32x8x8xf32>
!sram = tensor<1x32x8x8xf32, "sram">
func.func @encoding(%x: !x, %scale: f32) -> !x {
  %0 = nn.pool max %x size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  // expected-remark@+1 {{drops NCHW16c: result #0 has an encoding, and so keeps its layout}}
  %1 = npu.convert %0, %scale : (!x, f32) -> !sram
  %2 = npu.convert %1, %scale : (!sram, f32) -> !x
  %3 = nn.pool max %2 size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  return %3 : !x
}

// CHECK-LABEL: @no_elements
// CHECK-NEXT: npu.gate %arg0, %arg0 :
func.func @no_elements(%x: tensor<0x32x8x8xf32>) -> tensor<0x32x8x8xf32> {
  %0 = npu.gate %x, %x : (tensor<0x32x8x8xf32>, tensor<0x32x8x8xf32>) -> tensor<0x32x8x8xf32>
  return %0 : tensor<0x32x8x8xf32>
}

// CHECK-LABEL: @wrong_layouts
// CHECK: npu.gate {{.*}} : (tensor<1x32x8x8xf32>, tensor<1x32x8x8xf32>) -> tensor<1x32x8x8xf32>
func.func @wrong_layouts(%x: !x) -> !x {
  %0 = nn.pool max %x size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  // expected-warning@+1 {{'npu.gate' keeps its layouts, as those that it reports are not those of its operands and results}}
  %1 = npu.gate %0, %0 {npu.layouts = [#nn.layout<NCHW8c>]} : (!x, !x) -> !x
  %2 = nn.pool max %1 size [3, 3] pads [1, 1, 1, 1] : (!x) -> !x
  return %2 : !x
}
