// RUN: %run-upstream %s 2 --nn-use-winograd=points=6
// RUN: %run-upstream %s 2 --nn-use-winograd=points=4 --nn-alter-op-layout=layout=NCHW2c
// RUN: relayout-opt %s --nn-use-winograd=points=6 --convert-nn-to-linalg | FileCheck %s

// CHECK: nn.deferred, nn.kind = "winograd_input"
// CHECK-NOT: nn.deferred
// CHECK: nn.kind = "winograd_output"
func.func @main(%x: tensor<?x2x9xf32>) -> tensor<?x2x9xf32> {
  %w = arith.constant dense<[[[1.0, -2.0, 3.0], [4.0, 5.0, -6.0]], [[7.0, 8.0, 9.0], [-3.0, 1.0, 4.0]]]> : tensor<2x2x3xf32>
  %0 = nn.conv %x, %w pads [1, 1] : (tensor<?x2x9xf32>, tensor<2x2x3xf32>) -> tensor<?x2x9xf32>
  return %0 : tensor<?x2x9xf32>
}
