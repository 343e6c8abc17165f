#map = affine_map<()[s0, s1] -> (4)>
module {
  func.func @main(%arg0: tensor<4x?xf32>) -> tensor<4x?xf32> {
    %0 = nn.cumsum %arg0 axis 1 exclusive reverse : (tensor<4x?xf32>) -> tensor<4x?xf32>
    %1 = nn.arg_top_k %0 axis 0 count #map smallest : (tensor<4x?xf32>) -> tensor<4x?xi64>
    %2 = nn.scatter replace %0, %1, %arg0 axis 0 {nn.checked} : (tensor<4x?xf32>, tensor<4x?xi64>, tensor<4x?xf32>) -> tensor<4x?xf32>
    %3 = nn.scatter add %2, %1, %arg0 axis 0 {nn.checked} : (tensor<4x?xf32>, tensor<4x?xi64>, tensor<4x?xf32>) -> tensor<4x?xf32>
    %4 = nn.scatter mul %3, %1, %arg0 axis 0 {nn.checked} : (tensor<4x?xf32>, tensor<4x?xi64>, tensor<4x?xf32>) -> tensor<4x?xf32>
    %5 = nn.scatter max %4, %1, %arg0 axis 0 {nn.checked} : (tensor<4x?xf32>, tensor<4x?xi64>, tensor<4x?xf32>) -> tensor<4x?xf32>
    %6 = nn.scatter min %5, %1, %arg0 axis 0 {nn.checked} : (tensor<4x?xf32>, tensor<4x?xi64>, tensor<4x?xf32>) -> tensor<4x?xf32>
    return %6 : tensor<4x?xf32>
  }
}

