// Half of the first vector of a row is always padding, and the other half is in some rows.
// RUN: %verify-each %s --target=x86-avx2
// RUN: %verify-each %s --target=x86-avx512 --limit-to-avx2

func.func @words(%x: tensor<3x4x4x104xi32>) -> tensor<4x4x5x112xi32> {
  %0 = nn.pad %x pads [1, 0, 0, 8, 0, 0, 1, 0] value -4.0 : (tensor<3x4x4x104xi32>) -> tensor<4x4x5x112xi32>
  return %0 : tensor<4x4x5x112xi32>
}

func.func @double_words(%x: tensor<3x4x4x108xi64>) -> tensor<4x4x5x112xi64> {
  %0 = nn.pad %x pads [1, 0, 0, 4, 0, 0, 1, 0] value -4.0 : (tensor<3x4x4x108xi64>) -> tensor<4x4x5x112xi64>
  return %0 : tensor<4x4x5x112xi64>
}
