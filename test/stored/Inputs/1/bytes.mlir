module {
  func.func @main(%arg0: tensor<1x8x5xf32>, %arg1: tensor<8x8x3xsi8>, %arg2: tensor<f32>, %arg3: tensor<i8>) -> tensor<1x8x3xf32> {
    %0 = nn.quantize %arg0, %arg2, %arg3 : (tensor<1x8x5xf32>, tensor<f32>, tensor<i8>) -> tensor<1x8x5xi8>
    %1 = nn.layout_transform %0 : (tensor<1x8x5xi8> as <NCW>) -> tensor<1x1x5x8xi8> as <NCW8c>
    %2 = nn.cast %arg3 to i32 : (tensor<i8>) -> tensor<i32>
    %3 = nn.conv %1, %arg1 kind dense : (tensor<1x1x5x8xi8> as <NCW8c>, tensor<8x8x3xsi8> as <OIW>) -> tensor<1x1x3x8xi32> as <NCW8c>
    %cst = arith.constant dense_resource<wcf806cd615> : tensor<1x1x3x2x8x4xsi8>
    %4 = nn.conv %1, %cst kind dense : (tensor<1x1x5x8xi8> as <NCW8c>, tensor<1x1x3x2x8x4xsi8> as <OIW2i8o4i, pad O = 7>) -> tensor<1x1x3x8xi32> as <NCW8c, pad C = 7>
    %cst_0 = arith.constant dense<[[[[-1, 0, 0, 0, 0, 0, 0, 0]]]]> : tensor<1x1x1x8xi32>
    %5 = nn.mul %4, %cst_0 : (tensor<1x1x3x8xi32> as <NCW8c, pad C = 7>, tensor<1x1x1x8xi32> as <NCW8c, pad C = 7>) -> tensor<1x1x3x8xi32> as <NCW8c, pad C = 7>
    %6 = nn.layout_transform %5 : (tensor<1x1x3x8xi32> as <NCW8c, pad C = 7>) -> tensor<1x1x3x1xi32> as <NCW1c>
    %7 = nn.sub %3, %6 : (tensor<1x1x3x8xi32> as <NCW8c>, tensor<1x1x3x1xi32> as <NCW1c>) -> tensor<1x1x3x8xi32> as <NCW8c>
    %cst_1 = arith.constant dense<-1> : tensor<1x1x1x1xi32>
    %8 = nn.cast %arg1 to i32 : (tensor<8x8x3xsi8>) -> tensor<8x8x3xi32>
    %9 = nn.layout_transform %8 : (tensor<8x8x3xi32> as <NCW>) -> tensor<8x1x3x8xi32> as <NCW8c>
    %10 = nn.sub %9, %cst_1 : (tensor<8x1x3x8xi32> as <NCW8c>, tensor<1x1x1x1xi32> as <NCW1c>) -> tensor<8x1x3x8xi32> as <NCW8c>
    %11 = nn.reduce sum %10 axes [1, 2] : (tensor<8x1x3x8xi32> as <NCW8c>) -> tensor<8x1x1x1xi32> as <NCW1c>
    %12 = nn.layout_transform %11 : (tensor<8x1x1x1xi32> as <NCW1c>) -> tensor<1x1x1x8xi32> as <NCW8n>
    %13 = nn.reshape %12 to [1, 8, 1] : (tensor<1x1x1x8xi32> as <NCW8n>) -> tensor<1x1x1x8xi32> as <NCW8c>
    %14 = nn.mul %13, %2 : (tensor<1x1x1x8xi32> as <NCW8c>, tensor<i32>) -> tensor<1x1x1x8xi32> as <NCW8c>
    %15 = nn.sub %7, %14 : (tensor<1x1x3x8xi32> as <NCW8c>, tensor<1x1x1x8xi32> as <NCW8c>) -> tensor<1x1x3x8xi32> as <NCW8c>
    %16 = nn.reshape %arg2 to [1, 1, 1] : (tensor<f32>) -> tensor<1x1x1xf32>
    %17 = nn.mul %16, %arg2 : (tensor<1x1x1xf32>, tensor<f32>) -> tensor<1x1x1xf32>
    %18 = nn.layout_transform %17 : (tensor<1x1x1xf32> as <NCW>) -> tensor<1x1x1x1xf32> as <NCW1c>
    %cst_2 = arith.constant dense<0> : tensor<i32>
    %19 = nn.dequantize %15, %18, %cst_2 : (tensor<1x1x3x8xi32> as <NCW8c>, tensor<1x1x1x1xf32> as <NCW1c>, tensor<i32>) -> tensor<1x1x3x8xf32> as <NCW8c>
    %20 = nn.layout_transform %19 : (tensor<1x1x3x8xf32> as <NCW8c>) -> tensor<1x8x3xf32> as <NCW>
    return %20 : tensor<1x8x3xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      wcf806cd615: "0x01000000010101010000000000000000000000000000000000000000000000000000000001010101000000000000000000000000000000000000000000000000000000000101010100000000000000000000000000000000000000000000000000000000010101010000000000000000000000000000000000000000000000000000000001010101000000000000000000000000000000000000000000000000000000000101010100000000000000000000000000000000000000000000000000000000"
    }
  }
#-}

