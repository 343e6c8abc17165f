// Results that plain arithmetic would get wrong.
// RUN: %verify-each %s

func.func @cast_saturates(%x: tensor<6xf32>) -> (tensor<6xi32>, tensor<6xi64>) {
  %c = arith.constant dense<[0x7FC00000, 1.0e30, -1.0e30, 0x7F800000, 1.0e3, -1.0e3]> : tensor<6xf32>
  %0 = nn.mul %x, %c : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xf32>
  %1 = nn.cast %0 to i32 : (tensor<6xf32>) -> tensor<6xi32>
  %2 = nn.cast %0 to i64 : (tensor<6xf32>) -> tensor<6xi64>
  return %1, %2 : tensor<6xi32>, tensor<6xi64>
}

func.func @mean_of_bytes(%x: tensor<3x11xi8>) -> tensor<3x1xi8> {
  %0 = nn.reduce mean %x axes [1] : (tensor<3x11xi8>) -> tensor<3x1xi8>
  return %0 : tensor<3x1xi8>
}

func.func @long_sums(%x: tensor<1x1x700x700xf32>) -> (tensor<1x1x700x700xf32>, tensor<1x1x490000xf32>) {
  %mean = arith.constant dense<100.0> : tensor<f32>
  %0 = nn.add %x, %mean : (tensor<1x1x700x700xf32>, tensor<f32>) -> tensor<1x1x700x700xf32>
  %1 = nn.group_norm %0 groups 1 epsilon 1.0e-5 : (tensor<1x1x700x700xf32>) -> tensor<1x1x700x700xf32>
  %2 = nn.reshape %0 to [1, 1, 490000] : (tensor<1x1x700x700xf32>) -> tensor<1x1x490000xf32>
  %3 = nn.group_norm %2 groups 1 epsilon 1.0e-5 : (tensor<1x1x490000xf32>) -> tensor<1x1x490000xf32>
  return %1, %3 : tensor<1x1x700x700xf32>, tensor<1x1x490000xf32>
}

!x = tensor<1x4x4xf32>

func.func @factors_that_overflow_together(%x: !x) -> !x {
  %tiny = arith.constant dense<1.0e-30> : !x
  %huge = arith.constant dense<1.0e25> : tensor<f32>
  %0 = nn.min %x, %tiny : (!x, !x) -> !x
  %1 = nn.relu %0 : (!x) -> !x
  %2 = nn.mul %1, %huge : (!x, tensor<f32>) -> !x
  %3 = nn.mul %2, %huge : (!x, tensor<f32>) -> !x
  return %3 : !x
}

func.func @shifts_that_round(%x: !x) -> !x {
  %big = arith.constant dense<12582912.0> : tensor<f32>
  %0 = nn.add %x, %big : (!x, tensor<f32>) -> !x
  %1 = nn.sub %0, %big : (!x, tensor<f32>) -> !x
  return %1 : !x
}
