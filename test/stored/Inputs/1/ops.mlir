module {
  func.func @conv(%arg0: tensor<1x8x6x6xf32>, %arg1: tensor<4x8x3x3xf32>) {
    %0 = nn.conv %arg0, %arg1 : (tensor<1x8x6x6xf32>, tensor<4x8x3x3xf32>) -> tensor<1x4x4x4xf32>
    %1 = nn.conv %arg0, %arg1 strides [2, 1] dilations [1, 2] pads [1, 0, 2, 0] : (tensor<1x8x6x6xf32>, tensor<4x8x3x3xf32>) -> tensor<1x4x4x2xf32>
    %2 = nn.conv %arg0, %arg1 pads [-1, 0, 0, -2] kind dense : (tensor<1x8x6x6xf32>, tensor<4x8x3x3xf32>) -> tensor<1x4x3x2xf32>
    return
  }
  func.func @conv_kinds(%arg0: tensor<1x8x6x6xf32>, %arg1: tensor<6x4x1x1xf32>, %arg2: tensor<16x1x3x3xf32>) {
    %0 = nn.conv %arg0, %arg1 groups 2 kind grouped : (tensor<1x8x6x6xf32>, tensor<6x4x1x1xf32>) -> tensor<1x6x6x6xf32>
    %1 = nn.conv %arg0, %arg2 groups 8 kind depthwise : (tensor<1x8x6x6xf32>, tensor<16x1x3x3xf32>) -> tensor<1x16x4x4xf32>
    return
  }
  func.func @conv_1d_dynamic(%arg0: tensor<?x8x?xf16>, %arg1: tensor<4x8x3xf16>) {
    %0 = nn.conv %arg0, %arg1 strides [2] : (tensor<?x8x?xf16>, tensor<4x8x3xf16>) -> tensor<?x4x?xf16>
    return
  }
  func.func @conv_3d(%arg0: tensor<1x4x5x6x2xf32>, %arg1: tensor<1x2x3x2x7xf32>) {
    %0 = nn.conv %arg0, %arg1 : (tensor<1x4x5x6x2xf32> as <NDHWC>, tensor<1x2x3x2x7xf32> as <DHWIO>) -> tensor<1x4x4x4x7xf32> as <NDHWC>
    return
  }
  func.func @conv_partial_block(%arg0: tensor<1x3x6x6xf32>, %arg1: tensor<2x3x3x3x8xf32>) {
    %0 = nn.conv %arg0, %arg1 : (tensor<1x3x6x6xf32> as <NCHW>, tensor<2x3x3x3x8xf32> as <OIHW8o, pad O = 4>) -> tensor<1x2x4x4x8xf32> as <NCHW8c, pad C = 4>
    return
  }
  func.func @conv_group_axis(%arg0: tensor<1x2x6x6x4xf32>, %arg1: tensor<2x1x4x3x3x4xf32>) {
    %0 = nn.conv %arg0, %arg1 groups 2 : (tensor<1x2x6x6x4xf32> as <NCHW4c>, tensor<2x1x4x3x3x4xf32> as <GOIHW4o>) -> tensor<1x2x4x4x4xf32> as <NCHW4c>
    return
  }
  func.func @conv_transpose(%arg0: tensor<1x8x6x6xf32>, %arg1: tensor<8x3x3x3xf32>) {
    %0 = nn.conv_transpose %arg0, %arg1 strides [2, 2] pads [1, 1, 0, -1] groups 2 : (tensor<1x8x6x6xf32>, tensor<8x3x3x3xf32>) -> tensor<1x6x12x13xf32>
    return
  }
  func.func @overlap_add(%arg0: tensor<1x8x5xf32>) {
    %0 = nn.overlap_add %arg0 size [4] strides [2] pads [1, 1] : (tensor<1x8x5xf32>) -> tensor<1x2x10xf32>
    return
  }
  func.func @pool(%arg0: tensor<1x8x6x6xf32>, %arg1: tensor<1x2x6x6x4xf32>) {
    %0 = nn.pool max %arg0 size [3, 3] strides [2, 2] : (tensor<1x8x6x6xf32>) -> tensor<1x8x2x2xf32>
    %1 = nn.pool max %arg0 size [3, 3] strides [2, 2] ceil_mode : (tensor<1x8x6x6xf32>) -> tensor<1x8x3x3xf32>
    %2 = nn.pool mean %arg1 size [2, 2] pads [1, 0, 0, 0] count_pads : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x2x6x5x4xf32> as <NCHW4c>
    return
  }
  func.func @resize(%arg0: tensor<1x8x6x6xf32>) {
    %0 = nn.resize floor %arg0 axis 2 extent 12 origin 0.000000e+00 step 5.000000e-01 : (tensor<1x8x6x6xf32>) -> tensor<1x8x12x6xf32>
    %1 = nn.resize cubic %arg0 axis 3 extent 3 origin 5.000000e-01 step 2.000000e+00 cubic_coefficient -5.000000e-01 exclude_outside antialias : (tensor<1x8x6x6xf32>) -> tensor<1x8x6x3xf32>
    return
  }
  func.func @layout_transform(%arg0: tensor<?x24x8x8xf32>) {
    %0 = nn.layout_transform %arg0 : (tensor<?x24x8x8xf32> as <NCHW>) -> tensor<?x2x8x8x16xf32> as <NCHW16c, pad C = 8>
    %1 = nn.layout_transform %0 : (tensor<?x2x8x8x16xf32> as <NCHW16c, pad C = 8>) -> tensor<?x8x8x24xf32> as <NHWC>
    return
  }
  func.func @reshape(%arg0: tensor<1x8x6x6xf32>, %arg1: tensor<?x3x4xf32>, %arg2: tensor<1x1xf32>) {
    %0 = nn.reshape %arg0 to [2, -1] : (tensor<1x8x6x6xf32>) -> tensor<2x144xf32>
    %1 = nn.reshape %arg1 to [0, -1] : (tensor<?x3x4xf32>) -> tensor<?x12xf32>
    %2 = nn.reshape %arg1 to [-1, 6] : (tensor<?x3x4xf32>) -> tensor<?x6xf32>
    %3 = nn.reshape %arg2 to [] : (tensor<1x1xf32>) -> tensor<f32>
    return
  }
  func.func @transpose(%arg0: tensor<1x8x6x6xf32>) {
    %0 = nn.transpose %arg0 [0, 2, 3, 1] : (tensor<1x8x6x6xf32>) -> tensor<1x6x6x8xf32>
    %1 = nn.transpose %0 [0, 3, 1, 2] : (tensor<1x6x6x8xf32> as <NCHW>) -> tensor<1x6x6x8xf32> as <NHWC>
    return
  }
  func.func @shuffle(%arg0: tensor<1x8x6x6xf32>) {
    %0 = nn.shuffle %arg0 axis 1 groups 2 : (tensor<1x8x6x6xf32>) -> tensor<1x8x6x6xf32>
    return
  }
  func.func @concat(%arg0: tensor<1x8x6x6xf32>, %arg1: tensor<1x2x6x6x4xf32>, %arg2: tensor<1x1x6x6x4xf32>) {
    %0 = nn.concat %arg0, %arg0, %arg0 axis 2 : (tensor<1x8x6x6xf32>, tensor<1x8x6x6xf32>, tensor<1x8x6x6xf32>) -> tensor<1x8x18x6xf32>
    %1 = nn.concat %arg1, %arg2 axis 1 : (tensor<1x2x6x6x4xf32> as <NCHW4c>, tensor<1x1x6x6x4xf32> as <NCHW4c, pad C = 1>) -> tensor<1x3x6x6x4xf32> as <NCHW4c, pad C = 1>
    return
  }
  func.func @slice(%arg0: tensor<1x8x6x6xf32>, %arg1: tensor<1x2x6x6x4xf32>) {
    %0 = nn.slice %arg0 axis 1 start 1 extent 3 step 3 : (tensor<1x8x6x6xf32>) -> tensor<1x3x6x6xf32>
    %1 = nn.slice %arg1 axis 1 start 4 extent 3 : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x1x6x6x4xf32> as <NCHW4c, pad C = 1>
    return
  }
  func.func @pad(%arg0: tensor<1x8x6x6xf32>) {
    %0 = nn.pad %arg0 pads [0, 0, 1, 2, 0, 0, 3, 4] value 1.500000e+00 : (tensor<1x8x6x6xf32>) -> tensor<1x8x10x12xf32>
    return
  }
  func.func @gather(%arg0: tensor<1x8x6x6xf32>, %arg1: tensor<9xi64>) {
    %0 = nn.gather %arg0, %arg1 axis 2 : (tensor<1x8x6x6xf32>, tensor<9xi64>) -> tensor<1x8x9x6xf32>
    return
  }
  func.func @matmul(%arg0: tensor<5x1x2x3xf32>, %arg1: tensor<7x3x4xf32>) {
    %0 = nn.matmul %arg0, %arg1 : (tensor<5x1x2x3xf32>, tensor<7x3x4xf32>) -> tensor<5x7x2x4xf32>
    return
  }
  func.func @matmul_blocked_columns(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3x8xf32>) {
    %0 = nn.matmul %arg0, %arg1 : (tensor<2x3xf32> as <NC>, tensor<2x3x8xf32> as <CN8c, pad C = 6>) -> tensor<2x2x8xf32> as <NC8c, pad C = 6>
    return
  }
  func.func @reduce(%arg0: tensor<1x8x6x6xf32>, %arg1: tensor<1x2x6x6x4xf32>) {
    %0 = nn.reduce mean %arg0 axes [2, 3] : (tensor<1x8x6x6xf32>) -> tensor<1x8x1x1xf32>
    %1 = nn.reduce min %arg1 axes [1] : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x1x6x6x1xf32> as <NCHW1c>
    return
  }
  func.func @arg_max(%arg0: tensor<1x8x6x6xf32>) {
    %0 = nn.arg_max %arg0 axis 1 : (tensor<1x8x6x6xf32>) -> tensor<1x1x6x6xi64>
    %1 = nn.arg_max %arg0 axis 3 last : (tensor<1x8x6x6xf32>) -> tensor<1x8x6x1xi64>
    return
  }
  func.func @softmax(%arg0: tensor<1x8x6x6xf32>, %arg1: tensor<1x2x6x6x4xf32>) {
    %0 = nn.softmax %arg0 axis 3 : (tensor<1x8x6x6xf32>) -> tensor<1x8x6x6xf32>
    %1 = nn.softmax %arg1 axis 1 log : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x2x6x6x4xf32> as <NCHW4c>
    return
  }
  func.func @norms(%arg0: tensor<1x8x6x6xf32>, %arg1: tensor<8xf32>, %arg2: tensor<1x2x6x6x4xf32>) {
    %0 = nn.batch_norm %arg0, %arg1, %arg1, %arg1, %arg1 epsilon 1.000000e-03 : (tensor<1x8x6x6xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) -> tensor<1x8x6x6xf32>
    %1 = nn.group_norm %arg2 groups 4 epsilon 1.000000e-03 : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x2x6x6x4xf32> as <NCHW4c>
    return
  }
  func.func @unary(%arg0: tensor<4xf32>) {
    %0 = nn.neg %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %1 = nn.abs %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %2 = nn.floor %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %3 = nn.ceil %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %4 = nn.exp %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %5 = nn.log %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %6 = nn.sqrt %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %7 = nn.erf %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %8 = nn.sin %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %9 = nn.cos %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %10 = nn.tanh %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %11 = nn.sigmoid %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %12 = nn.softplus %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %13 = nn.relu %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    return
  }
  func.func @binary(%arg0: tensor<2x1xf32>, %arg1: tensor<4xf32>) {
    %0 = nn.add %arg0, %arg1 : (tensor<2x1xf32>, tensor<4xf32>) -> tensor<2x4xf32>
    %1 = nn.sub %arg0, %arg1 : (tensor<2x1xf32>, tensor<4xf32>) -> tensor<2x4xf32>
    %2 = nn.mul %arg0, %arg1 : (tensor<2x1xf32>, tensor<4xf32>) -> tensor<2x4xf32>
    %3 = nn.div %arg0, %arg1 : (tensor<2x1xf32>, tensor<4xf32>) -> tensor<2x4xf32>
    %4 = nn.pow %arg0, %arg1 : (tensor<2x1xf32>, tensor<4xf32>) -> tensor<2x4xf32>
    %5 = nn.min %arg0, %arg1 : (tensor<2x1xf32>, tensor<4xf32>) -> tensor<2x4xf32>
    %6 = nn.max %arg0, %arg1 : (tensor<2x1xf32>, tensor<4xf32>) -> tensor<2x4xf32>
    %7 = nn.prelu %arg0, %arg1 : (tensor<2x1xf32>, tensor<4xf32>) -> tensor<2x4xf32>
    return
  }
  func.func @conditions(%arg0: tensor<?x1xi64>, %arg1: tensor<4xi64>, %arg2: tensor<bf16>, %arg3: tensor<4xbf16>) {
    %0 = nn.compare le %arg0, %arg1 : (tensor<?x1xi64>, tensor<4xi64>) -> tensor<?x4xi1>
    %1 = nn.select %0, %arg2, %arg3 : (tensor<?x4xi1>, tensor<bf16>, tensor<4xbf16>) -> tensor<?x4xbf16>
    %2 = nn.cast %0 to f64 : (tensor<?x4xi1>) -> tensor<?x4xf64>
    return
  }
  func.func @broadcast(%arg0: tensor<2x1xf32>) {
    %0 = nn.broadcast %arg0 to [3, 1, 4] : (tensor<2x1xf32>) -> tensor<3x2x4xf32>
    return
  }
  func.func @plane_meets_one_block(%arg0: tensor<1x1x32x32x8xf32>, %arg1: tensor<1x1x32x32x1xf32>) {
    %0 = nn.add %arg0, %arg1 : (tensor<1x1x32x32x8xf32> as <NCHW8c>, tensor<1x1x32x32x1xf32> as <NCHW1c>) -> tensor<1x1x32x32x8xf32> as <NCHW8c>
    return
  }
  func.func @channels_and_scalars_meet_blocks(%arg0: tensor<1x2x1x1x4xf32>, %arg1: tensor<1x2x6x6x4xf32>, %arg2: tensor<f32>) {
    %0 = nn.mul %arg0, %arg1 : (tensor<1x2x1x1x4xf32> as <NCHW4c>, tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x2x6x6x4xf32> as <NCHW4c>
    %1 = nn.sub %arg1, %arg2 : (tensor<1x2x6x6x4xf32> as <NCHW4c>, tensor<f32>) -> tensor<1x2x6x6x4xf32> as <NCHW4c>
    return
  }
  func.func @winograd(%arg0: tensor<1x2x5x4xf32>) -> tensor<1x2x5x4xf32> {
    %0 = nn.winograd_input %arg0 size [3, 1] tile [2, 1] pads [1, 0, 1, 0] : (tensor<1x2x5x4xf32>) -> tensor<1x8x3x4xf32>
    %1 = nn.winograd_output %0 size [3, 1] tile [2, 1] pads [0, 0, 1, 0] : (tensor<1x8x3x4xf32>) -> tensor<1x2x5x4xf32>
    return %1 : tensor<1x2x5x4xf32>
  }
}

