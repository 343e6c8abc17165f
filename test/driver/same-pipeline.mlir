// relayout-opt makes the kernels that relayout ships. These are large enough to run tile by tile.
// DEFINE: %{last} = --mlir-print-ir-after=nn-lower-x86-kernels --mlir-print-ir-tree-dir
// RUN: rm -rf %t
// RUN: relayout compile %s -o %t.ll --emit=llvm --target=x86-avx2 %{last}=%t/shipped
// RUN: relayout-opt %s --nn-optimize --nn-lower-to-x86 -o /dev/null %{last}=%t/own
// RUN: diff -r %t/shipped %t/own
// RUN: cat %t/own/*/*.mlir | FileCheck %s

// CHECK: nn.scratch
func.func @model_graph(%q: tensor<2x1000x16xf32>, %k: tensor<2x16x1000xf32>) -> tensor<2x1000x16xf32> {
  %0 = nn.matmul %q, %k : (tensor<2x1000x16xf32>, tensor<2x16x1000xf32>) -> tensor<2x1000x1000xf32>
  %1 = nn.matmul %0, %q : (tensor<2x1000x1000xf32>, tensor<2x1000x16xf32>) -> tensor<2x1000x16xf32>
  return %1 : tensor<2x1000x16xf32>
}
