// Functions that compute no tensor stay as they are, so a second run changes nothing.
// RUN: relayout-opt %s --nn-lower-to-x86 -o %t
// RUN: FileCheck %s < %t
// RUN: relayout-opt %t --nn-lower-to-x86 | diff - %t
// RUN: relayout-opt %s --nn-lower-to-gpu --nn-lower-to-gpu | FileCheck %s

// CHECK: func.func private @log_it(i32)
// CHECK: func.func private @library(tensor<?xf32>) -> tensor<?xf32>
func.func private @log_it(i32)
func.func private @library(tensor<?xf32>) -> tensor<?xf32>

// CHECK: func.func @main(%{{.*}}: memref<
func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = nn.relu %x : (tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}
