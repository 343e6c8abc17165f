// REQUIRES: avx2
// Each output is written, even if no kernel computes it or another has its value.
// RUN: %verify-each %s --target=x86-avx2

!x = tensor<1x3x5xf32>

func.func @input_and_constant(%x: !x) -> (!x, tensor<2xf32>) {
  %c = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  return %x, %c : !x, tensor<2xf32>
}

func.func @one_value_twice(%x: !x) -> (!x, !x, tensor<15xf32>) {
  %0 = nn.relu %x : (!x) -> !x
  %1 = nn.reshape %0 to [15] : (!x) -> tensor<15xf32>
  return %0, %0, %1 : !x, !x, tensor<15xf32>
}

func.func @part_of_another_output(%x: !x) -> (!x, tensor<1x6x5xf32>, tensor<1x2x5xf32>) {
  %0 = nn.neg %x : (!x) -> !x
  %1 = nn.concat %0, %0 axis 1 : (!x, !x) -> tensor<1x6x5xf32>
  %2 = nn.slice %1 axis 1 start 2 extent 2 : (tensor<1x6x5xf32>) -> tensor<1x2x5xf32>
  return %0, %1, %2 : !x, tensor<1x6x5xf32>, tensor<1x2x5xf32>
}

func.func @scalars(%x: tensor<f32>) -> (tensor<f32>, tensor<i1>) {
  %0 = nn.exp %x : (tensor<f32>) -> tensor<f32>
  %1 = nn.compare lt %x, %0 : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return %0, %1 : tensor<f32>, tensor<i1>
}
