#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
module {
  func.func @main(%arg0: tensor<2x3x12x10xf32>) -> tensor<2x8x12x10xf32> {
    %cst = arith.constant dense_resource<torch_tensor_8_3_1_1_torch.float32> : tensor<8x3x1x1xf32>
    %cst_0 = arith.constant dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>
    %0 = tensor.empty() : tensor<2x8x12x10xf32>
    %broadcasted = linalg.broadcast ins(%cst_0 : tensor<8xf32>) outs(%0 : tensor<2x8x12x10xf32>) dimensions = [0, 2, 3] 
    %1 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%arg0, %cst : tensor<2x3x12x10xf32>, tensor<8x3x1x1xf32>) outs(%broadcasted : tensor<2x8x12x10xf32>) -> tensor<2x8x12x10xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%1 : tensor<2x8x12x10xf32>) outs(%0 : tensor<2x8x12x10xf32>) {
    ^bb0(%in: f32, %out: f32):
      %3 = math.atan %in : f32
      linalg.yield %3 : f32
    } -> tensor<2x8x12x10xf32>
    return %2 : tensor<2x8x12x10xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_8_3_1_1_torch.float32: "0x04000000E8A38DBB13939E3E7E4BF3BEC98BD9BEB1B463BE53891E3E406B3BBC7A61EA3E42DD51BDD2701C3E9EAB32BEEA6BE8BDBD330DBFD6C5C3BE84B573BE0834AF3C8DB9693E665EB13ED266C8BE69B980BE83BC563E2777F53E4357F3BD1534DD3E",
      torch_tensor_8_torch.float32: "0x040000001AEF25BFC0B0EBBE1ADA32BF76C26FBF047015BF9E0E5C3FBC76E43E0027F83E"
    }
  }
#-}
