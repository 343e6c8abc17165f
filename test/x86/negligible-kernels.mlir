// A sum that takes next to none of the time gets a small tile, and so little code.
// RUN: split-file %s %t
// RUN: relayout explain %t/alone.mlir --target=x86-avx2 --details | FileCheck %s --check-prefix=ALONE
// RUN: relayout explain %t/beside.mlir --target=x86-avx2 --details | FileCheck %s --check-prefix=BESIDE

// ALONE: loops [12, {{.*}} tile {{([2-9]|12)}}x
// BESIDE-DAG: loops [1024, {{.*}} tile {{[2-9]}}x
// BESIDE-DAG: loops [12, {{.*}} tile 1x1x

//--- alone.mlir
func.func @main(%a: tensor<12x5xf32>, %b: tensor<5x8xf32>) -> tensor<12x8xf32> {
  %0 = nn.matmul %a, %b : (tensor<12x5xf32>, tensor<5x8xf32>) -> tensor<12x8xf32>
  return %0 : tensor<12x8xf32>
}

//--- beside.mlir
!large = tensor<1024x1024xf32>
func.func @main(%a: tensor<12x5xf32>, %b: tensor<5x8xf32>, %x: !large) -> (tensor<12x8xf32>, !large) {
  %0 = nn.matmul %a, %b : (tensor<12x5xf32>, tensor<5x8xf32>) -> tensor<12x8xf32>
  %1 = nn.matmul %x, %x : (!large, !large) -> !large
  return %0, %1 : tensor<12x8xf32>, !large
}
