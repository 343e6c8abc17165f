// RUN: relayout-opt %s --nn-optimize='target=aarch64 winograd=false' | FileCheck %s --check-prefix=LAYOUT
// RUN: relayout-opt %s --nn-alter-op-layout='layout=NCHW16c target=aarch64' --nn-lower-to-x86=target=aarch64 \
// RUN:   | FileCheck %s
// RUN: not relayout-opt %s --nn-optimize=target=aarch64-sve 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: %if avx2 %{ relayout verify %s --layout=NCHW16c --target=aarch64 --limit-to-avx2 %}

// UNKNOWN: unknown target {{.*}} aarch64, aarch64-dotprod, aarch64-i8mm
// LAYOUT: nn.conv {{.*}} as <NCHW{{8|16}}c>

// One load gives a pixel's inputs for four steps of the sum, and each FMA takes a lane of it.
// CHECK: affine.for {{.*}} iter_args({{.*}}) -> (vector<4xf32>, vector<4xf32>
// CHECK: %[[INPUTS:.*]] = affine.vector_load %arg0{{.*}} vector<4xf32>
// CHECK-NOT: affine.load
// CHECK: vector.extract %[[INPUTS]][0]
// CHECK: vector.fma {{.*}} : vector<4xf32>
// CHECK: vector.extract %[[INPUTS]][3]
func.func @main(%x: tensor<1x64x12x12xf32>, %w: tensor<64x64x3x3xf32>) -> tensor<1x64x10x10xf32> {
  %0 = nn.conv %x, %w : (tensor<1x64x12x12xf32>, tensor<64x64x3x3xf32>) -> tensor<1x64x10x10xf32>
  return %0 : tensor<1x64x10x10xf32>
}
