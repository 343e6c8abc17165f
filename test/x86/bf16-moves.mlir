// A bf16 that is only moved needs nothing from LLVM's run-time library.
// RUN: relayout verify %s --layout=NCHW3c

func.func @main(%x: tensor<3x4x3x1xf32>, %w: tensor<4x3x4x3xf32>) -> tensor<3x3x3x2xf32> {
  %short = nn.cast %w to bf16 : (tensor<4x3x4x3xf32>) -> tensor<4x3x4x3xbf16>
  %y = nn.conv_transpose %x, %short pads [0, 0, 3, 1]
      : (tensor<3x4x3x1xf32>, tensor<4x3x4x3xbf16>) -> tensor<3x3x3x2xf32>
  return %y : tensor<3x3x3x2xf32>
}
