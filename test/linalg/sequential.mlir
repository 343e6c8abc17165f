// RUN: relayout-opt %s --convert-nn-to-linalg | mlir-opt | FileCheck %s
// RUN: %run-upstream %s 3x9x5
// RUN: %verify-each %s --keep-open

// Raising leaves the loops alone, and they still compile once canonicalized.
// RUN: relayout-opt %s --convert-nn-to-linalg --nn-raise --nn-lower-to-x86 -o /dev/null

// CHECK-LABEL: @running_sums
// CHECK:       scf.execute_region
// CHECK:         scf.forall (%{{.*}}, %{{.*}}, %{{.*}}) in (2, 1, 5)
// CHECK:           tensor.extract_slice {{.*}} [1, 7, 1] [1, 1, 1]
// CHECK:           scf.for
// CHECK:             arith.addf
// CHECK:             tensor.insert
// CHECK:           tensor.parallel_insert_slice
// CHECK:       } {nn.sequential}
func.func @running_sums(%x: tensor<2x7x5xf32>) -> tensor<2x7x5xf32> {
  %0 = nn.cumsum %x axis 1 exclusive reverse : (tensor<2x7x5xf32>) -> tensor<2x7x5xf32>
  return %0 : tensor<2x7x5xf32>
}

// A line of an open length may be empty.
// CHECK-LABEL: @open_top
// CHECK:       scf.if
// CHECK:         scf.while
func.func @open_top(%x: tensor<2x?xf32>) -> tensor<2x?xf32> {
  %0 = nn.arg_top_k %x axis 1 count affine_map<()[m, n] -> ((n + 1) floordiv 2)>
      : (tensor<2x?xf32>) -> tensor<2x?xi64>
  %1 = nn.take_along %x, %0 axis 1 : (tensor<2x?xf32>, tensor<2x?xi64>) -> tensor<2x?xf32>
  return %1 : tensor<2x?xf32>
}

// Every loop here but one has a single step.
func.func @single_line(%x: tensor<6xf32>) -> tensor<1xf32> {
  %0 = nn.arg_top_k %x axis 0 count affine_map<()[n] -> (1)> smallest : (tensor<6xf32>) -> tensor<1xi64>
  %1 = nn.take_along %x, %0 axis 0 : (tensor<6xf32>, tensor<1xi64>) -> tensor<1xf32>
  %2 = nn.cumsum %1 axis 0 : (tensor<1xf32>) -> tensor<1xf32>
  return %2 : tensor<1xf32>
}

// The input has another user, so is not changed. The last column has no updates.
// CHECK-LABEL: @scatter
// CHECK:       scf.forall (%{{.*}}, %{{.*}}) in (1, 2) shared_outs(%{{.*}} = %arg0)
func.func @scatter(%x: tensor<4x3xf32>, %new: tensor<5x2xf32>) -> tensor<4x3xf32> {
  %at = arith.constant dense<[[3], [-1], [0], [9], [-4]]> : tensor<5x1xi32>
  %0 = nn.scatter mul %x, %at, %new axis 0 : (tensor<4x3xf32>, tensor<5x1xi32>, tensor<5x2xf32>) -> tensor<4x3xf32>
  %1 = nn.scatter replace %x, %at, %new axis 0 : (tensor<4x3xf32>, tensor<5x1xi32>, tensor<5x2xf32>) -> tensor<4x3xf32>
  %2 = nn.sub %0, %1 : (tensor<4x3xf32>, tensor<4x3xf32>) -> tensor<4x3xf32>
  return %2 : tensor<4x3xf32>
}
