#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d1, 0, 0)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, 0)>
#map4 = affine_map<(d0, d1) -> (d0, d1)>
#map5 = affine_map<(d0, d1) -> (d1)>
#map6 = affine_map<(d0, d1) -> (d0)>
#map7 = affine_map<(d0, d1) -> (d0, 0)>
module {
  func.func @main(%arg0: tensor<2x3x12x10xf32>) -> tensor<2x5xf32> {
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %cst_1 = arith.constant 0xFF800000 : f32
    %cst_2 = arith.constant dense_resource<torch_tensor_5_torch.float32> : tensor<5xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_5_8_torch.float32> : tensor<5x8xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_8_torch.float32_5> : tensor<8xf32>
    %cst_5 = arith.constant dense_resource<torch_tensor_8_torch.float32_4> : tensor<8xf32>
    %cst_6 = arith.constant 1.000000e-05 : f64
    %cst_7 = arith.constant dense_resource<torch_tensor_8_torch.float32_3> : tensor<8xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_8_torch.float32_2> : tensor<8xf32>
    %cst_9 = arith.constant dense_resource<torch_tensor_8_torch.float32_1> : tensor<8xf32>
    %cst_10 = arith.constant dense_resource<torch_tensor_8_8_3_3_torch.float32> : tensor<8x8x3x3xf32>
    %cst_11 = arith.constant dense_resource<torch_tensor_8_3_1_1_torch.float32> : tensor<8x3x1x1xf32>
    %cst_12 = arith.constant dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>
    %cst_13 = arith.constant 9.000000e+00 : f32
    %0 = tensor.empty() : tensor<2x8x12x10xf32>
    %broadcasted = linalg.broadcast ins(%cst_12 : tensor<8xf32>) outs(%0 : tensor<2x8x12x10xf32>) dimensions = [0, 2, 3] 
    %1 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%arg0, %cst_11 : tensor<2x3x12x10xf32>, tensor<8x3x1x1xf32>) outs(%broadcasted : tensor<2x8x12x10xf32>) -> tensor<2x8x12x10xf32>
    %padded = tensor.pad %1 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<2x8x12x10xf32> to tensor<2x8x14x12xf32>
    %2 = tensor.empty() : tensor<2x8x6x5xf32>
    %broadcasted_14 = linalg.broadcast ins(%cst_9 : tensor<8xf32>) outs(%2 : tensor<2x8x6x5xf32>) dimensions = [0, 2, 3] 
    %3 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%padded, %cst_10 : tensor<2x8x14x12xf32>, tensor<8x8x3x3xf32>) outs(%broadcasted_14 : tensor<2x8x6x5xf32>) -> tensor<2x8x6x5xf32>
    %4 = tensor.empty() : tensor<8xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_7 : tensor<8xf32>) outs(%4 : tensor<8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %37 = arith.truncf %cst_6 : f64 to f32
      %38 = arith.addf %in, %37 : f32
      linalg.yield %38 : f32
    } -> tensor<8xf32>
    %6 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%5 : tensor<8xf32>) outs(%4 : tensor<8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %37 = math.sqrt %in : f32
      linalg.yield %37 : f32
    } -> tensor<8xf32>
    %7 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%6 : tensor<8xf32>) outs(%4 : tensor<8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %37 = arith.cmpf one, %in, %cst : f32
      cf.assert %37, "unimplemented: tensor with zero element"
      %38 = arith.divf %cst_0, %in : f32
      linalg.yield %38 : f32
    } -> tensor<8xf32>
    %expanded = tensor.expand_shape %cst_8 [[0, 1, 2]] output_shape [8, 1, 1] : tensor<8xf32> into tensor<8x1x1xf32>
    %expanded_15 = tensor.expand_shape %7 [[0, 1, 2]] output_shape [8, 1, 1] : tensor<8xf32> into tensor<8x1x1xf32>
    %8 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%3, %expanded : tensor<2x8x6x5xf32>, tensor<8x1x1xf32>) outs(%2 : tensor<2x8x6x5xf32>) {
    ^bb0(%in: f32, %in_20: f32, %out: f32):
      %37 = arith.subf %in, %in_20 : f32
      linalg.yield %37 : f32
    } -> tensor<2x8x6x5xf32>
    %9 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8, %expanded_15 : tensor<2x8x6x5xf32>, tensor<8x1x1xf32>) outs(%2 : tensor<2x8x6x5xf32>) {
    ^bb0(%in: f32, %in_20: f32, %out: f32):
      %37 = arith.mulf %in, %in_20 : f32
      linalg.yield %37 : f32
    } -> tensor<2x8x6x5xf32>
    %expanded_16 = tensor.expand_shape %cst_5 [[0, 1, 2]] output_shape [8, 1, 1] : tensor<8xf32> into tensor<8x1x1xf32>
    %10 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%9, %expanded_16 : tensor<2x8x6x5xf32>, tensor<8x1x1xf32>) outs(%2 : tensor<2x8x6x5xf32>) {
    ^bb0(%in: f32, %in_20: f32, %out: f32):
      %37 = arith.mulf %in, %in_20 : f32
      linalg.yield %37 : f32
    } -> tensor<2x8x6x5xf32>
    %expanded_17 = tensor.expand_shape %cst_4 [[0, 1, 2]] output_shape [8, 1, 1] : tensor<8xf32> into tensor<8x1x1xf32>
    %11 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%10, %expanded_17 : tensor<2x8x6x5xf32>, tensor<8x1x1xf32>) outs(%2 : tensor<2x8x6x5xf32>) {
    ^bb0(%in: f32, %in_20: f32, %out: f32):
      %37 = arith.addf %in, %in_20 : f32
      linalg.yield %37 : f32
    } -> tensor<2x8x6x5xf32>
    %12 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%11 : tensor<2x8x6x5xf32>) outs(%2 : tensor<2x8x6x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %37 = arith.cmpf ugt, %in, %cst : f32
      %38 = arith.select %37, %in, %cst : f32
      linalg.yield %38 : f32
    } -> tensor<2x8x6x5xf32>
    %padded_18 = tensor.pad %12 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst_1 : f32
    } : tensor<2x8x6x5xf32> to tensor<2x8x8x7xf32>
    %13 = tensor.empty() : tensor<2x8x3x3xf32>
    %14 = linalg.fill ins(%cst_1 : f32) outs(%13 : tensor<2x8x3x3xf32>) -> tensor<2x8x3x3xf32>
    %15 = tensor.empty() : tensor<3x3xf32>
    %16 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%padded_18, %15 : tensor<2x8x8x7xf32>, tensor<3x3xf32>) outs(%14 : tensor<2x8x3x3xf32>) -> tensor<2x8x3x3xf32>
    %17 = tensor.empty() : tensor<2x8x1x1xf32>
    %18 = linalg.fill ins(%cst : f32) outs(%17 : tensor<2x8x1x1xf32>) -> tensor<2x8x1x1xf32>
    %19 = linalg.generic {indexing_maps = [#map1, #map3], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%16 : tensor<2x8x3x3xf32>) outs(%18 : tensor<2x8x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %37 = arith.addf %in, %out : f32
      linalg.yield %37 : f32
    } -> tensor<2x8x1x1xf32>
    %20 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%19 : tensor<2x8x1x1xf32>) outs(%17 : tensor<2x8x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %37 = arith.divf %in, %cst_13 : f32
      linalg.yield %37 : f32
    } -> tensor<2x8x1x1xf32>
    %collapsed = tensor.collapse_shape %20 [[0], [1, 2, 3]] : tensor<2x8x1x1xf32> into tensor<2x8xf32>
    %21 = tensor.empty() : tensor<8x5xf32>
    %transposed = linalg.transpose ins(%cst_3 : tensor<5x8xf32>) outs(%21 : tensor<8x5xf32>) permutation = [1, 0] 
    %22 = tensor.empty() : tensor<2x5xf32>
    %23 = linalg.fill ins(%cst : f32) outs(%22 : tensor<2x5xf32>) -> tensor<2x5xf32>
    %24 = linalg.matmul ins(%collapsed, %transposed : tensor<2x8xf32>, tensor<8x5xf32>) outs(%23 : tensor<2x5xf32>) -> tensor<2x5xf32>
    %25 = linalg.generic {indexing_maps = [#map4, #map5, #map4], iterator_types = ["parallel", "parallel"]} ins(%24, %cst_2 : tensor<2x5xf32>, tensor<5xf32>) outs(%22 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %in_20: f32, %out: f32):
      %37 = arith.addf %in, %in_20 : f32
      linalg.yield %37 : f32
    } -> tensor<2x5xf32>
    %26 = tensor.empty() : tensor<2xi64>
    %27 = linalg.fill ins(%c0_i64 : i64) outs(%26 : tensor<2xi64>) -> tensor<2xi64>
    %28 = tensor.empty() : tensor<2xf32>
    %29 = linalg.fill ins(%cst_1 : f32) outs(%28 : tensor<2xf32>) -> tensor<2xf32>
    %30:2 = linalg.generic {indexing_maps = [#map4, #map6, #map6], iterator_types = ["parallel", "reduction"]} ins(%25 : tensor<2x5xf32>) outs(%29, %27 : tensor<2xf32>, tensor<2xi64>) {
    ^bb0(%in: f32, %out: f32, %out_20: i64):
      %37 = linalg.index 1 : index
      %38 = arith.index_cast %37 : index to i64
      %39 = arith.maximumf %in, %out : f32
      %40 = arith.cmpf ogt, %in, %out : f32
      %41 = arith.select %40, %38, %out_20 : i64
      linalg.yield %39, %41 : f32, i64
    } -> (tensor<2xf32>, tensor<2xi64>)
    %expanded_19 = tensor.expand_shape %30#0 [[0, 1]] output_shape [2, 1] : tensor<2xf32> into tensor<2x1xf32>
    %31 = linalg.generic {indexing_maps = [#map4, #map7, #map4], iterator_types = ["parallel", "parallel"]} ins(%25, %expanded_19 : tensor<2x5xf32>, tensor<2x1xf32>) outs(%22 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %in_20: f32, %out: f32):
      %37 = arith.subf %in, %in_20 : f32
      linalg.yield %37 : f32
    } -> tensor<2x5xf32>
    %32 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%31 : tensor<2x5xf32>) outs(%22 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %37 = math.exp %in : f32
      linalg.yield %37 : f32
    } -> tensor<2x5xf32>
    %33 = tensor.empty() : tensor<2x1xf32>
    %34 = linalg.fill ins(%cst : f32) outs(%33 : tensor<2x1xf32>) -> tensor<2x1xf32>
    %35 = linalg.generic {indexing_maps = [#map4, #map7], iterator_types = ["parallel", "reduction"]} ins(%32 : tensor<2x5xf32>) outs(%34 : tensor<2x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %37 = arith.addf %in, %out : f32
      linalg.yield %37 : f32
    } -> tensor<2x1xf32>
    %36 = linalg.generic {indexing_maps = [#map4, #map7, #map4], iterator_types = ["parallel", "parallel"]} ins(%32, %35 : tensor<2x5xf32>, tensor<2x1xf32>) outs(%22 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %in_20: f32, %out: f32):
      %37 = arith.divf %in, %in_20 : f32
      linalg.yield %37 : f32
    } -> tensor<2x5xf32>
    return %36 : tensor<2x5xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_5_torch.float32: "0x04000000BA00243F281502BEBC29F3BEBAEC5EBF7CE26ABF",
      torch_tensor_5_8_torch.float32: "0x040000000295363E90074D3D86059A3E84AB423DE57F27BE843EAB3EFF5FAB3DFA9DB0BE8323CEBDE59B76BE91B59E3E22286FBDEE00A5BE5B12B6BC6D5D633E981DBC3DDAF4E43DAA7E063D8CF9063E426CB0BDE10410BE4733A9BE595E88BE92E81C3E315E56BEFBC24F3D8A1EE73DE811CD3C49BA6ABE2A1DAD3E798652BE75E3943E9C0090BEFB2CAEBD10F0443E08EC13BE6310983EA62379BECF0398BE0B4023BE",
      torch_tensor_8_torch.float32_5: "0x0400000066052F3FD04E22BE4E1754BF28B1FD3ECC27993E88ABCD3E0AEB1DBFAEC2243F",
      torch_tensor_8_torch.float32_4: "0x04000000606D22BDCA4F2F3F90888ABE106B603FAA722ABF209DDDBD00005CBDA075E43E",
      torch_tensor_8_torch.float32_3: "0x04000000D648563F9EC1063F9C934E3F596D173F5614393F743B483F4286763FDC76213F",
      torch_tensor_8_torch.float32_2: "0x04000000C078723F30B5B13DCC1D6FBF9CB5333FC0CF3DBF98636B3E30CE143E7CA2EFBE",
      torch_tensor_8_torch.float32_1: "0x0400000000124E3FF6A277BF289513BEA8DC33BE78EEA53E24DFC83EA68F443FC88F18BE",
      torch_tensor_8_8_3_3_torch.float32: "0x04000000AE719CBD09365EBD8D9FA8BD2B0CE2BD1EE48CBDC978CF3DD265573DD5F5693D6218CB3B4F7B77BD4A56A33C115BE1BDE065AEBD11DB78BD5A48983D94838D3D491556BD4C578BBB225D9A3D6EF1EF3D0F953F3D6F6C823CF7D3A13DE11C8EBD40E7B33C8620BBBD5C48A7BD435D79BDC06A5A3D5221423D3DF88EBD25D5113DD97F843DAEB573BC8A72933B39B2DF3CCABB953D69C0E73D3DFFB9BDD1E630BD8AB63D3D5BFAC73D5008D23D00F7D43DCA22C03CB7E1D1BD36A0313CDDFE96BD85EFE0BD1D72D63D0F85B73D31C3F0BDE6B3B43C2FA3A2BC93DF9EBCB4F75CBDDDA1393D36F58EBDD8F5303D511D743D3AC8AC3D657E343DB2E1EEBDA4919CBD4907713D3111CA3CC747BCBDB2FA8ABDF40EE33DD0A1A23D2F7A52BD55FCF2BC11EBE5BDB7D20ABBF4C1B5BD892CBABDDAC7D4BB9CF4903C0FB045BD93378F3D60E092BD8600DB3D4367A53DB688CBBD3148F0BC8A40AE3BB5DB8C3C08FAE43CAA6E3D3DB851E73B38886BBDBE6A643D0286E7BD1F0E8FBD75ADF1BC75236BBDF6DE28BDBBD2C5BDEB5CCDBC475ECE3CB93C9DBDAD2EC6BBF2C6AC3D857E46BC27A7563B049326BCE862C33C3577993D63A0E43DCB46993D4D26E53DD8A40BBC6ED1D8BD81D864BDBA57A43D034548BAEFEE6FBDD2F4B8BD5DE0E1BD86B5CBBD74D3C3BCE05C843D187D823D41C6E8BD348E963DA4DDBCBD6B1ACCBCA2BA43BD33F5B9BC718EBDBC6695D8BD0B66D0BD2D1297BC60C3C73A6A495BBDEED6353DBF3CD9BD2D4F02BC8341D43D9BE544BDB2F2D93D77D12E3D32D1D9BD10B5983DE3CF5EBC1D7D57BDED00C13D890AC3BD33314F3CD721CABC8B5BAC3D87BF063DDDF2673DEC792A3DBD29E8BC5B09CBBC4AE6C6BD6EC7823D44A2BF3DD724A53DDE3FAABDC33BAC3B6C24AABD48DD84BD2BA48CBD70F7243D3ED48FBD498128BBD774A23BED959B3DBD72B6BD2CB2A5BDE0258CBD70EFA83D33852DBD6C95CB3DF78D2E3DAE7F743CB6F965BA56D9BEBC7342723CC973DCBC0D1359BAAF5D763CD6CABCBDFF017DBD4FE5C23DCBDFC3BD0DA60ABC04C3EE3D2E602E3DF0AC5A3B092AD1BDC1206F3D5BEAABBDC60609BDB9F521BD0EF88EBCAAF6A83A2713C73D440C713C022FD83D73A4933D329798BD4880583DA69DAABD8F964CBD78FA0D3DC6631F3D0A13B53D08651BBDEED34539C483783DA06AE9BD7A7FAE3DD495C7BDE8E5D43AF023A4BC113C7EBD9A347F3C9995C73DA41B0DBD224B8FBD288732BD0239EFBD66E5593D01D567BD9411A1BD1E0C8BBD59C58A3D87A27F3D973FB93DD3172F3D5C3521BD0CE506BD039C0E3DD467C63D503F033D596564BD39EA62BD9432E4BDA394D03C4F7287BDA130D7BD63A4D33DC7BD9CBDBAA85BBCB04B0A3DB90E763BF967A2BD8718C3BD1362C03DDE359D3CC93CC83DA6D321BDF12F0E3DB8C5DCBC7BBCABBB95FF92BD7941233D7A9E183D19531FBBF520D9BCEDC794BD1FE9A63D6DACB3BDC4C0453DD25022BD67E568BD976FAD3C59C07ABDF670DE3CDE97BD3CE434B3BD67BEA03C929A4D3D28133F3D460E73BCFCDCC5BD72D394BCD9A6273D012230BD103B373D74BCA03D560D7CBDE255983A7F9A473D7156173CE949213C6819713C71BEBDBD71BE173C4822A73DF57DD93DEADB8D3D165F813CAF6F613D25D56ABDF102C8BDBF8CCFBD3EC8F03D5236993DE8D5A6BD25DC3C3D3F44B63D2344F13D0E0BD33D70FEBA3DD255DDBCEB6729BDEA2AC63DB340873DAE3E91BD6AFCD83DBE3A693DCC92833D374797BDE47D0A3D0F3929BD6896BC3DA0B8ADBCA1ED3B3D8C7BAB3C9A614D3D7C0A24BD0E5C6B3D1495A8BD740CDA3C374DA3BD1E1CEEBD28D3C1BDBA8BBE3D7A95823D6972E23DA05BC13D6E8BD7BD02B6A4BD6BFF9BBC14BF9CBD5399A73D2978B6BDD8846BBDCA2CE9BDD30789BD2F83C63D7E9DC53D22C6AC3D265CBA3DFF9CD63D6936F7BCA465543DC008D73D37B11F3DF047F13D395E7A3D5D0A963D96F228BD1A9F673DB5DE5D3C1E90E6BC780E88BD3C6E87BDA1B8B9BD1D08A23DF896AB3D01C25BBCD0AB8BBD3B8CBA3DB3589A3D91870F3C88E863BD11D2DD3D3367453D063AB7BD2C00E73D2348B73D46F22FBD5EAE873D3A2389BD374C97BC35F0CC3D61909F3B8DB1AABD205721BD120803BDAF42BABC26C9383C4F37DF3D5CC2CE3B570695BD54EEC53B0B75673D9A726F3D5F96DCBDEFC1ACBC5D5DB3BD0AF84DBD91EB2D3D7B65ABBD7870333D3FDCCC3D1A49FD3BE6DCA0BD60F32CBD12D1D23C0EFEB7BDC4D16F3D631FDBBD5404E8BDE784EABD06DAC3BC3D4CA23DFB70E4BD569DC83D2C1941BD68610D3D5C1BB03B5CA3D9BD872AC83D4FF5813DF0E8EF3D09E0733D4D509FBD356FC93D1F8CCF3BB6E9643D5D87C1BDB2D70ABD30FCECBDE0033CBD5446D03C8581BDBD90DF193D2F90813D887E863C477DA1BD6721BBBD36ED14BDA3E4533D6613EE3DDBC98A3D276F59BCBC3F293DD9C9ECBD2825CEBD7B3D613DA0B588BDD13B683D1762AABD79186FBD0ACEC6BDEAE67B3D19BF44BC10C0B93DD55E953DE58D853D825B783BF03E15BD9DEAD1BC9D4E803CBC496F3D0018A9BD3F91CA3DA8F151BCED3ECABDD89682BD0F8FD53DBFBADC3DE890DFBDED3AAA3D2FEB713D6BDD8E3D4B51CC3DA01482BD436E183D598B453DD9A30EBD0D8B213D6FE20ABD1739953DB2EE05BD8DF433BD360CF33C93372B3DAAD76BBD9BAF2A3C51E08B3D931D40BC54E8123DC8D9E8BC4C31293DD2D6AEBD15ED8DBDF10575BDC8CFDD3D4DE401BD32B4A8B9F4DF69BD48F2F03D6EBAEB3DA207B6BD9EA9C3BDD2F2B6BD48FE14BAF217F6BC06FB9DBD39232DBD9866B63C3F377CBD82ECD53CD163DDBC56E869BD10A3843CA375C63D8B2DA3BD5F51B33BCB0232BDE4D8EC3D1FFEE4BDB261E7BDE6D4ED3D9BB498BDC218B93C67A526BC3E60CBBCCBA0D7BC905E993D6994B83BA2FDEABD227D8EBD0D8F24BD67E9723D0E319CBD0E95E33DF007D7BC0E5BADBC6E1EBD3D2F9E723D9AB3CC3DE29C8B3D396F12BD9722A0BDAFA90FBC04C2C73D820222BD46D4DFBD43E1453DC9F4EA3DFA6B09BDDDD9C7BD58EDDABD13F0F13C843412BC3CC473BD3E25C33C0751373D1DF5BF3D0D63BB3D978290BC92D2D4BD0119DABDC05AE13D5C63553DA16B523D38D4D0BD9980DF3D60A6E43DDFE9D93D609BCBBD112436BD81FFA5BD0C8FE43D146A4FBD1F635CBDFEE67C3D414D5FBD",
      torch_tensor_8_3_1_1_torch.float32: "0x04000000E8A38DBB13939E3E7E4BF3BEC98BD9BEB1B463BE53891E3E406B3BBC7A61EA3E42DD51BDD2701C3E9EAB32BEEA6BE8BDBD330DBFD6C5C3BE84B573BE0834AF3C8DB9693E665EB13ED266C8BE69B980BE83BC563E2777F53E4357F3BD1534DD3E",
      torch_tensor_8_torch.float32: "0x0400000028115EBED83C3C3F7A6546BF6086D93DA8BE703FC8B50CBEA6C4463F84AC9DBE"
    }
  }
#-}
