// RUN: relayout-opt %s --nn-form-kernels --split-input-file --verify-diagnostics --allow-unregistered-dialect \
// RUN:   | FileCheck %s

// Sizes are followed through arithmetic and the ops of the tensor dialect.
// CHECK-LABEL: @followed
// CHECK: kernel.stage [3 * s0 + 1]
func.func @followed(%x: tensor<?x2xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<?x2xf32> into tensor<?xf32>
  %rows = tensor.dim %x, %c0 : tensor<?x2xf32>
  %all = tensor.dim %flat, %c0 : tensor<?xf32>
  %sum = arith.addi %rows, %all : index
  %size = arith.addi %sum, %c1 : index
  %one = arith.constant 1.0 : f32
  %ones = tensor.splat %one[%size] : tensor<?xf32>
  %empty = tensor.empty(%size) : tensor<?xf32>
  %y = linalg.exp ins(%ones : tensor<?xf32>) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// That the types of an op are alike says nothing of its sizes.
func.func @no_rule(%x: tensor<?xf32>) -> tensor<?xf32> {
  // expected-error@+1 {{'host.unique' op has an open size that no rule derives from the function's arguments}}
  %y = "host.unique"(%x) : (tensor<?xf32>) -> tensor<?xf32>
  %z = linalg.exp ins(%y : tensor<?xf32>) outs(%y : tensor<?xf32>) -> tensor<?xf32>
  return %z : tensor<?xf32>
}

// -----

// This division rounds a negative number up, and sizes round down.
func.func @truncated(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %less = arith.subi %n, %c2 : index
  %half = arith.divsi %less, %c2 : index
  // expected-error@+1 {{'tensor.extract_slice' op has an open size that no rule derives}}
  %y = tensor.extract_slice %x[0] [%half] [1] : tensor<?xf32> to tensor<?xf32>
  %z = linalg.exp ins(%y : tensor<?xf32>) outs(%y : tensor<?xf32>) -> tensor<?xf32>
  return %z : tensor<?xf32>
}
