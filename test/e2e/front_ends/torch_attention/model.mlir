#map = affine_map<(d0, d1, d2) -> (d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d2)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map4 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map5 = affine_map<(d0, d1) -> (d0, d1)>
#map6 = affine_map<(d0, d1) -> (d1)>
module {
  func.func @main(%arg0: tensor<2x3x12x10xf32>) -> tensor<2x120x8xf32> {
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant dense_resource<torch_tensor_8_torch.float32_1> : tensor<8xf32>
    %cst_2 = arith.constant dense_resource<torch_tensor_8_8_torch.float32> : tensor<8x8xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_24_torch.float32> : tensor<24xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_24_8_torch.float32> : tensor<24x8xf32>
    %cst_5 = arith.constant dense_resource<torch_tensor_8_3_1_1_torch.float32> : tensor<8x3x1x1xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>
    %cst_7 = arith.constant 5.000000e-01 : f32
    %0 = tensor.empty() : tensor<2x8x12x10xf32>
    %broadcasted = linalg.broadcast ins(%cst_6 : tensor<8xf32>) outs(%0 : tensor<2x8x12x10xf32>) dimensions = [0, 2, 3] 
    %1 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%arg0, %cst_5 : tensor<2x3x12x10xf32>, tensor<8x3x1x1xf32>) outs(%broadcasted : tensor<2x8x12x10xf32>) -> tensor<2x8x12x10xf32>
    %collapsed = tensor.collapse_shape %1 [[0], [1], [2, 3]] : tensor<2x8x12x10xf32> into tensor<2x8x120xf32>
    %2 = tensor.empty() : tensor<120x2x8xf32>
    %transposed = linalg.transpose ins(%collapsed : tensor<2x8x120xf32>) outs(%2 : tensor<120x2x8xf32>) permutation = [2, 0, 1] 
    %extracted_slice = tensor.extract_slice %cst_4[0, 0] [8, 8] [1, 1] : tensor<24x8xf32> to tensor<8x8xf32>
    %extracted_slice_8 = tensor.extract_slice %cst_4[8, 0] [8, 8] [1, 1] : tensor<24x8xf32> to tensor<8x8xf32>
    %extracted_slice_9 = tensor.extract_slice %cst_4[16, 0] [8, 8] [1, 1] : tensor<24x8xf32> to tensor<8x8xf32>
    %extracted_slice_10 = tensor.extract_slice %cst_3[0] [8] [1] : tensor<24xf32> to tensor<8xf32>
    %extracted_slice_11 = tensor.extract_slice %cst_3[8] [8] [1] : tensor<24xf32> to tensor<8xf32>
    %extracted_slice_12 = tensor.extract_slice %cst_3[16] [8] [1] : tensor<24xf32> to tensor<8xf32>
    %3 = tensor.empty() : tensor<8x8xf32>
    %transposed_13 = linalg.transpose ins(%extracted_slice : tensor<8x8xf32>) outs(%3 : tensor<8x8xf32>) permutation = [1, 0] 
    %4 = tensor.empty() : tensor<120x8x8xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%transposed_13 : tensor<8x8xf32>) outs(%4 : tensor<120x8x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<120x8x8xf32>
    %6 = linalg.fill ins(%cst : f32) outs(%2 : tensor<120x2x8xf32>) -> tensor<120x2x8xf32>
    %7 = linalg.batch_matmul ins(%transposed, %5 : tensor<120x2x8xf32>, tensor<120x8x8xf32>) outs(%6 : tensor<120x2x8xf32>) -> tensor<120x2x8xf32>
    %8 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%7, %extracted_slice_10 : tensor<120x2x8xf32>, tensor<8xf32>) outs(%2 : tensor<120x2x8xf32>) {
    ^bb0(%in: f32, %in_31: f32, %out: f32):
      %40 = arith.addf %in, %in_31 : f32
      linalg.yield %40 : f32
    } -> tensor<120x2x8xf32>
    %transposed_14 = linalg.transpose ins(%extracted_slice_8 : tensor<8x8xf32>) outs(%3 : tensor<8x8xf32>) permutation = [1, 0] 
    %9 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%transposed_14 : tensor<8x8xf32>) outs(%4 : tensor<120x8x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<120x8x8xf32>
    %10 = linalg.batch_matmul ins(%transposed, %9 : tensor<120x2x8xf32>, tensor<120x8x8xf32>) outs(%6 : tensor<120x2x8xf32>) -> tensor<120x2x8xf32>
    %11 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%10, %extracted_slice_11 : tensor<120x2x8xf32>, tensor<8xf32>) outs(%2 : tensor<120x2x8xf32>) {
    ^bb0(%in: f32, %in_31: f32, %out: f32):
      %40 = arith.addf %in, %in_31 : f32
      linalg.yield %40 : f32
    } -> tensor<120x2x8xf32>
    %transposed_15 = linalg.transpose ins(%extracted_slice_9 : tensor<8x8xf32>) outs(%3 : tensor<8x8xf32>) permutation = [1, 0] 
    %12 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%transposed_15 : tensor<8x8xf32>) outs(%4 : tensor<120x8x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<120x8x8xf32>
    %13 = linalg.batch_matmul ins(%transposed, %12 : tensor<120x2x8xf32>, tensor<120x8x8xf32>) outs(%6 : tensor<120x2x8xf32>) -> tensor<120x2x8xf32>
    %14 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%13, %extracted_slice_12 : tensor<120x2x8xf32>, tensor<8xf32>) outs(%2 : tensor<120x2x8xf32>) {
    ^bb0(%in: f32, %in_31: f32, %out: f32):
      %40 = arith.addf %in, %in_31 : f32
      linalg.yield %40 : f32
    } -> tensor<120x2x8xf32>
    %collapsed_16 = tensor.collapse_shape %8 [[0], [1, 2]] : tensor<120x2x8xf32> into tensor<120x16xf32>
    %expanded = tensor.expand_shape %collapsed_16 [[0], [1, 2]] output_shape [120, 4, 4] : tensor<120x16xf32> into tensor<120x4x4xf32>
    %15 = tensor.empty() : tensor<4x120x4xf32>
    %transposed_17 = linalg.transpose ins(%expanded : tensor<120x4x4xf32>) outs(%15 : tensor<4x120x4xf32>) permutation = [1, 0, 2] 
    %collapsed_18 = tensor.collapse_shape %11 [[0], [1, 2]] : tensor<120x2x8xf32> into tensor<120x16xf32>
    %expanded_19 = tensor.expand_shape %collapsed_18 [[0], [1, 2]] output_shape [120, 4, 4] : tensor<120x16xf32> into tensor<120x4x4xf32>
    %collapsed_20 = tensor.collapse_shape %14 [[0], [1, 2]] : tensor<120x2x8xf32> into tensor<120x16xf32>
    %expanded_21 = tensor.expand_shape %collapsed_20 [[0], [1, 2]] output_shape [120, 4, 4] : tensor<120x16xf32> into tensor<120x4x4xf32>
    %transposed_22 = linalg.transpose ins(%expanded_21 : tensor<120x4x4xf32>) outs(%15 : tensor<4x120x4xf32>) permutation = [1, 0, 2] 
    %16 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%transposed_17 : tensor<4x120x4xf32>) outs(%15 : tensor<4x120x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %40 = arith.mulf %in, %cst_7 : f32
      linalg.yield %40 : f32
    } -> tensor<4x120x4xf32>
    %17 = tensor.empty() : tensor<4x4x120xf32>
    %transposed_23 = linalg.transpose ins(%expanded_19 : tensor<120x4x4xf32>) outs(%17 : tensor<4x4x120xf32>) permutation = [1, 2, 0] 
    %18 = tensor.empty() : tensor<4x120x120xf32>
    %19 = linalg.fill ins(%cst : f32) outs(%18 : tensor<4x120x120xf32>) -> tensor<4x120x120xf32>
    %20 = linalg.batch_matmul ins(%16, %transposed_23 : tensor<4x120x4xf32>, tensor<4x4x120xf32>) outs(%19 : tensor<4x120x120xf32>) -> tensor<4x120x120xf32>
    %21 = tensor.empty() : tensor<4x120xi64>
    %22 = linalg.fill ins(%c0_i64 : i64) outs(%21 : tensor<4x120xi64>) -> tensor<4x120xi64>
    %23 = tensor.empty() : tensor<4x120xf32>
    %24 = linalg.fill ins(%cst_0 : f32) outs(%23 : tensor<4x120xf32>) -> tensor<4x120xf32>
    %25:2 = linalg.generic {indexing_maps = [#map1, #map3, #map3], iterator_types = ["parallel", "parallel", "reduction"]} ins(%20 : tensor<4x120x120xf32>) outs(%24, %22 : tensor<4x120xf32>, tensor<4x120xi64>) {
    ^bb0(%in: f32, %out: f32, %out_31: i64):
      %40 = linalg.index 2 : index
      %41 = arith.index_cast %40 : index to i64
      %42 = arith.maximumf %in, %out : f32
      %43 = arith.cmpf ogt, %in, %out : f32
      %44 = arith.select %43, %41, %out_31 : i64
      linalg.yield %42, %44 : f32, i64
    } -> (tensor<4x120xf32>, tensor<4x120xi64>)
    %expanded_24 = tensor.expand_shape %25#0 [[0], [1, 2]] output_shape [4, 120, 1] : tensor<4x120xf32> into tensor<4x120x1xf32>
    %26 = linalg.generic {indexing_maps = [#map1, #map4, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%20, %expanded_24 : tensor<4x120x120xf32>, tensor<4x120x1xf32>) outs(%18 : tensor<4x120x120xf32>) {
    ^bb0(%in: f32, %in_31: f32, %out: f32):
      %40 = arith.subf %in, %in_31 : f32
      linalg.yield %40 : f32
    } -> tensor<4x120x120xf32>
    %27 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%26 : tensor<4x120x120xf32>) outs(%18 : tensor<4x120x120xf32>) {
    ^bb0(%in: f32, %out: f32):
      %40 = math.exp %in : f32
      linalg.yield %40 : f32
    } -> tensor<4x120x120xf32>
    %28 = tensor.empty() : tensor<4x120x1xf32>
    %29 = linalg.fill ins(%cst : f32) outs(%28 : tensor<4x120x1xf32>) -> tensor<4x120x1xf32>
    %30 = linalg.generic {indexing_maps = [#map1, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%27 : tensor<4x120x120xf32>) outs(%29 : tensor<4x120x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %40 = arith.addf %in, %out : f32
      linalg.yield %40 : f32
    } -> tensor<4x120x1xf32>
    %31 = linalg.generic {indexing_maps = [#map1, #map4, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%27, %30 : tensor<4x120x120xf32>, tensor<4x120x1xf32>) outs(%18 : tensor<4x120x120xf32>) {
    ^bb0(%in: f32, %in_31: f32, %out: f32):
      %40 = arith.divf %in, %in_31 : f32
      linalg.yield %40 : f32
    } -> tensor<4x120x120xf32>
    %32 = linalg.fill ins(%cst : f32) outs(%15 : tensor<4x120x4xf32>) -> tensor<4x120x4xf32>
    %33 = linalg.batch_matmul ins(%31, %transposed_22 : tensor<4x120x120xf32>, tensor<4x120x4xf32>) outs(%32 : tensor<4x120x4xf32>) -> tensor<4x120x4xf32>
    %34 = tensor.empty() : tensor<120x4x4xf32>
    %transposed_25 = linalg.transpose ins(%33 : tensor<4x120x4xf32>) outs(%34 : tensor<120x4x4xf32>) permutation = [1, 0, 2] 
    %collapsed_26 = tensor.collapse_shape %transposed_25 [[0, 1, 2]] : tensor<120x4x4xf32> into tensor<1920xf32>
    %expanded_27 = tensor.expand_shape %collapsed_26 [[0, 1]] output_shape [240, 8] : tensor<1920xf32> into tensor<240x8xf32>
    %transposed_28 = linalg.transpose ins(%cst_2 : tensor<8x8xf32>) outs(%3 : tensor<8x8xf32>) permutation = [1, 0] 
    %35 = tensor.empty() : tensor<240x8xf32>
    %36 = linalg.fill ins(%cst : f32) outs(%35 : tensor<240x8xf32>) -> tensor<240x8xf32>
    %37 = linalg.matmul ins(%expanded_27, %transposed_28 : tensor<240x8xf32>, tensor<8x8xf32>) outs(%36 : tensor<240x8xf32>) -> tensor<240x8xf32>
    %38 = linalg.generic {indexing_maps = [#map5, #map6, #map5], iterator_types = ["parallel", "parallel"]} ins(%37, %cst_1 : tensor<240x8xf32>, tensor<8xf32>) outs(%35 : tensor<240x8xf32>) {
    ^bb0(%in: f32, %in_31: f32, %out: f32):
      %40 = arith.addf %in, %in_31 : f32
      linalg.yield %40 : f32
    } -> tensor<240x8xf32>
    %expanded_29 = tensor.expand_shape %38 [[0, 1], [2]] output_shape [120, 2, 8] : tensor<240x8xf32> into tensor<120x2x8xf32>
    %39 = tensor.empty() : tensor<2x120x8xf32>
    %transposed_30 = linalg.transpose ins(%expanded_29 : tensor<120x2x8xf32>) outs(%39 : tensor<2x120x8xf32>) permutation = [1, 0, 2] 
    return %transposed_30 : tensor<2x120x8xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_8_torch.float32_1: "0x040000007C1CEF3EDC13F9BEEC2454BFCA235CBF5A637F3F8E81223FB2F430BFF450C83E",
      torch_tensor_8_8_torch.float32: "0x0400000085AA6ABE86A826BE53EF7CBE2089A9BE2D5653BE979A9B3E5E8C213E5F782F3E4952983C7B9C39BE6E01753D4D04A9BE68CC82BE4CA43ABE876C643E5D45543EF68F20BEF20251BCB38B673E12F5B33ECBAF0F3EA6A2433DF2BD723E522B55BE70ED863D65588CBE8AEC7ABEF2053BBE10D0233EFD98113E5B7456BEB8BFDA3DC5BF463E43C836BDCF2B5D3CAAC5A73DAE99603E4ED0AD3E6D7F8BBE1CAD04BEE7480E3EC4FB953E3C869D3E40B99F3E171A903D49699DBE2838053D4B7E62BEA4B3A8BE96D5A03ECBA3893E6492B4BEEC86873DC6F473BD5C4F6EBDC7B925BE65390B3ED06F56BE61B8043EFD15373E2B96813ECB5E073E4529B3BE76DA6ABE",
      torch_tensor_24_torch.float32: "0x040000001018493ECA133EBF987E2A3E6413DA3E5CAACA3E58E600BE9ADD51BF90DA1DBE50D2B13E2CD1BABE7458C23E867C2A3FBAAB05BF8093213C24B6D33E9084A03D9012AB3D70B9FF3DFA4049BFE0F2A03DB445313F64AF663FD876163F1838093E",
      torch_tensor_24_8_torch.float32: "0x040000008131D3BECA08FFBB7EF4A6BEFF02ABBE9773C3BC6F26853D789635BEA58D833E26EA86BE8D2AC93EC5EE973E3BF5BABE8EB6DCBD8F0FA03CF462813D1A54D23D31012E3EF27AD43C9D5958BE7AD0513EFAAAD4BE916783BEB9FEDDBD0EFD57BE2C1E1BBE51B6B5BE4FA3BCBDB58FBD3D7D6E90BEC60AB6BCB7B49E3E1E5436BDDB2B453C1D0219BD4D79B33D9AF78C3EC101D23E22CB8C3EC37CD23E694500BDFE28C7BE4D3552BE59F5963E98F537BB91645CBEABE4A9BE127BCFBE651EBBBEAEE0B3BD7D2A733E13B96F3E24D1D5BE464B8A3EFB7BADBE137BBBBDE1C933BE2AD0AABD611EAEBDDAF1C6BE256DBFBE7FC48ABD847EB73B826D49BEC307273E928BC7BEB864EFBC30F8C23E81DC34BEB332C83EAF94203EEE13C8BE45458C3E7BAA4CBD64F045BEFF48B13E1F28B3BE74513E3D96ABB9BD10529E3E548CF73DF80E553EAA971C3E6041D5BD4080BABD6FB3B6BEA341703EE506B03EC1B1973E56629CBEDE349E3C21499CBE621674BEF12F81BE0D88173E8D1D84BE20C81ABCCA39953C1FEA8E3EE196A7BE943398BEEFBB80BE4F2D9B3E7A631FBEE900BB3EAE56203E2096603DF53E53BB544EAFBD95875E3D937FCABD456547BB344D623DB56AADBE0A6768BEEE05B33E03ECB3BEBBB6FEBC1351DB3EA02C203EC6DD483C2D21C0BE2DA75B3E18EA9DBED1BBFBBD06C514BE4C5383BDF2339B3BA5DCB63EA96A5D3DCC93C63E419E873ED5298CBE74DE463E7BB89CBE1BED3BBE5C6A023EA968123ED353A63E36BD0EBE6BB7353A7D46643E2168D6BE5F49A03EAD54B7BE328FC33BC7C596BD888769BED36B6A3D7754B73EAE9D01BE9B9F83BE07FD23BE75BDDBBE7D26483E8AF354BE75F393BE3D727FBE3AF07E3ECCD06A3E5929AA3E4FD5203E541414BE42D1F7BDC0FE023E453FB63EE11DF13D86CB51BE466F50BEE39CD1BEF197BF3DC5D478BE22AAC5BEDC67C23EE1F98FBE0EC549BDBA10FE3DAC04623CF82D95BEFA34B3BE15B7B03E3068903D0AEEB73EB9A514BE7B9B023ED7CACABDF4BF9DBCD10687BEC1F5153E86300C3E575912BC0B72C7BDFEA988BE",
      torch_tensor_8_3_1_1_torch.float32: "0x04000000E8A38DBB13939E3E7E4BF3BEC98BD9BEB1B463BE53891E3E406B3BBC7A61EA3E42DD51BDD2701C3E9EAB32BEEA6BE8BDBD330DBFD6C5C3BE84B573BE0834AF3C8DB9693E665EB13ED266C8BE69B980BE83BC563E2777F53E4357F3BD1534DD3E",
      torch_tensor_8_torch.float32: "0x040000001409313F94923EBFACBFD13E6C29ACBE0C06F7BEE0F4373E22FB04BF40EF6B3E"
    }
  }
#-}
