// relayout-opt makes the kernels that relayout ships. These are large enough to run tile by tile.
// DEFINE: %{last} = --mlir-print-ir-after=nn-lower-x86-kernels --mlir-print-ir-tree-dir
// RUN: rm -rf %t && mkdir %t
// RUN: relayout compile %s -o %t.ll --emit=llvm --target=x86-avx2 %{last}=%t/shipped
// RUN: relayout-opt %s --nn-optimize --nn-lower-to-x86 -o /dev/null %{last}=%t/own
// RUN: diff -r %t/shipped %t/own
// RUN: cat %t/own/*/*.mlir | FileCheck %s

// CHECK: nn.scratch
func.func @model_graph(%q: tensor<8x1000x16xf32>, %k: tensor<8x16x1000xf32>) -> tensor<8x1000x16xf32> {
  %0 = nn.matmul %q, %k : (tensor<8x1000x16xf32>, tensor<8x16x1000xf32>) -> tensor<8x1000x1000xf32>
  %1 = nn.softmax %0 axis 2 : (tensor<8x1000x1000xf32>) -> tensor<8x1000x1000xf32>
  %2 = nn.matmul %1, %q : (tensor<8x1000x1000xf32>, tensor<8x1000x16xf32>) -> tensor<8x1000x16xf32>
  return %2 : tensor<8x1000x16xf32>
}
