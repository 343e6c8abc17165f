// REQUIRES: avx2
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c --nn-lower-to-x86 | mlir-opt | FileCheck %s -DLANES=8
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW16c --nn-lower-to-x86=target=x86-avx512 | FileCheck %s -DLANES=16
// RUN: relayout-opt %s --nn-optimize --nn-lower-to-x86 --nn-lower-x86-to-llvm | FileCheck %s --check-prefix=LLVM
// RUN: relayout verify %s --layout=NCHW8c --target=x86-avx2
// RUN: relayout verify %s --layout=NCHW16c --target=x86-avx512 --limit-to-avx2

// The sums stay in registers, as the values that a loop carries.
// CHECK: affine.for {{.*}} iter_args({{.*}}) -> (vector<[[LANES]]xf32>, vector<[[LANES]]xf32>
// CHECK: vector.fma {{.*}} : vector<[[LANES]]xf32>
// CHECK: affine.yield
// LLVM: llvm.intr.fmuladd
func.func @main(%x: tensor<1x32x8x8xf32>, %w: tensor<32x32x1x3xf32>) -> tensor<1x32x8x6xf32> {
  %0 = nn.conv %x, %w : (tensor<1x32x8x8xf32>, tensor<32x32x1x3xf32>) -> tensor<1x32x8x6xf32>
  return %0 : tensor<1x32x8x6xf32>
}
