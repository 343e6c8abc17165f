// RUN: relayout-opt %s --split-input-file --verify-diagnostics --convert-nn-to-linalg \
// RUN:   --nn-form-kernels --nn-fuse-kernels --nn-simplify-kernels | FileCheck %s

// The relu stores straight into the result, which the scatter then updates.
// CHECK-LABEL: @in_place
// CHECK:       kernel.stage [24] {
// CHECK:         kernel.store %{{.*}}, %[[Y:.*]][i0]
// CHECK:       kernel.stage [6] sequential {
// CHECK:         scf.for %[[STEP:.*]] = %{{.*}} to
// CHECK:           kernel.load %arg1[0] + %[[STEP]]
// CHECK:           kernel.load %[[Y]][i0] + %
// CHECK:           kernel.store %{{.*}}, %[[Y]][i0] + %
// CHECK-NOT:   kernel.stage
func.func @in_place(%x: tensor<4x2x3xf32>, %at: tensor<5x1x1xi64>, %new: tensor<5x2x3xf32>) -> tensor<4x2x3xf32> {
  %0 = nn.relu %x : (tensor<4x2x3xf32>) -> tensor<4x2x3xf32>
  %1 = nn.scatter add %0, %at, %new axis 0
      : (tensor<4x2x3xf32>, tensor<5x1x1xi64>, tensor<5x2x3xf32>) -> tensor<4x2x3xf32>
  return %1 : tensor<4x2x3xf32>
}

// -----

func.func @earlier_version(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %y = scf.execute_region -> tensor<4xf32> {
    %0 = tensor.insert %one into %x[%c0] : tensor<4xf32>
    %1 = tensor.insert %one into %0[%c1] : tensor<4xf32>
    // expected-error @+1 {{as it does not use the latest version of the result}}
    %old = tensor.extract %0[%c1] : tensor<4xf32>
    %2 = tensor.insert %old into %1[%c0] : tensor<4xf32>
    scf.yield %2 : tensor<4xf32>
  } {nn.sequential}
  return %y : tensor<4xf32>
}

// -----

func.func @offset(%y: memref<4xf32>) {
  kernel.stage [2] {
    %at = kernel.index <i0>
    %one = arith.constant 1.0 : f32
    // expected-error @+1 {{can have an offset or be in a loop only in a sequential stage}}
    kernel.store %one, %y[0] + %at : memref<4xf32>
  }
  return
}

// -----

func.func @bounds(%y: memref<4xf32>) {
  kernel.stage [8] sequential {
    %one = arith.constant 1.0 : f32
    // expected-error @+1 {{cannot have bounds in a sequential stage}}
    kernel.store %one, %y[i0] if [0 <= i0 < 4] : memref<4xf32>
  }
  return
}
