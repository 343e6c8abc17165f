// RUN: relayout-opt %s --nn-combine-parallel-conv=policy=branches %remarks=nn-combine-parallel-conv | FileCheck %s --check-prefix=APART
// RUN: relayout-opt %s --nn-combine-parallel-conv | FileCheck %s --check-prefix=APART
// RUN: relayout-opt %s --nn-combine-parallel-conv="policy=never min-branches=2" | FileCheck %s --check-prefix=APART
// RUN: relayout-opt %s --nn-combine-parallel-conv="policy=branches min-branches=2" | FileCheck %s --check-prefix=MERGED
// RUN: relayout-opt %s --nn-combine-parallel-conv="policy=always min-branches=9" | FileCheck %s --check-prefix=MERGED
// RUN: relayout verify %s --passes='nn-combine-parallel-conv{policy=always}'

// The first convolution of a ResNet bottleneck, and the projection beside it.
// APART: nn.conv {{.*}} -> tensor<1x64x2x2xf32>
// APART: nn.conv {{.*}} -> tensor<1x256x2x2xf32>
// MERGED: nn.conv {{.*}} -> tensor<1x320x2x2xf32>
// MERGED-NOT: nn.conv
func.func @main(%x: tensor<1x64x2x2xf32>, %a: tensor<64x64x1x1xf32>, %b: tensor<256x64x1x1xf32>)
    -> (tensor<1x64x2x2xf32>, tensor<1x256x2x2xf32>) {
  // expected-remark@+1 {{2 branch(es) are fewer than the 3 needed}}
  %0 = nn.conv %x, %a : (tensor<1x64x2x2xf32>, tensor<64x64x1x1xf32>) -> tensor<1x64x2x2xf32>
  %1 = nn.conv %x, %b : (tensor<1x64x2x2xf32>, tensor<256x64x1x1xf32>) -> tensor<1x256x2x2xf32>
  return %0, %1 : tensor<1x64x2x2xf32>, tensor<1x256x2x2xf32>
}
