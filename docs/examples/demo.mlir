// A residual block, as in an image generator, that adds one plane of noise to
// every channel. The weights are arguments, so `relayout` fills them with
// seeded random values and a wrong layout gives a wrong result.
func.func @demo(%image: tensor<1x3x32x32xf32>, %noise: tensor<1x1x32x32xf32>,
                %w0: tensor<16x3x3x3xf32>, %w1: tensor<16x16x3x3xf32>,
                %w2: tensor<16x16x3x3xf32>, %w3: tensor<3x16x1x1xf32>)
    -> tensor<1x3x32x32xf32> {
  %stem = nn.conv %image, %w0 pads [1, 1, 1, 1]
      : (tensor<1x3x32x32xf32>, tensor<16x3x3x3xf32>) -> tensor<1x16x32x32xf32>
  %first = nn.conv %stem, %w1 pads [1, 1, 1, 1]
      : (tensor<1x16x32x32xf32>, tensor<16x16x3x3xf32>) -> tensor<1x16x32x32xf32>
  %noisy = nn.add %first, %noise
      : (tensor<1x16x32x32xf32>, tensor<1x1x32x32xf32>) -> tensor<1x16x32x32xf32>
  %active = nn.relu %noisy : (tensor<1x16x32x32xf32>) -> tensor<1x16x32x32xf32>
  %second = nn.conv %active, %w2 pads [1, 1, 1, 1]
      : (tensor<1x16x32x32xf32>, tensor<16x16x3x3xf32>) -> tensor<1x16x32x32xf32>
  %sum = nn.add %second, %stem
      : (tensor<1x16x32x32xf32>, tensor<1x16x32x32xf32>) -> tensor<1x16x32x32xf32>
  %rgb = nn.conv %sum, %w3
      : (tensor<1x16x32x32xf32>, tensor<3x16x1x1xf32>) -> tensor<1x3x32x32xf32>
  return %rgb : tensor<1x3x32x32xf32>
}
