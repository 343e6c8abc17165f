// RUN: relayout-opt %s --nn-lower-to-x86 --split-input-file --verify-diagnostics
// RUN: not relayout-opt /dev/null --nn-lower-to-x86=target=z80 2>&1 | FileCheck %s
// CHECK: error: {{.*}}z80

func.func private @opaque(tensor<8xf32>) -> tensor<8xf32>

func.func @foreign(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error@+1 {{'func.call' op}}
  %0 = call @opaque(%x) : (tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// -----

func.func @double(%x: tensor<4xf64>) -> tensor<4xf64> {
  // expected-error@+1 {{kernels compute in f32, not 'f64'}}
  %0 = nn.exp %x : (tensor<4xf64>) -> tensor<4xf64>
  return %0 : tensor<4xf64>
}

// -----

func.func @called(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = nn.exp %x : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

func.func @caller(%x: tensor<4xf32>) {
  // expected-error@+1 {{refers to @called, whose signature changes as it becomes kernels}}
  %0 = call @called(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return
}
