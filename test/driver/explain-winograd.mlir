// Under Winograd's algorithm, a convolution is still listed as the model has it.
// RUN: relayout explain %s --target=x86-avx2 --json | FileCheck %s
// RUN: not relayout compile %s --name=int -o %t.so 2>&1 | FileCheck %s --check-prefix=KEYWORD

// CHECK: "name": "wide",
// CHECK-NEXT: "kind": "dense",
// CHECK-NEXT: "in_channels": 16,
// CHECK-NEXT: "out_channels": 32,
// CHECK-NEXT: "groups": 1,
// CHECK: "algorithm": "winograd"
// CHECK-NOT: "in_channels"
// KEYWORD: --name must be a C identifier, not 'int'
func.func @main(%x: tensor<1x16x130x130xf32>) -> tensor<1x32x128x128xf32> {
  %w = arith.constant dense<0.5> : tensor<32x16x3x3xf32>
  %0 = nn.conv %x, %w : (tensor<1x16x130x130xf32>, tensor<32x16x3x3xf32>) -> tensor<1x32x128x128xf32> loc("wide")
  return %0 : tensor<1x32x128x128xf32>
}
