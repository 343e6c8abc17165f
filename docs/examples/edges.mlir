// The strength of the vertical edges in a batch of grey images.
func.func @main(%image: tensor<?x1x32x32xf32> {nn.name = "image"}) -> tensor<?x1x30x30xf32> {
  %sobel = arith.constant dense<[[[[-1.0, 0.0, 1.0], [-2.0, 0.0, 2.0], [-1.0, 0.0, 1.0]]]]>
      : tensor<1x1x3x3xf32>
  %slope = nn.conv %image, %sobel
      : (tensor<?x1x32x32xf32>, tensor<1x1x3x3xf32>) -> tensor<?x1x30x30xf32>
  %edges = nn.abs %slope : (tensor<?x1x30x30xf32>) -> tensor<?x1x30x30xf32>
  return %edges : tensor<?x1x30x30xf32>
}
