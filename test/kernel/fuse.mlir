// RUN: relayout-opt %s --convert-nn-to-linalg --nn-form-kernels --nn-fuse-kernels --nn-simplify-kernels \
// RUN:   | FileCheck %s --implicit-check-not=kernel.stage --implicit-check-not=memref.alloc

// An elementwise user joins its producer, and a transpose moves the store.
// CHECK-LABEL: func.func @epilogue(
// CHECK: kernel.stage [4, 2]
// CHECK:   %[[SUM:.*]] = kernel.reduce [3]
// CHECK:   %[[EXP:.*]] = math.exp %[[SUM]]
// CHECK:   kernel.store %[[EXP]], %arg2[2 * i0 + i1]
func.func @epilogue(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) -> tensor<4x2xf32> {
  %p = nn.matmul %a, %b : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  %e = nn.exp %p : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %y = nn.transpose %e [1, 0] : (tensor<2x4xf32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// A value with two users is stored once, and neither user joins it.
// CHECK-LABEL: func.func @shared(
// CHECK: %[[P:.*]] = memref.alloc() : memref<8xf32>
// CHECK: kernel.stage
// CHECK:   kernel.store %{{.*}}, %[[P]]
// CHECK: kernel.stage [8]
// CHECK:   kernel.load %[[P]][i0]
// CHECK: kernel.stage [8]
// CHECK:   kernel.load %[[P]][i0]
func.func @shared(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) -> (tensor<2x4xf32>, tensor<2x4xf32>) {
  %p = nn.matmul %a, %b : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  %e = nn.exp %p : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %n = nn.neg %p : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return %e, %n : tensor<2x4xf32>, tensor<2x4xf32>
}

// A slice of a pending result crops the loops, so what it drops is never computed.
// CHECK-LABEL: func.func @crop(
// CHECK: kernel.stage [3]
// CHECK:   kernel.load %arg0[i0 + 2]
// CHECK:   kernel.store %{{.*}}, %arg1[i0] : memref<3xf32>
func.func @crop(%x: tensor<8xf32>) -> tensor<3xf32> {
  %e = nn.exp %x : (tensor<8xf32>) -> tensor<8xf32>
  %y = nn.slice %e axis 0 start 2 extent 3 : (tensor<8xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// The parts of a concat are stored in their places.
// CHECK-LABEL: func.func @concat(
// CHECK: kernel.stage [2, 3]
// CHECK:   kernel.store %{{.*}}, %arg2[5 * i0 + i1]
// CHECK: kernel.stage [2, 2]
// CHECK:   kernel.store %{{.*}}, %arg2[5 * i0 + i1 + 3]
func.func @concat(%a: tensor<2x3xf32>, %b: tensor<2x2xf32>) -> tensor<2x5xf32> {
  %e = nn.exp %a : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %n = nn.neg %b : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %y = nn.concat %e, %n axis 1 : (tensor<2x3xf32>, tensor<2x2xf32>) -> tensor<2x5xf32>
  return %y : tensor<2x5xf32>
}

// The slices of a merged convolution are stored straight to their places.
// CHECK-LABEL: func.func @merged(
// CHECK: kernel.stage
// CHECK:   kernel.reduce
// CHECK-DAG: kernel.store %{{.*}}, %arg2[{{.*}}] if
// CHECK-DAG: kernel.store %{{.*}}, %arg3[{{.*}}] if
func.func @merged(%a: tensor<4x3xf32>, %b: tensor<3x8xf32>) -> (tensor<4x2xf32>, tensor<4x6xf32>) {
  %p = nn.matmul %a, %b : (tensor<4x3xf32>, tensor<3x8xf32>) -> tensor<4x8xf32>
  %l = nn.slice %p axis 1 start 0 extent 2 : (tensor<4x8xf32>) -> tensor<4x2xf32>
  %r = nn.slice %p axis 1 start 2 extent 6 : (tensor<4x8xf32>) -> tensor<4x6xf32>
  return %l, %r : tensor<4x2xf32>, tensor<4x6xf32>
}
