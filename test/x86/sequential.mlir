// RUN: relayout-opt %s --nn-lower-to-x86 | FileCheck %s
// RUN: %verify-each %s --keep-open --threads=3
// RUN: %verify-each %s --keep-open --target=opencl

// Neighbouring lines are lanes, in strips that narrow as far as the extent needs.
// CHECK-LABEL: func.func private @columns_kernel0
// CHECK:         arith.addf {{.*}} : vector<64xf32>
// CHECK:         arith.addf {{.*}} : vector<16xf32>
// CHECK:         arith.addf {{.*}} : vector<4xf32>
// CHECK-NOT:     arith.addf
// CHECK:         return
func.func @columns(%x: tensor<2x5x156xf32>) -> tensor<2x5x156xf32> {
  %0 = nn.cumsum %x axis 1 : (tensor<2x5x156xf32>) -> tensor<2x5x156xf32>
  return %0 : tensor<2x5x156xf32>
}

// Rows are not side by side. Equal stages share a kernel, and others do not.
// CHECK-LABEL: func.func private @rows_kernel0
// CHECK-NOT:     vector
// CHECK-LABEL: func.func @rows(
// CHECK:         call @rows_kernel0
// CHECK:         call @rows_kernel1
// CHECK:         call @rows_kernel0
func.func @rows(%x: tensor<8x9xf32>) -> (tensor<8x9xf32>, tensor<8x9xf32>, tensor<8x9xf32>) {
  %0 = nn.cumsum %x axis 1 : (tensor<8x9xf32>) -> tensor<8x9xf32>
  %1 = nn.cumsum %x axis 1 exclusive : (tensor<8x9xf32>) -> tensor<8x9xf32>
  %2 = nn.cumsum %x axis 1 : (tensor<8x9xf32>) -> tensor<8x9xf32>
  return %0, %1, %2 : tensor<8x9xf32>, tensor<8x9xf32>, tensor<8x9xf32>
}

// An index for a whole row moves vectors.
// CHECK-LABEL: func.func private @whole_rows_kernel1
// CHECK-NOT:     vector.gather
// CHECK:         vector.store
func.func @whole_rows(%x: tensor<4x?xf32>, %new: tensor<3x?xf32>) -> tensor<4x?xf32> {
  // FLAGS: --typical-shape=input0=4x87 --typical-shape=input1=3x87
  %at = arith.constant dense<[[2], [0], [-2]]> : tensor<3x1xi64>
  %0 = nn.scatter max %x, %at, %new axis 0 : (tensor<4x?xf32>, tensor<3x1xi64>, tensor<3x?xf32>) -> tensor<4x?xf32>
  return %0 : tensor<4x?xf32>
}

// Lines that branch apart are not lanes. Those with indices of their own are.
// CHECK-LABEL: func.func private @elements_kernel0
// CHECK-NOT:     vector
// CHECK:         scf.while
// CHECK-LABEL: func.func private @elements_kernel2
// CHECK:         vector.gather
// CHECK:         vector.scatter
func.func @elements(%x: tensor<30x21xf32>, %new: tensor<7x21xf32>) -> tensor<30x21xf32> {
  %at = nn.arg_top_k %x axis 0 count affine_map<()[m, n] -> (7)> : (tensor<30x21xf32>) -> tensor<7x21xi64>
  %0 = nn.scatter add %x, %at, %new axis 0 : (tensor<30x21xf32>, tensor<7x21xi64>, tensor<7x21xf32>) -> tensor<30x21xf32>
  return %0 : tensor<30x21xf32>
}
