#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d2, d3, d1)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map5 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
module @jit__lambda {
  func.func public @main(%arg0: tensor<2x12x10x3xf32>) -> tensor<3x2x8xf32> {
    %cst = arith.constant 1.200000e+02 : f32
    %c2 = arith.constant 2 : index
    %c0 = arith.constant 0 : index
    %cst_0 = arith.constant 0.000000e+00 : f32
    %c1_i32 = arith.constant 1 : i32
    %c3_i32 = arith.constant 3 : i32
    %c0_i32 = arith.constant 0 : i32
    %cst_1 = arith.constant dense<0.000000e+00> : tensor<3x2x8xf32>
    %cst_2 = arith.constant dense<[[[[-0.318620503, -0.315817326, 0.0846905782, -0.281810582, 0.498182386, -0.342387319, -0.0233362112, 0.230615258], [0.233151883, 0.314411551, -0.184111357, 0.0394487418, -0.0166631211, 0.0397001132, 0.269455642, 0.0175892524], [0.43126297, 0.0725974366, 0.40556556, 0.466240227, 0.159449801, -0.1152739, -0.140793324, 0.415758729]]]]> : tensor<1x1x3x8xf32>
    %cst_3 = arith.constant dense<"0xC9E552BED45FA5BEE612DB3BEACF1EBEE5E6FCBED5FC363E82DCDCBE8C843BBE2CBC843D44318DBEE6107ABD90C4E13A9D7AB03E7EC9163D44EEE93DC9DB813D494EF83DDE2E0FBE151A603ED3CEFEBED49FFFBE495C993E4571D0BE5E4458BEC1C177BC478F91BD01E7753E23F2523EA30E363EA559EA3C82990A3D25806A3EE8448B3ECC7593BE0193AFBEF98A5CBE7323BBBC6E19303D554854BE982CE63E997B5A3EB52EBF3DD3F6CA3D7E9D9D3EA42A373ECFF1D2BD570D20BEED4AD5BE5B915C3CB63C29BEE32CBFBE3B8D2EBC3551A0BE2EEE903E24D6DCBE1C8F953E29CFB13EFC2788BE70F1A9BD4479E1BEDC640A39E14E383E66639CBEE5B0E8BE35FFC5BE7DA967BDA606B33E057CC03D8AA8F73E1F9CDBBDBF7071BE6856FCBEAED695BEDB14B73E250A8A3E0E29DABE710D813D010CCF3EE937D83ECE1D103E76F6E2BEE22FF1BECA3EC03CBDDD65BD286AE5BE138D64BEA9ED1D3E7831833CD687ADBECDBB0FBD1E40463E6192DC3CF268F83E35CE1E3EFB4CBB3E1C5F363EEA13BF3D77F5843EF8AAA73DC2002F3E6D4237BE3B0CEB3D971D0EBDDF68F03D5754AF3EA71670BDAB00FBBE4F3B84BE4641B4BE7516FEBE67EC39BE7CD7B6BEB5F2DA3E035996BEFC971BBE94CF0BBEF624D3BE0EC163BE655A153E20626EBE1DCB94BECB82E7BE0EE5C43EF890E7BE1A6AFBBDFE82A13E6E60D63E50C8D03E055C61BE52089F3E79618D3D3525E03E7E2BFABECA95F23EA274783E778E2D3E0F96913C41EEEDBCBFEAC33E3B7DFBBEDF94AEBE326C8BBE85DB7EBCF382263EB985D73E3DF2F1BEECA543BEC3F72EBDF06637BE74ACFD3E029DEEBE6C7E8BBB7C56F7BE292FA03E42BEDF3D896113BE72EA523EE796533EB790B6BDF23392BE08A9F4BE24ECFCBE9FD3ACBD69358CBD9ED7ADBDD1C287BE040BAFBD932A78BE8F677A3D146CB03C71AA523EDB4E7A3E0F6FF3BE430A64BECC31373EA9CCF4BE09A8B0BE9624073E2EDEEC3E665748BDFBE4ED3E7EB448BEFC9D00BE9537A03E0A2E2FBE96A28F3D926FCE3E88B9DF3EDEEDEB3E8B553CBEB770B7BE384875BD"> : tensor<3x1x1x8x8xf32>
    %0 = tensor.empty() : tensor<2x12x10x8xf32>
    %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<2x12x10x8xf32>) -> tensor<2x12x10x8xf32>
    %2 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%arg0, %cst_2 : tensor<2x12x10x3xf32>, tensor<1x1x3x8xf32>) outs(%1 : tensor<2x12x10x8xf32>) -> tensor<2x12x10x8xf32>
    %3:2 = scf.for %arg1 = %c0_i32 to %c3_i32 step %c1_i32 iter_args(%arg2 = %2, %arg3 = %cst_1) -> (tensor<2x12x10x8xf32>, tensor<3x2x8xf32>)  : i32 {
      %13 = arith.index_cast %arg1 : i32 to index
      %14 = arith.maxsi %13, %c0 : index
      %15 = arith.minsi %14, %c2 : index
      %extracted_slice = tensor.extract_slice %cst_3[%15, 0, 0, 0, 0] [1, 1, 1, 8, 8] [1, 1, 1, 1, 1] : tensor<3x1x1x8x8xf32> to tensor<1x1x1x8x8xf32>
      %collapsed = tensor.collapse_shape %extracted_slice [[0], [1], [2, 3], [4]] : tensor<1x1x1x8x8xf32> into tensor<1x1x8x8xf32>
      %16 = tensor.empty() : tensor<2x12x10x8xf32>
      %17 = linalg.fill ins(%cst_0 : f32) outs(%16 : tensor<2x12x10x8xf32>) -> tensor<2x12x10x8xf32>
      %18 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%arg2, %collapsed : tensor<2x12x10x8xf32>, tensor<1x1x8x8xf32>) outs(%17 : tensor<2x12x10x8xf32>) -> tensor<2x12x10x8xf32>
      %19 = tensor.empty() : tensor<2x12x10x8xf32>
      %20 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%18 : tensor<2x12x10x8xf32>) outs(%19 : tensor<2x12x10x8xf32>) {
      ^bb0(%in: f32, %out: f32):
        %33 = math.tanh %in : f32
        linalg.yield %33 : f32
      } -> tensor<2x12x10x8xf32>
      %21 = tensor.empty() : tensor<2x12x10x8xf32>
      %22 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg2, %20 : tensor<2x12x10x8xf32>, tensor<2x12x10x8xf32>) outs(%21 : tensor<2x12x10x8xf32>) {
      ^bb0(%in: f32, %in_4: f32, %out: f32):
        %33 = arith.addf %in, %in_4 : f32
        linalg.yield %33 : f32
      } -> tensor<2x12x10x8xf32>
      %23 = tensor.empty() : tensor<2x8xf32>
      %24 = linalg.fill ins(%cst_0 : f32) outs(%23 : tensor<2x8xf32>) -> tensor<2x8xf32>
      %25 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%arg2 : tensor<2x12x10x8xf32>) outs(%24 : tensor<2x8xf32>) {
      ^bb0(%in: f32, %out: f32):
        %33 = arith.addf %out, %in : f32
        linalg.yield %33 : f32
      } -> tensor<2x8xf32>
      %26 = tensor.empty() : tensor<2x8xf32>
      %27 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%25 : tensor<2x8xf32>) outs(%26 : tensor<2x8xf32>) {
      ^bb0(%in: f32, %out: f32):
        %33 = arith.divf %in, %cst : f32
        linalg.yield %33 : f32
      } -> tensor<2x8xf32>
      %28 = tensor.empty() : tensor<1x2x8xf32>
      %29 = linalg.generic {indexing_maps = [#map4, #map5], iterator_types = ["parallel", "parallel", "parallel"]} ins(%27 : tensor<2x8xf32>) outs(%28 : tensor<1x2x8xf32>) {
      ^bb0(%in: f32, %out: f32):
        linalg.yield %in : f32
      } -> tensor<1x2x8xf32>
      %30 = arith.index_cast %arg1 : i32 to index
      %31 = arith.maxsi %30, %c0 : index
      %32 = arith.minsi %31, %c2 : index
      %inserted_slice = tensor.insert_slice %29 into %arg3[%32, 0, 0] [1, 2, 8] [1, 1, 1] : tensor<1x2x8xf32> into tensor<3x2x8xf32>
      scf.yield %22, %inserted_slice : tensor<2x12x10x8xf32>, tensor<3x2x8xf32>
    }
    %4 = tensor.empty() : tensor<2x8xf32>
    %5 = linalg.fill ins(%cst_0 : f32) outs(%4 : tensor<2x8xf32>) -> tensor<2x8xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%3#0 : tensor<2x12x10x8xf32>) outs(%5 : tensor<2x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %13 = arith.addf %out, %in : f32
      linalg.yield %13 : f32
    } -> tensor<2x8xf32>
    %7 = tensor.empty() : tensor<2x8xf32>
    %8 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%6 : tensor<2x8xf32>) outs(%7 : tensor<2x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %13 = arith.divf %in, %cst : f32
      linalg.yield %13 : f32
    } -> tensor<2x8xf32>
    %9 = tensor.empty() : tensor<3x2x8xf32>
    %10 = linalg.generic {indexing_maps = [#map4, #map5], iterator_types = ["parallel", "parallel", "parallel"]} ins(%8 : tensor<2x8xf32>) outs(%9 : tensor<3x2x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<3x2x8xf32>
    %11 = tensor.empty() : tensor<3x2x8xf32>
    %12 = linalg.generic {indexing_maps = [#map5, #map5, #map5], iterator_types = ["parallel", "parallel", "parallel"]} ins(%10, %3#1 : tensor<3x2x8xf32>, tensor<3x2x8xf32>) outs(%11 : tensor<3x2x8xf32>) {
    ^bb0(%in: f32, %in_4: f32, %out: f32):
      %13 = arith.addf %in, %in_4 : f32
      linalg.yield %13 : f32
    } -> tensor<3x2x8xf32>
    return %12 : tensor<3x2x8xf32>
  }
}

