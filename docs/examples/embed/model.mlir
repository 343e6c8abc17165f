// Sums of 3 taps over 8 channels, with a zero of padding at each end.
func.func @main(%x: tensor<1x4x8xf32>, %w: tensor<3x8x1xf32>) -> tensor<1x4x1xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %i: index, %c: index):
    tensor.yield %zero : f32
  } : tensor<1x4x8xf32> to tensor<1x6x8xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x4x1xf32>
  %y = linalg.conv_1d_nwc_wcf ins(%padded, %w : tensor<1x6x8xf32>, tensor<3x8x1xf32>)
      outs(%zeros : tensor<1x4x1xf32>) -> tensor<1x4x1xf32>
  return %y : tensor<1x4x1xf32>
}
