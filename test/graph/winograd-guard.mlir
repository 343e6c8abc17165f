// RUN: relayout-opt %s --nn-use-winograd=points=6 --nn-fold-constants > %t
// RUN: FileCheck %s < %t
// RUN: relayout-opt %t --nn-optimize | FileCheck %s --check-prefix=AGAIN
// RUN: relayout-opt %t --convert-nn-to-linalg | FileCheck %s --check-prefix=LINALG
// RUN: relayout-opt %t --convert-nn-to-linalg --nn-form-kernels --nn-fuse-kernels | FileCheck %s --check-prefix=KERNEL
// RUN: relayout verify %s --passes='nn-use-winograd{points=6},nn-alter-op-layout'
// RUN: relayout verify %s --passes='nn-use-winograd{points=4}' --target=opencl
// RUN: %run-upstream %s 1 --nn-use-winograd=points=6

// A tile has 4 outputs, so an output's reach is its 3 taps and 3 more on each side.
// Each of the two groups has its own energy, and both must pass.
// CHECK: %[[ENERGY:.*]] = nn.conv {{.*}} groups 2 {{.*}} tensor<2x1x1x1xf32>
// CHECK: %[[ROWS:.*]] = nn.conv %[[ENERGY]], {{.*}} pads [0, 4, 0, 4] groups 2 {{.*}} tensor<4x1x1x9xf32>
// CHECK: %[[EXCESS:.*]] = nn.conv %[[ROWS]], {{.*}} pads [4, 0, 4, 0] groups 2 {{.*}} tensor<2x2x9x1xf32>
// CHECK: %[[WORST:.*]] = nn.reduce max %[[EXCESS]] axes [1]
// CHECK: nn.compare le %[[WORST]]
// CHECK: %[[SOUND:.*]] = nn.min
// CHECK-NEXT: %[[DIRECT:.*]] = nn.conv {{.*}} {nn.rare}
// CHECK: %[[FAST:.*]] = nn.winograd_output
// CHECK-NEXT: nn.select %[[SOUND]], %[[FAST]], %[[DIRECT]] {nn.rare}

// AGAIN-COUNT-1: nn.winograd_input
// AGAIN-NOT: nn.winograd_input

// LINALG: winograd_output
// LINALG: scf.if
// LINALG-NEXT: scf.yield
// LINALG-NEXT: else
// LINALG: linalg.depthwise_conv
// LINALG: arith.select {{.*}} {nn.rare}
// LINALG: scf.yield

// The select and the relu join the last transform.
// KERNEL-NOT: scf.if
// KERNEL: kernel.need unless
// KERNEL-NOT: kernel.need
// KERNEL-COUNT-16: arith.select {{.*}} {nn.rare}
// KERNEL-NOT: kernel.stage

// One pixel is NaN, and only the nine outputs that read it may be.
!x = tensor<1x2x7x9xf32>
func.func @main(%input: !x) -> !x {
  %w = arith.constant dense<[[[[1.0, -2.0, 3.0], [4.0, 5.0, -6.0], [7.0, 8.0, 9.0]]],
                             [[[-3.0, 1.0, 4.0], [1.0, -5.0, 9.0], [2.0, 6.0, -5.0]]]]> : tensor<2x1x3x3xf32>
  %nan = arith.constant dense<0x7FC00000> : tensor<1x1x1x1xf32>
  %one = nn.pad %nan pads [0, 0, 2, 5, 0, 0, 4, 3] value 0.0 : (tensor<1x1x1x1xf32>) -> tensor<1x1x7x9xf32>
  %x = nn.add %input, %one : (!x, tensor<1x1x7x9xf32>) -> !x
  %c = nn.conv %x, %w pads [1, 1, 1, 1] groups 2 : (!x, tensor<2x1x3x3xf32>) -> !x
  %y = nn.relu %c : (!x) -> !x
  return %y : !x
}
