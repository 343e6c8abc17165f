// RUN: relayout compile %s -o %t.s --emit=asm --mlir-print-ir-after-all --mlir-timing 2>&1 | FileCheck %s
// CHECK: IR Dump After {{.*}} (convert-linalg-to-nn)
// CHECK: IR Dump After {{.*}} (nn-alter-op-layout)
// CHECK: IR Dump After {{.*}} (nn-schedule-x86)
// CHECK: IR Dump After {{.*}} (nn-lower-x86-kernels)
// CHECK: IR Dump After {{.*}} (nn-convert-kernels-to-llvm)
// One report covers every step.
// CHECK:     Execution time report
// CHECK-NOT: Execution time report
// CHECK:     AlterOpLayoutPass
// CHECK-NOT: Execution time report
// CHECK:     LowerX86KernelsPass
// CHECK-NOT: Execution time report

// RUN: relayout verify %s --mlir-print-ir-before=nn-alter-op-layout 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ONE --implicit-check-not='IR Dump'
// ONE: IR Dump Before {{.*}} (nn-alter-op-layout)

// RUN: not relayout explain %s --mlir-print-ir-after=nn-optimise 2>&1 | FileCheck %s --check-prefix=TYPO
// TYPO: nn-optimise
// RUN: not relayout explain %s --mlir-print-ir-after-all --mlir-print-ir-module-scope 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SCOPE
// SCOPE: error: {{.*}}multi-threading
// RUN: relayout --help | FileCheck %s --check-prefix=HELP
// HELP: --mlir-print-ir-after-all

func.func @main(%x: tensor<1x6x8xf32>, %w: tensor<3x8x8xf32>) -> tensor<1x4x8xf32> {
  %zeros = arith.constant dense<0.0> : tensor<1x4x8xf32>
  %y = linalg.conv_1d_nwc_wcf ins(%x, %w : tensor<1x6x8xf32>, tensor<3x8x8xf32>)
      outs(%zeros : tensor<1x4x8xf32>) -> tensor<1x4x8xf32>
  return %y : tensor<1x4x8xf32>
}
