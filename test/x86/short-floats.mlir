// Arithmetic on 16-bit floats is done in f32, and so needs nothing from LLVM's run-time library.
// RUN: relayout-opt %s --nn-lower-to-x86 --nn-lower-x86-to-llvm | FileCheck %s --implicit-check-not=llvm.fptrunc
// RUN: relayout compile %s -o %t.so

// CHECK: llvm.sitofp {{.*}}i64{{.*}} to {{.*}}f32
func.func @main(%i: tensor<19xi64>, %b: tensor<19xi1>, %x: tensor<19xbf16>)
    -> (tensor<19xbf16>, tensor<19xbf16>, tensor<19xi1>, tensor<19xbf16>) {
  %0 = nn.cast %i to bf16 : (tensor<19xi64>) -> tensor<19xbf16>
  %1 = nn.cast %b to bf16 : (tensor<19xi1>) -> tensor<19xbf16>
  %2 = nn.cast %x to i1 : (tensor<19xbf16>) -> tensor<19xi1>
  // This has no form in nn, whose own ops are widened earlier.
  %3 = linalg.map { math.cosh } ins(%x : tensor<19xbf16>) outs(%x : tensor<19xbf16>)
  return %0, %1, %2, %3 : tensor<19xbf16>, tensor<19xbf16>, tensor<19xi1>, tensor<19xbf16>
}
