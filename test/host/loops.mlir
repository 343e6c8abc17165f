// Raising unrolls only the loops that compute tensors.
// RUN: relayout-opt %s --nn-raise | FileCheck %s
// RUN: relayout-opt %s --nn-unroll-loops %remarks=nn-unroll-loops | FileCheck %s

// CHECK-LABEL: @clear
// CHECK:         scf.for
func.func @clear(%m: memref<4096xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 4096 : index
  %zero = arith.constant 0.0 : f32
  // expected-remark@+1 {{it computes no tensor}}
  scf.for %i = %c0 to %n step %c1 {
    memref.store %zero, %m[%i] : memref<4096xf32>
  }
  return
}

// CHECK-LABEL: @copy_out
// CHECK:         scf.for
func.func @copy_out(%t: tensor<4096xf32>, %m: memref<4096xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 4096 : index
  scf.for %i = %c0 to %n step %c1 {
    %x = tensor.extract %t[%i] : tensor<4096xf32>
    memref.store %x, %m[%i] : memref<4096xf32>
  }
  return
}

// The loop hands a plain tensor to an op that reads it in another layout.
// CHECK-LABEL: @twice
// CHECK-NOT:     scf.for
// CHECK-COUNT-2: nn.conv
!t = tensor<1x4x4x4xf32>
func.func @twice(%x: !t, %w: tensor<4x4x1x1xf32>) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %y = scf.for %i = %c0 to %c2 step %c1 iter_args(%a = %x) -> !t {
    %b = nn.conv %a, %w : (!t as <NHWC>, tensor<4x4x1x1xf32>) -> !t
    scf.yield %b : !t
  }
  return %y : !t
}
