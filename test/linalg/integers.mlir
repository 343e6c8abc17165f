// RUN: relayout-opt %s --convert-nn-to-linalg --mlir-print-local-scope | mlir-opt --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=" mod " --implicit-check-not=floordiv
// RUN: %verify-each %s --passes=nn-dispatch-conv
// RUN: %run-upstream %s 1

!f = tensor<4x8xf32>
!i = tensor<4x8xi64>
!u = tensor<4x8xi8>
!b = tensor<4x8xi1>

// CHECK-LABEL: @signed
// CHECK: arith.fptosi
// CHECK: arith.divsi
// CHECK: arith.maxsi
// CHECK: arith.sitofp
func.func @signed(%x: !f, %y: !f) -> !f {
  %ten = arith.constant dense<10.0> : tensor<f32>
  %0 = nn.mul %x, %ten : (!f, tensor<f32>) -> !f
  %1 = nn.cast %0 to i64 : (!f) -> !i
  // Most of these divisors are 0, and some are -1.
  %2 = nn.cast %y to i64 : (!f) -> !i
  %3 = nn.div %1, %2 : (!i, !i) -> !i
  %4 = nn.max %3, %2 : (!i, !i) -> !i
  %5 = nn.cast %4 to f32 : (!i) -> !f
  return %5 : !f
}

// CHECK-LABEL: @bytes_are_unsigned
// CHECK: arith.cmpi ugt
// CHECK: arith.select
// CHECK: arith.uitofp
func.func @bytes_are_unsigned(%x: !f) -> !f {
  %low = arith.constant dense<100> : !u
  %high = arith.constant dense<200> : !u
  %0 = nn.compare gt %high, %low : (!u, !u) -> !b
  %1 = nn.select %0, %high, %low : (!b, !u, !u) -> !u
  %2 = nn.cast %1 to f32 : (!u) -> !f
  %3 = nn.add %2, %x : (!f, !f) -> !f
  return %3 : !f
}

// CHECK-LABEL: @computed_indices
// CHECK: tensor.extract %arg0
func.func @computed_indices(%x: !f) -> tensor<4x4xf32> {
  %0 = nn.arg_max %x axis 1 : (!f) -> tensor<4x1xi64>
  %1 = nn.reshape %0 to [4] : (tensor<4x1xi64>) -> tensor<4xi64>
  %2 = nn.neg %1 : (tensor<4xi64>) -> tensor<4xi64>
  %3 = nn.gather %x, %2 axis 1 : (!f, tensor<4xi64>) -> tensor<4x4xf32>
  return %3 : tensor<4x4xf32>
}
