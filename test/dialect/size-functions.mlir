// RUN: relayout-opt %s | relayout-opt | FileCheck %s
// RUN: relayout-opt %s --emit-bytecode | relayout-opt | FileCheck %s
// RUN: relayout-opt %s --convert-nn-to-linalg --nn-form-kernels --nn-fuse-kernels | relayout-opt \
// RUN:   | FileCheck %s --check-prefix=KERNEL
// RUN: %verify-each %s
// RUN: %verify-each %s --keep-open

// A clamped slice is still a view, so one stage reads it.
// CHECK-LABEL: @clamped
// CHECK: range [0, min(s0, 16)]
// KERNEL-LABEL: @clamped
// KERNEL: kernel.stage [min(s0, 16), 8]
// KERNEL-NOT: kernel.stage
func.func @clamped(%x: tensor<?x8xf32>) -> tensor<?x8xf32> {
  // FLAGS: --typical-shape=input0=23x8
  %head = nn.dynamic_slice %x axis 0 range [0, min(16, s0)] : (tensor<?x8xf32>) -> tensor<?x8xf32>
  %y = nn.relu %head : (tensor<?x8xf32>) -> tensor<?x8xf32>
  return %y : tensor<?x8xf32>
}

// CHECK-LABEL: @in_floats
// CHECK: range [0, floor(f32(mulf(real(s0), 0.75)))]
// KERNEL-LABEL: @in_floats
// KERNEL: kernel.stage [floor(f32(mulf(real(s0), 0.75)))]
func.func @in_floats(%x: tensor<?xf32>) -> tensor<?xf32> {
  // FLAGS: --typical-shape=input0=10
  %y = nn.dynamic_slice %x axis 0 range [0, floor(f32(mulf(real(s0), 0.75)))] : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @stretched
// CHECK: nn.stretch %arg0, %arg1 axis 0 to [broadcast(s0, s1)]
// KERNEL-LABEL: @stretched
// KERNEL: kernel.stage [broadcast(s0, s1)]
func.func @stretched(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  // FLAGS: --typical-shape=input0=1 --typical-shape=input1=19
  %a = nn.stretch %x, %y axis 0 to [broadcast(s1, s0)] : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %b = nn.stretch %y, %x axis 0 to [broadcast(s0, s1)] : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %sum = nn.add %a, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %sum : tensor<?xf32>
}

// The symbol of an axis that may be empty is one more than its extent.
// KERNEL-LABEL: @may_be_empty
// KERNEL: kernel.reduce [s0 - 1]
func.func @may_be_empty(%x: tensor<?xf32> {nn.least = array<i64: 0>}) -> tensor<1xf32> {
  %sum = nn.reduce sum %x axes [0] : (tensor<?xf32>) -> tensor<1xf32>
  return %sum : tensor<1xf32>
}
