// A stem and a depthwise-separable residual block, with constant weights.
func.func @stem(%image: tensor<1x3x28x28xf32> {nn.name = "image"})
    -> (tensor<1x128x14x14xf32> {nn.name = "features"}) {
  %w0 = arith.constant dense<0.125> : tensor<128x3x3x3xf32>
  %w1 = arith.constant dense<0.25> : tensor<128x1x3x3xf32>
  %w2 = arith.constant dense<0.5> : tensor<128x128x1x1xf32>
  %stem = nn.conv %image, %w0 strides [2, 2] pads [1, 1, 1, 1]
      : (tensor<1x3x28x28xf32>, tensor<128x3x3x3xf32>) -> tensor<1x128x14x14xf32>
      loc("stem")
  %depthwise = nn.conv %stem, %w1 pads [1, 1, 1, 1] groups 128
      : (tensor<1x128x14x14xf32>, tensor<128x1x3x3xf32>) -> tensor<1x128x14x14xf32>
      loc("depthwise")
  %pointwise = nn.conv %depthwise, %w2
      : (tensor<1x128x14x14xf32>, tensor<128x128x1x1xf32>) -> tensor<1x128x14x14xf32>
      loc("pointwise")
  %sum = nn.add %pointwise, %stem
      : (tensor<1x128x14x14xf32>, tensor<1x128x14x14xf32>) -> tensor<1x128x14x14xf32>
      loc("residual")
  return %sum : tensor<1x128x14x14xf32>
}
