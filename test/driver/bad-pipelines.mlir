// RUN: not relayout-opt %s --pass-pipeline='builtin.module(func.func(nn-lower-to-x86))' 2>&1 | FileCheck %s
// RUN: not relayout-opt %s --pass-pipeline='builtin.module(func.func(nn-lower-x86-to-llvm))' 2>&1 | FileCheck %s
// RUN: not relayout-opt %s --pass-pipeline='builtin.module(func.func(nn-lower-to-gpu))' 2>&1 | FileCheck %s
// RUN: not relayout-opt %s --pass-pipeline='builtin.module(func.func(nn-raise))' 2>&1 | FileCheck %s
// CHECK: error: nn-{{.*}} runs on 'builtin.module', but is nested under 'func.func'

// RUN: relayout-opt %s --nn-use-winograd=points=5 2>&1 | grep 'warning: .*points'
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW4h 2>&1 | grep 'warning: layout=NCHW4h is ignored'
// RUN: relayout-opt %s --nn-optimize=kernel-layout=OIHW2h 2>&1 | grep 'warning: kernel-layout=OIHW2h is ignored'

func.func @main(%x: tensor<1x8x6x6xf32>, %w: tensor<8x8x3x3xf32>) -> tensor<1x8x4x4xf32> {
  %y = nn.conv %x, %w : (tensor<1x8x6x6xf32>, tensor<8x8x3x3xf32>) -> tensor<1x8x4x4xf32>
  return %y : tensor<1x8x4x4xf32>
}
