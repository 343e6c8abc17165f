// Every op lowers with a dynamic batch and spatial sizes, in plain and blocked
// layouts, to code that upstream's tools run to the interpreter's results.
// RUN: %run-upstream %s 2x0x5x7
// RUN: %run-upstream %s 3x0x6x4 --nn-alter-op-layout=layout=NCHW4c

!x = tensor<?x6x?x?xf32>
!w = tensor<6x6x3x3xf32>
!p = tensor<6xf32>
!plane = tensor<?x1x?x?xf32>
!point = tensor<?x6x1x1xf32>

func.func @convolutions(%x: !x, %w: !w, %d: tensor<6x1x3x3xf32>, %g: tensor<6x2x3x3xf32>) -> (!x, !x, !x, !x) {
  %0 = nn.conv %x, %w strides [2, 1] pads [1, 2, 0, 1] dilations [1, 2] : (!x, !w) -> !x
  %1 = nn.conv %x, %d groups 6 pads [-1, 1, 1, -1] : (!x, tensor<6x1x3x3xf32>) -> !x
  %2 = nn.conv %x, %g groups 3 : (!x, tensor<6x2x3x3xf32>) -> !x
  %3 = nn.conv_transpose %x, %g groups 3 strides [4, 1] : (!x, tensor<6x2x3x3xf32>) -> !x
  return %0, %1, %2, %3 : !x, !x, !x, !x
}

func.func @phases(%x: !x, %w: !w) -> !x {
  %0 = nn.conv_transpose %x, %w strides [2, 2] pads [1, 0, -1, 2] : (!x, !w) -> !x
  return %0 : !x
}

func.func @pools(%x: !x) -> (!x, !x, !x) {
  %0 = nn.pool max %x size [2, 3] strides [2, 2] pads [1, 0, 1, 0] ceil_mode : (!x) -> !x
  %1 = nn.pool mean %x size [3, 3] strides [2, 2] pads [1, 1, 1, 1] : (!x) -> !x
  %2 = nn.pool mean %x size [3, 3] strides [2, 2] pads [1, 1, 1, 1] ceil_mode count_pads : (!x) -> !x
  return %0, %1, %2 : !x, !x, !x
}

func.func @reductions(%in: !x, %p: !p) -> (!point, !plane, !x, !x, !x, !x, !plane) {
  %x = nn.pool max %in size [1, 1] : (!x) -> !x
  %variance = nn.abs %p : (!p) -> !p
  %0 = nn.reduce mean %x axes [2, 3] : (!x) -> !point
  %1 = nn.reduce min %x axes [1] : (!x) -> !plane
  %2 = nn.softmax %x axis 1 : (!x) -> !x
  %3 = nn.softmax %x axis 3 log : (!x) -> !x
  %4 = nn.group_norm %x groups 2 epsilon 1.0e-5 : (!x) -> !x
  %5 = nn.batch_norm %x, %p, %p, %p, %variance epsilon 0.1 : (!x, !p, !p, !p, !p) -> !x
  %index = nn.arg_max %x axis 1 : (!x) -> tensor<?x1x?x?xi64>
  %6 = nn.cast %index to f32 : (tensor<?x1x?x?xi64>) -> !plane
  return %0, %1, %2, %3, %4, %5, %6 : !point, !plane, !x, !x, !x, !x, !plane
}

func.func @elementwise(%in: !x, %plane: !plane, %point: !point) -> (!x, !x) {
  %x = nn.pool max %in size [1, 1] : (!x) -> !x
  %0 = nn.mul %plane, %point : (!plane, !point) -> !x
  %1 = nn.compare lt %x, %plane : (!x, !plane) -> tensor<?x6x?x?xi1>
  %2 = nn.select %1, %point, %0 : (tensor<?x6x?x?xi1>, !point, !x) -> !x
  %3 = nn.sigmoid %2 : (!x) -> !x
  %4 = nn.broadcast %plane to [6, 1, 1] : (!plane) -> !x
  return %3, %4 : !x, !x
}

func.func @movement(%in: !x) -> (!x, !x, !x, tensor<?x6x2x?xf32>, tensor<?x6x?x3xf32>, tensor<6x?xf32>) {
  %x = nn.pool max %in size [1, 1] : (!x) -> !x
  %indices = arith.constant dense<[-1, 0, 99]> : tensor<3xi64>
  %0 = nn.pad %x pads [0, 0, 1, 0, 1, 0, 0, 2] value 3.0 : (!x) -> !x
  %1 = nn.concat %x, %in axis 3 : (!x, !x) -> !x
  %2 = nn.shuffle %x axis 1 groups 2 : (!x) -> !x
  %3 = nn.slice %x axis 2 start 1 extent 2 step 2 : (!x) -> tensor<?x6x2x?xf32>
  %4 = nn.gather %x, %indices axis 3 : (!x, tensor<3xi64>) -> tensor<?x6x?x3xf32>
  %flat = nn.reshape %x to [-1, 6] : (!x) -> tensor<?x6xf32>
  %5 = nn.transpose %flat [1, 0] : (tensor<?x6xf32>) -> tensor<6x?xf32>
  return %0, %1, %2, %3, %4, %5 : !x, !x, !x, tensor<?x6x2x?xf32>, tensor<?x6x?x3xf32>, tensor<6x?xf32>
}

func.func @two_dynamic_extents(%x: !x) -> tensor<?x6x?xf32> {
  %0 = nn.reshape %x to [0, 6, -1] : (!x) -> tensor<?x6x?xf32>
  return %0 : tensor<?x6x?xf32>
}

func.func @static_width(%x: tensor<?x6x?x4xf32>, %m: tensor<4x3xf32>) -> (tensor<?x6x?x8xf32>, tensor<?x6x?x3xf32>) {
  %0 = nn.resize cubic %x axis 3 extent 8 origin -0.25 step 0.5 : (tensor<?x6x?x4xf32>) -> tensor<?x6x?x8xf32>
  %1 = nn.matmul %x, %m : (tensor<?x6x?x4xf32>, tensor<4x3xf32>) -> tensor<?x6x?x3xf32>
  return %0, %1 : tensor<?x6x?x8xf32>, tensor<?x6x?x3xf32>
}
