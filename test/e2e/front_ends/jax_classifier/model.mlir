#map = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d7, d3 + d4, d5 + d6, d0, d1)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d4, d6, d1, d0, d2)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d7, d3, d5, d0, d2)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d3)>
#map4 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map5 = affine_map<(d0, d1, d2, d3) -> ()>
#map6 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1 * 2 + d4, d2 * 2 + d5, d3)>
#map7 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>
#map8 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>
#map9 = affine_map<(d0, d1, d2, d3) -> (d0, d2, d3, d1)>
#map10 = affine_map<(d0, d1, d2, d3) -> (d0, d1)>
#map11 = affine_map<(d0, d1) -> (d0, d1)>
#map12 = affine_map<(d0, d1) -> (d0)>
module @jit__lambda {
  func.func public @main(%arg0: tensor<2x12x10x3xf32>) -> tensor<2x5xf32> {
    %cst = arith.constant dense<"0x8BDAB03EA4227FBDB48936BEA6CEA2BEB1E1A3BE7B31163ED773B8BDDC86EBBBAD5B433EF78E4A3E42744A3E5D50DC3E10D4F63ED662F3BE018AD0BEB9FEE4BE8C67FFBEC81DC3BD2E90F4BE9A10C5BED3FAA0BE76B4933DED46A0BEC7AAED3ED4DB2DBE0CB1503D6D51A7BEFDFF92BE585A94BD9E0EEA3EC7B887BEB17EBABE22DB6C3D12B4903E3C6D8EBE3DA165BC5A219ABE0D036C3E077C453EAEE1AABD73259A3E274AD63EBECE8E3E081A663E895FC9BE9B02C33E99D3BCBDAD0515BEDDDBB03C308DE2BEF752C73E58FA813E5677E5BE2EF86A3CBC79993EDC26183D8838923A9B1C0BBE933820BE1C9A4FBE9C10C23E11BAE73D57CB463E2AD2E33EB511E2BEA86244BDF55CDF3EFAFFCF3EBA5C293D1C1BD8BE615E863E3743DD3E9421FE3EED270EBEFA934FBE0334223EE26CAABEE1A783BEA057A33E5C0B343E443D80BE30A969BE51B5F83E684DBDBEB9C40E3EE1AEB13DC9B8F4BEEBBC8B3D5E25A33D3A72B23E8DF894BEA198F73E51430A3E842D8EBE1DE1EEBEF7A8803CF230043E696CC23E748F9C3DFF76BE3DC1EE9DBE2B8FF23E5E84BCBEB4F5223D3D2181BE031EFF3E10C05A3E6F6B82BD0B7F643C05C9443ED574FA3D41DEAC3E652B76BE6775DD3E295BBDBED423703EF57CDC3E5D64853E2428B03ED94EB8BE83B21C3E9943BF3EA262533EF902593CD9A2B73E45BBDBBD2068B13DAF34403E2030B43E6113123EA19AC4BEBB89E73E65A9B3BE1BE4F83BC3E92BBE4210D33DA774B7BEACF285BE2BE9B7BE46E9C7BE435099BEB07922BE607B743DEE6893BE5693073E48F9A4BE176ACFBD34D4A3BE931640BEF95ACEBEB14B3CBED8CAD73D8082A23E438AA1BD883F15BD3071F23EA0E301BE5FBCBFBE9E6086BE61F2D13E5E9C13BE7754A3BDCCBAB93E598AD33B6350DE3E29C9A83E79BB933EE5491DBE00DDE9BE56928FBD3F49B73E1912BEBEEE944DBE1A73AC3E134752BEEC39DFBE089FA0BE363BFB3D8F5A8CBCB331263EB336613E244300BECF49463E4449E0BE2543D33DFEE3DDBE3CC8B6BEAC16EB3D960BAE3E38BBB3BE819C57BEE4B99F3E11B9893E523087BE756094BE0C714FBECF7575BE492906BE9F25BDBEDAEDF2BE7F70F8BE7B8810BEC56BF63EF761C8BEDCFDA0BEA76E7E3ED6958CBE0846F0BE51A1CD3EA911E2BEB5FE7E3E7365A83CE5B5F93E3341EBBECA96F9BE5176C5BEDBB6DCBE865F49BE29B749BE5C9EAE3EA8113DBE84D08FBE567DB3BE78E86CBE6D0BAB3EB51DD43D25C709BE7572A5BE66B03A3EB151493EC13B79BE7E242D3E43A967BE25AAD7BE228E31BEC7BCBEBEED51CBBE0756A93DA854203DB002E4BEBBF5D7BCEA31B8BE0AB23ABE612F7E3E99CC9E3CA682CEBEE1C3D7BE022F233E04E58D3E2B3794BEC47E25BC3F4884BE6158ACBEC79A503DEBD90CBE28A1C73E9C4DD9BEEBCEF5BE09AA7E3EFF322A3EE5104ABD4652113EEC96A5BE70C36D3E77E2903E3E0B383B916CC23ED24DD4BEA502363EE769DABE17AFDABB6E2BA7BC6AFDDF3EA3B98A3E2118B53E9B7BD93D3D3DBC3EF4D2733EAB9193BEC6C908BDCCAD253E5D611BBEE013ABBDFEE7673EAEAEEFBD7204673EFDD28EBE522F933E"> : tensor<3x3x4x2x4xf32>
    %cst_0 = arith.constant 3.000000e+01 : f32
    %cst_1 = arith.constant 0xFF800000 : f32
    %cst_2 = arith.constant 1.000000e-01 : f32
    %cst_3 = arith.constant 0.000000e+00 : f32
    %cst_4 = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_5 = arith.constant dense<[[[[-0.318620503, -0.315817326, 0.0846905782, -0.281810582, 0.498182386, -0.342387319, -0.0233362112, 0.230615258], [0.233151883, 0.314411551, -0.184111357, 0.0394487418, -0.0166631211, 0.0397001132, 0.269455642, 0.0175892524], [0.43126297, 0.0725974366, 0.40556556, 0.466240227, 0.159449801, -0.1152739, -0.140793324, 0.415758729]]]]> : tensor<1x1x3x8xf32>
    %cst_6 = arith.constant dense<[-0.173027724, 0.487276852, -0.181289166, 0.288548946, 0.369896501, -0.108915195, -0.0621181279, -0.127251104]> : tensor<8xf32>
    %cst_7 = arith.constant dense<[[0.198923126, 0.189440489, 0.205258578, -0.291189611, -0.0948734283], [-0.472798288, -0.068834208, -0.0775156691, -0.250749558, 0.0638411418], [0.00789918191, 0.0955342575, 3.922780e-01, 0.140252024, 0.30359149], [0.117192313, -0.34366864, -0.0727014467, 0.40424183, -1.879310e-01], [-0.342298687, 0.149003416, -0.224758625, -0.306508869, 0.289549798], [0.22338064, 1.123190e-01, 0.371778816, 0.328319669, -0.189666525], [0.332278401, 0.425221533, -0.027842069, -0.286358684, 0.104353309], [0.23599872, 0.0410249457, -0.433377326, -0.224176154, -0.493817866]]> : tensor<8x5xf32>
    %0 = tensor.empty() : tensor<2x12x10x8xf32>
    %1 = linalg.fill ins(%cst_3 : f32) outs(%0 : tensor<2x12x10x8xf32>) -> tensor<2x12x10x8xf32>
    %2 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%arg0, %cst_5 : tensor<2x12x10x3xf32>, tensor<1x1x3x8xf32>) outs(%1 : tensor<2x12x10x8xf32>) -> tensor<2x12x10x8xf32>
    %padded = tensor.pad %2 low[0, 1, 1, 0] high[0, 1, 1, 0] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst_3 : f32
    } : tensor<2x12x10x8xf32> to tensor<2x14x12x8xf32>
    %expanded = tensor.expand_shape %padded [[0], [1], [2], [3, 4]] output_shape [2, 14, 12, 2, 4] : tensor<2x14x12x8xf32> into tensor<2x14x12x2x4xf32>
    %3 = tensor.empty() : tensor<2x12x10x2x4xf32>
    %4 = linalg.fill ins(%cst_3 : f32) outs(%3 : tensor<2x12x10x2x4xf32>) -> tensor<2x12x10x2x4xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "reduction", "parallel", "parallel", "reduction", "parallel", "reduction", "parallel"]} ins(%expanded, %cst : tensor<2x14x12x2x4xf32>, tensor<3x3x4x2x4xf32>) outs(%4 : tensor<2x12x10x2x4xf32>) {
    ^bb0(%in: f32, %in_9: f32, %out: f32):
      %42 = arith.mulf %in, %in_9 : f32
      %43 = arith.addf %out, %42 : f32
      linalg.yield %43 : f32
    } -> tensor<2x12x10x2x4xf32>
    %collapsed = tensor.collapse_shape %5 [[0], [1], [2], [3, 4]] : tensor<2x12x10x2x4xf32> into tensor<2x12x10x8xf32>
    %6 = tensor.empty() : tensor<2x12x10x8xf32>
    %7 = linalg.generic {indexing_maps = [#map3, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_6 : tensor<8xf32>) outs(%6 : tensor<2x12x10x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x12x10x8xf32>
    %8 = tensor.empty() : tensor<2x12x10x8xf32>
    %9 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%collapsed, %7 : tensor<2x12x10x8xf32>, tensor<2x12x10x8xf32>) outs(%8 : tensor<2x12x10x8xf32>) {
    ^bb0(%in: f32, %in_9: f32, %out: f32):
      %42 = arith.mulf %in, %in_9 : f32
      linalg.yield %42 : f32
    } -> tensor<2x12x10x8xf32>
    %10 = tensor.empty() : tensor<2x12x10x8xf32>
    %11 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%9 : tensor<2x12x10x8xf32>) outs(%10 : tensor<2x12x10x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %42 = arith.addf %in, %cst_2 : f32
      linalg.yield %42 : f32
    } -> tensor<2x12x10x8xf32>
    %12 = tensor.empty() : tensor<2x12x10x8xf32>
    %13 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%11 : tensor<2x12x10x8xf32>) outs(%12 : tensor<2x12x10x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %42 = arith.maximumf %in, %cst_3 : f32
      linalg.yield %42 : f32
    } -> tensor<2x12x10x8xf32>
    %14 = tensor.empty() : tensor<2x6x5x8xf32>
    %15 = linalg.generic {indexing_maps = [#map5, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_4 : tensor<f32>) outs(%14 : tensor<2x6x5x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x6x5x8xf32>
    %padded_8 = tensor.pad %13 low[0, 0, 0, 0] high[0, 1, 1, 0] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst_1 : f32
    } : tensor<2x12x10x8xf32> to tensor<2x13x11x8xf32>
    %16 = tensor.empty() : tensor<3x3xf32>
    %17 = linalg.generic {indexing_maps = [#map6, #map7, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%padded_8, %16 : tensor<2x13x11x8xf32>, tensor<3x3xf32>) outs(%15 : tensor<2x6x5x8xf32>) {
    ^bb0(%in: f32, %in_9: f32, %out: f32):
      %42 = arith.maximumf %out, %in : f32
      linalg.yield %42 : f32
    } -> tensor<2x6x5x8xf32>
    %18 = tensor.empty() : tensor<2x8xf32>
    %19 = linalg.fill ins(%cst_3 : f32) outs(%18 : tensor<2x8xf32>) -> tensor<2x8xf32>
    %20 = linalg.generic {indexing_maps = [#map9, #map10], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%17 : tensor<2x6x5x8xf32>) outs(%19 : tensor<2x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %42 = arith.addf %out, %in : f32
      linalg.yield %42 : f32
    } -> tensor<2x8xf32>
    %21 = tensor.empty() : tensor<2x8xf32>
    %22 = linalg.generic {indexing_maps = [#map11, #map11], iterator_types = ["parallel", "parallel"]} ins(%20 : tensor<2x8xf32>) outs(%21 : tensor<2x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %42 = arith.divf %in, %cst_0 : f32
      linalg.yield %42 : f32
    } -> tensor<2x8xf32>
    %23 = tensor.empty() : tensor<2x5xf32>
    %24 = linalg.fill ins(%cst_3 : f32) outs(%23 : tensor<2x5xf32>) -> tensor<2x5xf32>
    %25 = linalg.matmul ins(%22, %cst_7 : tensor<2x8xf32>, tensor<8x5xf32>) outs(%24 : tensor<2x5xf32>) -> tensor<2x5xf32>
    %26 = tensor.empty() : tensor<2xf32>
    %27 = linalg.fill ins(%cst_1 : f32) outs(%26 : tensor<2xf32>) -> tensor<2xf32>
    %28 = linalg.generic {indexing_maps = [#map11, #map12], iterator_types = ["parallel", "reduction"]} ins(%25 : tensor<2x5xf32>) outs(%27 : tensor<2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %42 = arith.maximumf %out, %in : f32
      linalg.yield %42 : f32
    } -> tensor<2xf32>
    %29 = tensor.empty() : tensor<2x5xf32>
    %30 = linalg.generic {indexing_maps = [#map12, #map11], iterator_types = ["parallel", "parallel"]} ins(%28 : tensor<2xf32>) outs(%29 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x5xf32>
    %31 = tensor.empty() : tensor<2x5xf32>
    %32 = linalg.generic {indexing_maps = [#map11, #map11, #map11], iterator_types = ["parallel", "parallel"]} ins(%25, %30 : tensor<2x5xf32>, tensor<2x5xf32>) outs(%31 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %in_9: f32, %out: f32):
      %42 = arith.subf %in, %in_9 : f32
      linalg.yield %42 : f32
    } -> tensor<2x5xf32>
    %33 = tensor.empty() : tensor<2x5xf32>
    %34 = linalg.generic {indexing_maps = [#map11, #map11], iterator_types = ["parallel", "parallel"]} ins(%32 : tensor<2x5xf32>) outs(%33 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %42 = math.exp %in : f32
      linalg.yield %42 : f32
    } -> tensor<2x5xf32>
    %35 = tensor.empty() : tensor<2xf32>
    %36 = linalg.fill ins(%cst_3 : f32) outs(%35 : tensor<2xf32>) -> tensor<2xf32>
    %37 = linalg.generic {indexing_maps = [#map11, #map12], iterator_types = ["parallel", "reduction"]} ins(%34 : tensor<2x5xf32>) outs(%36 : tensor<2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %42 = arith.addf %out, %in : f32
      linalg.yield %42 : f32
    } -> tensor<2xf32>
    %38 = tensor.empty() : tensor<2x5xf32>
    %39 = linalg.generic {indexing_maps = [#map12, #map11], iterator_types = ["parallel", "parallel"]} ins(%37 : tensor<2xf32>) outs(%38 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x5xf32>
    %40 = tensor.empty() : tensor<2x5xf32>
    %41 = linalg.generic {indexing_maps = [#map11, #map11, #map11], iterator_types = ["parallel", "parallel"]} ins(%34, %39 : tensor<2x5xf32>, tensor<2x5xf32>) outs(%40 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %in_9: f32, %out: f32):
      %42 = arith.divf %in, %in_9 : f32
      linalg.yield %42 : f32
    } -> tensor<2x5xf32>
    return %41 : tensor<2x5xf32>
  }
}

