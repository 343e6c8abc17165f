// A convolution and a relu in TOSA, for an image of any size.
func.func @main(%x: tensor<1x?x?x3xf32>) -> tensor<1x?x?x8xf32> {
  %w = "tosa.const"() {values = dense<0.25> : tensor<8x3x3x3xf32>} : () -> tensor<8x3x3x3xf32>
  %b = "tosa.const"() {values = dense<-0.5> : tensor<8xf32>} : () -> tensor<8xf32>
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %c = tosa.conv2d %x, %w, %b, %zero, %zero
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 2>}
      : (tensor<1x?x?x3xf32>, tensor<8x3x3x3xf32>, tensor<8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x?x8xf32>
  %y = tosa.clamp %c {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x?x?x8xf32>) -> tensor<1x?x?x8xf32>
  return %y : tensor<1x?x?x8xf32>
}
