// Where no plan exists, the error names the op and the reason.
// RUN: npu-opt %s --nn-alter-op-layout=target=npu --split-input-file --verify-diagnostics

!x = tensor<1x64x4x4xf64>
func.func @unsupported_type(%x: !x) -> !x {
  // expected-error@+1 {{'npu.gate' cannot run on target 'npu' in any layout: on the host, there is no code for it; on the device, no unit computes in f64}}
  %0 = npu.gate %x, %x : (!x, !x) -> !x
  return %0 : !x
}

// -----

!x = tensor<8x64xf32>
func.func @unsupported_layouts(%x: !x) -> !x {
  // expected-error@+1 {{on the device, channels must be in blocks of 32}}
  %0 = npu.gate %x, %x : (!x, !x) -> !x
  return %0 : !x
}

// -----

!x = tensor<1x64x4x4xf32>
!mask = tensor<1x64x4x4xi1>
func.func @infinite_transform(%x: !x, %mask: !mask) -> !x {
  // expected-error@+1 {{there is no plan for target 'npu': 'npu.gate' needs operand #1 in NHWC32c on the device, but it comes in NCHW on the host, and the target gives that transform no finite cost}}
  %0 = npu.gate %x, %mask : (!x, !mask) -> !x
  return %0 : !x
}

// -----

!x = tensor<1x64x4x4xf32>
func.func @no_transform_for_the_type(%x: tensor<1x64x4x4xi4>, %scale: f32) -> !x {
  // expected-error@+1 {{on the device, operand #0 holds i4, which no transform takes}}
  %0 = npu.convert %x, %scale : (tensor<1x64x4x4xi4>, f32) -> !x
  return %0 : !x
}

// -----

!x = tensor<1x64x4x4xf32>
func.func @refused_pin(%x: !x) -> !x {
  // expected-warning@+1 {{nn.pin is ignored, as 'npu.gate' cannot work in NHWC: on the host, there is no code for it; on the device, channels must be in blocks of 32}}
  %0 = npu.gate %x, %x {nn.pin = #nn.layout<NHWC>} : (!x, !x) -> !x
  return %0 : !x
}

// -----

// expected-error@+1 {{expected host or device}}
module attributes {nn.place = #nn.place<cloud>} {}
