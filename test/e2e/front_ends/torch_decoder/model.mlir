#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, 0)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, d3)>
#map3 = affine_map<(d0, d1, d2, d3) -> (0, d1, d2, d3)>
#map4 = affine_map<(d0, d1) -> (d0, d1)>
#map5 = affine_map<(d0) -> (d0)>
#map6 = affine_map<(d0) -> ()>
#map7 = affine_map<(d0, d1, d2, d3) -> (d0, 0, 0, 0)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d1, 0, 0)>
#map9 = affine_map<(d0, d1, d2, d3) -> (d2, 0)>
#map10 = affine_map<(d0, d1, d2, d3) -> (d3)>
module {
  func.func @main(%arg0: tensor<2x3x6x5xf32>) -> tensor<2x2x12x10xf32> {
    %c2_i64 = arith.constant 2 : i64
    %c0_i64 = arith.constant 0 : i64
    %c1_i64 = arith.constant 1 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0.000000e+00 : f64
    %c24_i64 = arith.constant 24 : i64
    %cst_1 = arith.constant dense_resource<torch_tensor_2_torch.float32> : tensor<2xf32>
    %cst_2 = arith.constant dense_resource<torch_tensor_2_4_3_3_torch.float32> : tensor<2x4x3x3xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_4_torch.float32_2> : tensor<4xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_4_torch.float32_1> : tensor<4xf32>
    %cst_5 = arith.constant 1.000000e-05 : f64
    %cst_6 = arith.constant dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>
    %cst_7 = arith.constant dense_resource<torch_tensor_8_4_4_4_torch.float32> : tensor<8x4x4x4xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_8_3_1_1_torch.float32> : tensor<8x3x1x1xf32>
    %cst_9 = arith.constant dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>
    %c3 = arith.constant 3 : index
    %cst_10 = arith.constant 2.400000e+02 : f64
    %cst_11 = arith.constant 2.400000e+02 : f32
    %cst_12 = arith.constant 2.000000e+01 : f32
    %cst_13 = arith.constant 2.000000e+00 : f32
    %cst_14 = arith.constant 1.100000e+01 : f32
    %cst_15 = arith.constant 9.000000e+00 : f32
    %c20_i64 = arith.constant 20 : i64
    %c-1_i64 = arith.constant -1 : i64
    %c25_i64 = arith.constant 25 : i64
    %c21_i64 = arith.constant 21 : i64
    %c4_i64 = arith.constant 4 : i64
    %c26_i64 = arith.constant 26 : i64
    %cst_16 = arith.constant dense<19> : tensor<i64>
    %cst_17 = arith.constant dense<23> : tensor<i64>
    %cst_18 = arith.constant dense_resource<torch_tensor_2_4_torch.int64> : tensor<2x4xi64>
    %cst_19 = arith.constant dense_resource<torch_tensor_2_4_torch.int64_1> : tensor<2x4xi64>
    %cst_20 = arith.constant dense_resource<torch_tensor_2_4_torch.int64_2> : tensor<2x4xi64>
    %cst_21 = arith.constant dense_resource<torch_tensor_2_4_torch.int64_3> : tensor<2x4xi64>
    %cst_22 = arith.constant dense_resource<torch_tensor_2_4_torch.int64_4> : tensor<2x4xi64>
    %cst_23 = arith.constant dense_resource<torch_tensor_2_4_torch.int64_5> : tensor<2x4xi64>
    %cst_24 = arith.constant dense_resource<torch_tensor_2_4_torch.int64_6> : tensor<2x4xi64>
    %cst_25 = arith.constant dense_resource<torch_tensor_2_4_torch.int64_7> : tensor<2x4xi64>
    %0 = tensor.empty() : tensor<2x8x6x5xf32>
    %broadcasted = linalg.broadcast ins(%cst_9 : tensor<8xf32>) outs(%0 : tensor<2x8x6x5xf32>) dimensions = [0, 2, 3] 
    %1 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%arg0, %cst_8 : tensor<2x3x6x5xf32>, tensor<8x3x1x1xf32>) outs(%broadcasted : tensor<2x8x6x5xf32>) -> tensor<2x8x6x5xf32>
    %2 = tensor.empty() : tensor<4x8x4x4xf32>
    %3 = linalg.fill ins(%cst : f32) outs(%2 : tensor<4x8x4x4xf32>) -> tensor<4x8x4x4xf32>
    %4 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%3 : tensor<4x8x4x4xf32>) {
    ^bb0(%out: f32):
      %75 = linalg.index 0 : index
      %76 = linalg.index 1 : index
      %77 = linalg.index 2 : index
      %78 = linalg.index 3 : index
      %79 = arith.subi %c3, %77 : index
      %80 = arith.subi %c3, %78 : index
      %extracted = tensor.extract %cst_7[%76, %75, %79, %80] : tensor<8x4x4x4xf32>
      linalg.yield %extracted : f32
    } -> tensor<4x8x4x4xf32>
    %5 = tensor.empty() : tensor<2x8x15x13xf32>
    %6 = linalg.fill ins(%cst : f32) outs(%5 : tensor<2x8x15x13xf32>) -> tensor<2x8x15x13xf32>
    %inserted_slice = tensor.insert_slice %1 into %6[0, 0, 2, 2] [2, 8, 6, 5] [1, 1, 2, 2] : tensor<2x8x6x5xf32> into tensor<2x8x15x13xf32>
    %7 = tensor.empty() : tensor<2x4x12x10xf32>
    %broadcasted_26 = linalg.broadcast ins(%cst_6 : tensor<4xf32>) outs(%7 : tensor<2x4x12x10xf32>) dimensions = [0, 2, 3] 
    %8 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%inserted_slice, %4 : tensor<2x8x15x13xf32>, tensor<4x8x4x4xf32>) outs(%broadcasted_26 : tensor<2x4x12x10xf32>) -> tensor<2x4x12x10xf32>
    %collapsed = tensor.collapse_shape %8 [[0], [1], [2, 3]] : tensor<2x4x12x10xf32> into tensor<2x4x120xf32>
    %expanded = tensor.expand_shape %collapsed [[0], [1, 2], [3]] output_shape [2, 2, 2, 120] : tensor<2x4x120xf32> into tensor<2x2x2x120xf32>
    %9 = tensor.empty() : tensor<2x2x2x120xf64>
    %10 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded : tensor<2x2x2x120xf32>) outs(%9 : tensor<2x2x2x120xf64>) {
    ^bb0(%in: f32, %out: f64):
      %75 = arith.extf %in : f32 to f64
      linalg.yield %75 : f64
    } -> tensor<2x2x2x120xf64>
    %11 = tensor.empty() : tensor<2x2x1x1xf64>
    %12 = linalg.fill ins(%cst_0 : f64) outs(%11 : tensor<2x2x1x1xf64>) -> tensor<2x2x1x1xf64>
    %13 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%10 : tensor<2x2x2x120xf64>) outs(%12 : tensor<2x2x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %75 = arith.addf %in, %out : f64
      linalg.yield %75 : f64
    } -> tensor<2x2x1x1xf64>
    %14 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%13 : tensor<2x2x1x1xf64>) outs(%11 : tensor<2x2x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %75 = arith.divf %in, %cst_10 : f64
      linalg.yield %75 : f64
    } -> tensor<2x2x1x1xf64>
    %15 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%10, %14 : tensor<2x2x2x120xf64>, tensor<2x2x1x1xf64>) outs(%9 : tensor<2x2x2x120xf64>) {
    ^bb0(%in: f64, %in_36: f64, %out: f64):
      %75 = arith.subf %in, %in_36 : f64
      linalg.yield %75 : f64
    } -> tensor<2x2x2x120xf64>
    %16 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%15, %15 : tensor<2x2x2x120xf64>, tensor<2x2x2x120xf64>) outs(%9 : tensor<2x2x2x120xf64>) {
    ^bb0(%in: f64, %in_36: f64, %out: f64):
      %75 = arith.mulf %in, %in_36 : f64
      linalg.yield %75 : f64
    } -> tensor<2x2x2x120xf64>
    %17 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%16 : tensor<2x2x2x120xf64>) outs(%12 : tensor<2x2x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %75 = arith.addf %in, %out : f64
      linalg.yield %75 : f64
    } -> tensor<2x2x1x1xf64>
    %18 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%17 : tensor<2x2x1x1xf64>) outs(%11 : tensor<2x2x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %75 = arith.divf %in, %cst_10 : f64
      linalg.yield %75 : f64
    } -> tensor<2x2x1x1xf64>
    %19 = tensor.empty() : tensor<2x2x1x1xf32>
    %20 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%18 : tensor<2x2x1x1xf64>) outs(%19 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %75 = arith.truncf %in : f64 to f32
      linalg.yield %75 : f32
    } -> tensor<2x2x1x1xf32>
    %21 = linalg.fill ins(%cst : f32) outs(%19 : tensor<2x2x1x1xf32>) -> tensor<2x2x1x1xf32>
    %22 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%expanded : tensor<2x2x2x120xf32>) outs(%21 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %75 = arith.addf %in, %out : f32
      linalg.yield %75 : f32
    } -> tensor<2x2x1x1xf32>
    %23 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%22 : tensor<2x2x1x1xf32>) outs(%19 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %75 = arith.divf %in, %cst_11 : f32
      linalg.yield %75 : f32
    } -> tensor<2x2x1x1xf32>
    %24 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%20 : tensor<2x2x1x1xf32>) outs(%19 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %75 = arith.truncf %cst_5 : f64 to f32
      %76 = arith.addf %in, %75 : f32
      linalg.yield %76 : f32
    } -> tensor<2x2x1x1xf32>
    %25 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%24 : tensor<2x2x1x1xf32>) outs(%19 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %75 = math.rsqrt %in : f32
      linalg.yield %75 : f32
    } -> tensor<2x2x1x1xf32>
    %expanded_27 = tensor.expand_shape %cst_4 [[0, 1, 2, 3]] output_shape [1, 2, 2, 1] : tensor<4xf32> into tensor<1x2x2x1xf32>
    %26 = tensor.empty() : tensor<2x2x2x1xf32>
    %27 = linalg.generic {indexing_maps = [#map2, #map3, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%25, %expanded_27 : tensor<2x2x1x1xf32>, tensor<1x2x2x1xf32>) outs(%26 : tensor<2x2x2x1xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %75 = arith.mulf %in, %in_36 : f32
      linalg.yield %75 : f32
    } -> tensor<2x2x2x1xf32>
    %28 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%23 : tensor<2x2x1x1xf32>) outs(%19 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %75 = arith.negf %in : f32
      linalg.yield %75 : f32
    } -> tensor<2x2x1x1xf32>
    %29 = linalg.generic {indexing_maps = [#map2, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%28, %27 : tensor<2x2x1x1xf32>, tensor<2x2x2x1xf32>) outs(%26 : tensor<2x2x2x1xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %75 = arith.mulf %in, %in_36 : f32
      linalg.yield %75 : f32
    } -> tensor<2x2x2x1xf32>
    %expanded_28 = tensor.expand_shape %cst_3 [[0, 1, 2, 3]] output_shape [1, 2, 2, 1] : tensor<4xf32> into tensor<1x2x2x1xf32>
    %30 = linalg.generic {indexing_maps = [#map, #map3, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%29, %expanded_28 : tensor<2x2x2x1xf32>, tensor<1x2x2x1xf32>) outs(%26 : tensor<2x2x2x1xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %75 = arith.addf %in, %in_36 : f32
      linalg.yield %75 : f32
    } -> tensor<2x2x2x1xf32>
    %31 = tensor.empty() : tensor<2x4xf32>
    %32 = linalg.generic {indexing_maps = [#map4, #map4, #map4, #map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%cst_18, %cst_19, %cst_20, %cst_21 : tensor<2x4xi64>, tensor<2x4xi64>, tensor<2x4xi64>, tensor<2x4xi64>) outs(%31 : tensor<2x4xf32>) {
    ^bb0(%in: i64, %in_36: i64, %in_37: i64, %in_38: i64, %out: f32):
      %75 = arith.cmpi slt, %in, %c0_i64 : i64
      %76 = arith.addi %in, %c2_i64 : i64
      %77 = arith.select %75, %76, %in : i64
      %78 = arith.index_cast %77 : i64 to index
      %79 = arith.cmpi slt, %in_36, %c0_i64 : i64
      %80 = arith.addi %in_36, %c2_i64 : i64
      %81 = arith.select %79, %80, %in_36 : i64
      %82 = arith.index_cast %81 : i64 to index
      %83 = arith.cmpi slt, %in_37, %c0_i64 : i64
      %84 = arith.addi %in_37, %c2_i64 : i64
      %85 = arith.select %83, %84, %in_37 : i64
      %86 = arith.index_cast %85 : i64 to index
      %87 = arith.cmpi slt, %in_38, %c0_i64 : i64
      %88 = arith.addi %in_38, %c1_i64 : i64
      %89 = arith.select %87, %88, %in_38 : i64
      %90 = arith.index_cast %89 : i64 to index
      %extracted = tensor.extract %27[%78, %82, %86, %90] : tensor<2x2x2x1xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x4xf32>
    %33 = linalg.generic {indexing_maps = [#map4, #map4, #map4, #map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%cst_22, %cst_23, %cst_24, %cst_25 : tensor<2x4xi64>, tensor<2x4xi64>, tensor<2x4xi64>, tensor<2x4xi64>) outs(%31 : tensor<2x4xf32>) {
    ^bb0(%in: i64, %in_36: i64, %in_37: i64, %in_38: i64, %out: f32):
      %75 = arith.cmpi slt, %in, %c0_i64 : i64
      %76 = arith.addi %in, %c2_i64 : i64
      %77 = arith.select %75, %76, %in : i64
      %78 = arith.index_cast %77 : i64 to index
      %79 = arith.cmpi slt, %in_36, %c0_i64 : i64
      %80 = arith.addi %in_36, %c2_i64 : i64
      %81 = arith.select %79, %80, %in_36 : i64
      %82 = arith.index_cast %81 : i64 to index
      %83 = arith.cmpi slt, %in_37, %c0_i64 : i64
      %84 = arith.addi %in_37, %c2_i64 : i64
      %85 = arith.select %83, %84, %in_37 : i64
      %86 = arith.index_cast %85 : i64 to index
      %87 = arith.cmpi slt, %in_38, %c0_i64 : i64
      %88 = arith.addi %in_38, %c1_i64 : i64
      %89 = arith.select %87, %88, %in_38 : i64
      %90 = arith.index_cast %89 : i64 to index
      %extracted = tensor.extract %30[%78, %82, %86, %90] : tensor<2x2x2x1xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x4xf32>
    %expanded_29 = tensor.expand_shape %32 [[0], [1, 2, 3]] output_shape [2, 4, 1, 1] : tensor<2x4xf32> into tensor<2x4x1x1xf32>
    %expanded_30 = tensor.expand_shape %33 [[0], [1, 2, 3]] output_shape [2, 4, 1, 1] : tensor<2x4xf32> into tensor<2x4x1x1xf32>
    %34 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8, %expanded_29 : tensor<2x4x12x10xf32>, tensor<2x4x1x1xf32>) outs(%7 : tensor<2x4x12x10xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %75 = arith.mulf %in, %in_36 : f32
      linalg.yield %75 : f32
    } -> tensor<2x4x12x10xf32>
    %35 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%34, %expanded_30 : tensor<2x4x12x10xf32>, tensor<2x4x1x1xf32>) outs(%7 : tensor<2x4x12x10xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %75 = arith.addf %in, %in_36 : f32
      linalg.yield %75 : f32
    } -> tensor<2x4x12x10xf32>
    %36 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%35 : tensor<2x4x12x10xf32>) outs(%7 : tensor<2x4x12x10xf32>) {
    ^bb0(%in: f32, %out: f32):
      %75 = math.exp %in : f32
      linalg.yield %75 : f32
    } -> tensor<2x4x12x10xf32>
    %37 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%36 : tensor<2x4x12x10xf32>) outs(%7 : tensor<2x4x12x10xf32>) {
    ^bb0(%in: f32, %out: f32):
      %75 = math.log1p %in : f32
      linalg.yield %75 : f32
    } -> tensor<2x4x12x10xf32>
    %38 = tensor.empty() : tensor<2x4x12x10xi1>
    %39 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%35 : tensor<2x4x12x10xf32>) outs(%38 : tensor<2x4x12x10xi1>) {
    ^bb0(%in: f32, %out: i1):
      %75 = arith.cmpf ogt, %in, %cst_12 : f32
      linalg.yield %75 : i1
    } -> tensor<2x4x12x10xi1>
    %40 = linalg.generic {indexing_maps = [#map, #map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%39, %35, %37 : tensor<2x4x12x10xi1>, tensor<2x4x12x10xf32>, tensor<2x4x12x10xf32>) outs(%7 : tensor<2x4x12x10xf32>) {
    ^bb0(%in: i1, %in_36: f32, %in_37: f32, %out: f32):
      %75 = arith.select %in, %in_36, %in_37 : f32
      linalg.yield %75 : f32
    } -> tensor<2x4x12x10xf32>
    %41 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%40 : tensor<2x4x12x10xf32>) outs(%7 : tensor<2x4x12x10xf32>) {
    ^bb0(%in: f32, %out: f32):
      %75 = math.tanh %in : f32
      linalg.yield %75 : f32
    } -> tensor<2x4x12x10xf32>
    %42 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%35, %41 : tensor<2x4x12x10xf32>, tensor<2x4x12x10xf32>) outs(%7 : tensor<2x4x12x10xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %75 = arith.mulf %in, %in_36 : f32
      linalg.yield %75 : f32
    } -> tensor<2x4x12x10xf32>
    %43 = tensor.empty() : tensor<2x4x24x20xf32>
    %44 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%43 : tensor<2x4x24x20xf32>) {
    ^bb0(%out: f32):
      %75 = linalg.index 0 : index
      %76 = linalg.index 1 : index
      %77 = linalg.index 2 : index
      %78 = linalg.index 3 : index
      %79 = arith.index_cast %77 : index to i64
      %80 = arith.sitofp %79 : i64 to f32
      %81 = arith.divf %80, %cst_13 : f32
      %82 = math.floor %81 : f32
      %83 = arith.maximumf %82, %cst : f32
      %84 = arith.minimumf %83, %cst_14 : f32
      %85 = arith.fptosi %84 : f32 to i64
      %86 = arith.index_cast %85 : i64 to index
      %87 = arith.index_cast %78 : index to i64
      %88 = arith.sitofp %87 : i64 to f32
      %89 = arith.divf %88, %cst_13 : f32
      %90 = math.floor %89 : f32
      %91 = arith.maximumf %90, %cst : f32
      %92 = arith.minimumf %91, %cst_15 : f32
      %93 = arith.fptosi %92 : f32 to i64
      %94 = arith.index_cast %93 : i64 to index
      %extracted = tensor.extract %42[%75, %76, %86, %94] : tensor<2x4x12x10xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x4x24x20xf32>
    %45 = tensor.empty() : tensor<26xi64>
    %46 = linalg.generic {indexing_maps = [#map5], iterator_types = ["parallel"]} outs(%45 : tensor<26xi64>) {
    ^bb0(%out: i64):
      %75 = linalg.index 0 : index
      %76 = arith.index_cast %75 : index to i64
      %77 = arith.addi %76, %c-1_i64 : i64
      linalg.yield %77 : i64
    } -> tensor<26xi64>
    %47 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel"]} ins(%46 : tensor<26xi64>) outs(%45 : tensor<26xi64>) {
    ^bb0(%in: i64, %out: i64):
      %75 = math.absi %in : i64
      linalg.yield %75 : i64
    } -> tensor<26xi64>
    %48 = linalg.generic {indexing_maps = [#map6, #map5, #map5], iterator_types = ["parallel"]} ins(%cst_17, %47 : tensor<i64>, tensor<26xi64>) outs(%45 : tensor<26xi64>) {
    ^bb0(%in: i64, %in_36: i64, %out: i64):
      %75 = arith.subi %in, %in_36 : i64
      linalg.yield %75 : i64
    } -> tensor<26xi64>
    %49 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel"]} ins(%48 : tensor<26xi64>) outs(%45 : tensor<26xi64>) {
    ^bb0(%in: i64, %out: i64):
      %75 = math.absi %in : i64
      linalg.yield %75 : i64
    } -> tensor<26xi64>
    %50 = linalg.generic {indexing_maps = [#map6, #map5, #map5], iterator_types = ["parallel"]} ins(%cst_17, %49 : tensor<i64>, tensor<26xi64>) outs(%45 : tensor<26xi64>) {
    ^bb0(%in: i64, %in_36: i64, %out: i64):
      %75 = arith.subi %in, %in_36 : i64
      linalg.yield %75 : i64
    } -> tensor<26xi64>
    %51 = tensor.empty() : tensor<20xi64>
    %52 = linalg.generic {indexing_maps = [#map5], iterator_types = ["parallel"]} outs(%51 : tensor<20xi64>) {
    ^bb0(%out: i64):
      %75 = linalg.index 0 : index
      %76 = arith.index_cast %75 : index to i64
      linalg.yield %76 : i64
    } -> tensor<20xi64>
    %expanded_31 = tensor.expand_shape %50 [[0, 1]] output_shape [26, 1] : tensor<26xi64> into tensor<26x1xi64>
    %53 = tensor.empty() : tensor<4xi64>
    %54 = linalg.generic {indexing_maps = [#map5], iterator_types = ["parallel"]} outs(%53 : tensor<4xi64>) {
    ^bb0(%out: i64):
      %75 = linalg.index 0 : index
      %76 = arith.index_cast %75 : index to i64
      linalg.yield %76 : i64
    } -> tensor<4xi64>
    %expanded_32 = tensor.expand_shape %54 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xi64> into tensor<4x1x1xi64>
    %55 = tensor.empty() : tensor<2xi64>
    %56 = linalg.generic {indexing_maps = [#map5], iterator_types = ["parallel"]} outs(%55 : tensor<2xi64>) {
    ^bb0(%out: i64):
      %75 = linalg.index 0 : index
      %76 = arith.index_cast %75 : index to i64
      linalg.yield %76 : i64
    } -> tensor<2xi64>
    %expanded_33 = tensor.expand_shape %56 [[0, 1, 2, 3]] output_shape [2, 1, 1, 1] : tensor<2xi64> into tensor<2x1x1x1xi64>
    %57 = tensor.empty() : tensor<2x4x26x20xf32>
    %58 = linalg.generic {indexing_maps = [#map7, #map8, #map9, #map10, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_33, %expanded_32, %expanded_31, %52 : tensor<2x1x1x1xi64>, tensor<4x1x1xi64>, tensor<26x1xi64>, tensor<20xi64>) outs(%57 : tensor<2x4x26x20xf32>) {
    ^bb0(%in: i64, %in_36: i64, %in_37: i64, %in_38: i64, %out: f32):
      %75 = arith.cmpi slt, %in, %c0_i64 : i64
      %76 = arith.addi %in, %c2_i64 : i64
      %77 = arith.select %75, %76, %in : i64
      %78 = arith.index_cast %77 : i64 to index
      %79 = arith.cmpi slt, %in_36, %c0_i64 : i64
      %80 = arith.addi %in_36, %c4_i64 : i64
      %81 = arith.select %79, %80, %in_36 : i64
      %82 = arith.index_cast %81 : i64 to index
      %83 = arith.cmpi slt, %in_37, %c0_i64 : i64
      %84 = arith.addi %in_37, %c24_i64 : i64
      %85 = arith.select %83, %84, %in_37 : i64
      %86 = arith.index_cast %85 : i64 to index
      %87 = arith.cmpi slt, %in_38, %c0_i64 : i64
      %88 = arith.addi %in_38, %c20_i64 : i64
      %89 = arith.select %87, %88, %in_38 : i64
      %90 = arith.index_cast %89 : i64 to index
      %extracted = tensor.extract %44[%78, %82, %86, %90] : tensor<2x4x24x20xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x4x26x20xf32>
    %59 = tensor.empty() : tensor<22xi64>
    %60 = linalg.generic {indexing_maps = [#map5], iterator_types = ["parallel"]} outs(%59 : tensor<22xi64>) {
    ^bb0(%out: i64):
      %75 = linalg.index 0 : index
      %76 = arith.index_cast %75 : index to i64
      %77 = arith.addi %76, %c-1_i64 : i64
      linalg.yield %77 : i64
    } -> tensor<22xi64>
    %61 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel"]} ins(%60 : tensor<22xi64>) outs(%59 : tensor<22xi64>) {
    ^bb0(%in: i64, %out: i64):
      %75 = math.absi %in : i64
      linalg.yield %75 : i64
    } -> tensor<22xi64>
    %62 = linalg.generic {indexing_maps = [#map6, #map5, #map5], iterator_types = ["parallel"]} ins(%cst_16, %61 : tensor<i64>, tensor<22xi64>) outs(%59 : tensor<22xi64>) {
    ^bb0(%in: i64, %in_36: i64, %out: i64):
      %75 = arith.subi %in, %in_36 : i64
      linalg.yield %75 : i64
    } -> tensor<22xi64>
    %63 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel"]} ins(%62 : tensor<22xi64>) outs(%59 : tensor<22xi64>) {
    ^bb0(%in: i64, %out: i64):
      %75 = math.absi %in : i64
      linalg.yield %75 : i64
    } -> tensor<22xi64>
    %64 = linalg.generic {indexing_maps = [#map6, #map5, #map5], iterator_types = ["parallel"]} ins(%cst_16, %63 : tensor<i64>, tensor<22xi64>) outs(%59 : tensor<22xi64>) {
    ^bb0(%in: i64, %in_36: i64, %out: i64):
      %75 = arith.subi %in, %in_36 : i64
      linalg.yield %75 : i64
    } -> tensor<22xi64>
    %65 = linalg.generic {indexing_maps = [#map5], iterator_types = ["parallel"]} outs(%45 : tensor<26xi64>) {
    ^bb0(%out: i64):
      %75 = linalg.index 0 : index
      %76 = arith.index_cast %75 : index to i64
      linalg.yield %76 : i64
    } -> tensor<26xi64>
    %expanded_34 = tensor.expand_shape %65 [[0, 1]] output_shape [26, 1] : tensor<26xi64> into tensor<26x1xi64>
    %66 = tensor.empty() : tensor<2x4x26x22xf32>
    %67 = linalg.generic {indexing_maps = [#map7, #map8, #map9, #map10, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_33, %expanded_32, %expanded_34, %64 : tensor<2x1x1x1xi64>, tensor<4x1x1xi64>, tensor<26x1xi64>, tensor<22xi64>) outs(%66 : tensor<2x4x26x22xf32>) {
    ^bb0(%in: i64, %in_36: i64, %in_37: i64, %in_38: i64, %out: f32):
      %75 = arith.cmpi slt, %in, %c0_i64 : i64
      %76 = arith.addi %in, %c2_i64 : i64
      %77 = arith.select %75, %76, %in : i64
      %78 = arith.index_cast %77 : i64 to index
      %79 = arith.cmpi slt, %in_36, %c0_i64 : i64
      %80 = arith.addi %in_36, %c4_i64 : i64
      %81 = arith.select %79, %80, %in_36 : i64
      %82 = arith.index_cast %81 : i64 to index
      %83 = arith.cmpi slt, %in_37, %c0_i64 : i64
      %84 = arith.addi %in_37, %c26_i64 : i64
      %85 = arith.select %83, %84, %in_37 : i64
      %86 = arith.index_cast %85 : i64 to index
      %87 = arith.cmpi slt, %in_38, %c0_i64 : i64
      %88 = arith.addi %in_38, %c20_i64 : i64
      %89 = arith.select %87, %88, %in_38 : i64
      %90 = arith.index_cast %89 : i64 to index
      %extracted = tensor.extract %58[%78, %82, %86, %90] : tensor<2x4x26x20xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x4x26x22xf32>
    %68 = tensor.empty() : tensor<2x2x24x20xf32>
    %broadcasted_35 = linalg.broadcast ins(%cst_1 : tensor<2xf32>) outs(%68 : tensor<2x2x24x20xf32>) dimensions = [0, 2, 3] 
    %69 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%67, %cst_2 : tensor<2x4x26x22xf32>, tensor<2x4x3x3xf32>) outs(%broadcasted_35 : tensor<2x2x24x20xf32>) -> tensor<2x2x24x20xf32>
    %padded = tensor.pad %69 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<2x2x24x20xf32> to tensor<2x2x26x22xf32>
    %70 = tensor.empty() : tensor<2x2x12x10xf32>
    %71 = linalg.fill ins(%cst : f32) outs(%70 : tensor<2x2x12x10xf32>) -> tensor<2x2x12x10xf32>
    %72 = tensor.empty() : tensor<3x3xf32>
    %73 = linalg.pooling_nchw_sum {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%padded, %72 : tensor<2x2x26x22xf32>, tensor<3x3xf32>) outs(%71 : tensor<2x2x12x10xf32>) -> tensor<2x2x12x10xf32>
    %74 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%73 : tensor<2x2x12x10xf32>) outs(%70 : tensor<2x2x12x10xf32>) {
    ^bb0(%in: f32, %out: f32):
      %75 = linalg.index 2 : index
      %76 = arith.index_cast %75 : index to i64
      %77 = arith.muli %76, %c2_i64 : i64
      %78 = arith.subi %77, %c1_i64 : i64
      %79 = arith.addi %77, %c2_i64 : i64
      %80 = arith.minsi %79, %c25_i64 : i64
      %81 = arith.minsi %80, %c24_i64 : i64
      %82 = arith.subi %c1_i64, %77 : i64
      %83 = arith.maxsi %82, %c0_i64 : i64
      %84 = arith.subi %81, %78 : i64
      %85 = arith.subi %84, %83 : i64
      %86 = arith.maxsi %85, %c0_i64 : i64
      %87 = linalg.index 3 : index
      %88 = arith.index_cast %87 : index to i64
      %89 = arith.muli %88, %c2_i64 : i64
      %90 = arith.subi %89, %c1_i64 : i64
      %91 = arith.addi %89, %c2_i64 : i64
      %92 = arith.minsi %91, %c21_i64 : i64
      %93 = arith.minsi %92, %c20_i64 : i64
      %94 = arith.subi %c1_i64, %89 : i64
      %95 = arith.maxsi %94, %c0_i64 : i64
      %96 = arith.subi %93, %90 : i64
      %97 = arith.subi %96, %95 : i64
      %98 = arith.maxsi %97, %c0_i64 : i64
      %99 = arith.muli %86, %98 : i64
      %100 = arith.sitofp %99 : i64 to f32
      %101 = arith.divf %in, %100 : f32
      linalg.yield %101 : f32
    } -> tensor<2x2x12x10xf32>
    return %74 : tensor<2x2x12x10xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_2_torch.float32: "0x04000000106DA33EA001913D",
      torch_tensor_2_4_3_3_torch.float32: "0x04000000D6BE7BBDEE79273E1AEC21BE8C9C23BE202C283E4BF5D7BD16E2023D56AC6BBCFBCE0FBDDB7818BDA6E5D83D8084023CDF2926BE7682C9BDA6B868BDB8C3AB3D68E3DCBDCAEC203EC60C18BD7629F5BC2CBA053E888EAB3DF2BE103E3E71C53DF0164FBD1B77E2BD802B4BBC0A400D3ED01D65BD6A451EBE18EC8B3D9E23263E005842BDE7500DBE0BCE1ABE6B132B3DEBC34EBC765EACBD1BFD093DD69F813D04BC073EA880043E405ECCBCFF7C16BEE6371ABE86591F3E60E3963D2BCA943D16AA13BE3F0A1E3E0EAE213E92161A3ECBF80FBE06CB80BDB8C1EABD8F9D213E03AA92BD58D69BBD36D4B23DF0E59DBD3E1DA8BD00DB6EBC363C83BC17F204BE84470E3ECE9196BDEB26723D6E71143ED823AC3DC04DC13C8336113E6089B73C",
      torch_tensor_4_torch.float32_2: "0x04000000B0DA40BFF0E6DD3EBE9417BFE0E8123E",
      torch_tensor_4_torch.float32_1: "0x0400000018E2BE3EE87F79BE78ACCBBE0E496FBF",
      torch_tensor_4_torch.float32: "0x0400000074C5203F9004853E8CE5A13E5034BE3D",
      torch_tensor_8_4_4_4_torch.float32: "0x040000001AEFA5BDC0B06BBD1ADAB2BD76C2EFBD047095BD9E0EDC3DBC76643D0027783D406AD73B3A3F83BDC03EAD3C9E06EFBD1AFAB8BDC6F983BD2685A13D2619963DC81163BD20CB93BB40BAA33D827FFE3D24344B3DC8558A3CFEA4AB3DC0BB96BDF8D0BE3C6C7AC6BD186EB1BDD23E84BD8CAA673DF8E74D3D6AA497BDC8AD1A3D6E898C3D203F81BC40649C3B0044ED3C00D19E3D48CFF53D9647C5BDECA13BBD9838493DD01BD43DE8C5DE3D22E2E13D78CACB3CF89CDEBD90663C3CAC27A0BD8C94EEBD3E74E33DF0A6C23DFE5DFFBD08AABF3CC880ACBCB882A8BC1C5F6ABD8CE4443D34A197BDDCB13B3D1676813D5C43B73D48713F3D4A5FFDBD0011A6BD38A67F3D1853D63C96B3C7BDE86893BDF2D4F03D547FAC3DB03E5FBDD4DC00BD78DDF3BD803E13BB78C8C0BDA277C5BD20B0E1BBA0BF993CF4AD51BD98E7973D38C99BBD6849E83DD06FAF3D64E1D7BD88DBFEBC80D2B83B1867953CD0DDF23C5CEC483DE059F53BCCD179BDD445723D5691F5BDA0BB97BD3C2B00BDEC6679BD5C1D33BDBAD2D1BD00D2D9BCF8E2DA3C76C6A6BD4034D2BB0042B73DF08852BC80AC633BC0AD30BC103DCF3C60C6A23DBA7EF23D0693A23DC40CF33D601D14BC66F8E5BD40BA72BDCE4FAE3D006B54BADC7C7EBD022DC4BD0094EFBDEC10D8BD70B4CFBC56648C3D74678A3D02E5F6BD2EB09F3D8A52C8BDF07BD8BC1C9A4FBDF03CC5BC100EC9BCBAB8E5BD440ADDBD283CA0BC80E1D33AB89668BDB8DE403D3A6AE6BDC0360ABCA221E13D38D750BD362BE73D386C393DAE07E7BD74F8A13DF0536CBC708F64BD14B6CC3D54DFCEBDB0C25B3CC064D6BC16D0B63D08EC0E3DCC04763D40D1343D003FF6BC505AD7BC00F7D2BD4CB68A3D2642CB3D5C29AF3DAC93B4BD60AEB63B9076B4BD88EC8CBD302C95BD34F92E3DC48D98BD00BA32BBA04FAC3B0406A53DFA83C1BD44BFAFBD3CA694BDD62EB33DCC0B38BDE0EED73DA024393D40AA813C00ED73BA086DCABC407A803C30D3E9BC003E66BAC0A7823C983EC8BD7A2D86BDD8B7CE3D86C1CFBD200F13BCC03EFD3D10F4383DC0F0673B26DADDBD2CA27D3D0858B6BDA85611BDCCC82BBD38A497BC8036B33A9626D33D80AB7F3C204CE53D30999C3DC6D8A1BD54A2653D24F7B4BD9CFF58BD4097163DF00E293DF20EC03D28D224BD00D451397ACB833D5A93F7BD4215B93D30B1D3BD00D0E13AE018AEBC0AD486BDD857873CF2B0D33DE8AA15BD56FC97BD845B3DBDE6BBFDBD1C1D673D20E575BDD0D6AABD627B93BD5230933D2492873D507CC43DD8B6393DC4FC2ABDD4130FBD9842173DDE70D23D74350B3D1C4072BDFCAD70BD420AF2BDB03BDD3CA8A98FBD503EE4BDFA7AE03DD03FA6BDD0FB68BC48AF123DE07D823BFA41ACBD2CEECEBD980DCC3D30BFA63C4662D43DA8A42BBDF8CF163D182AEABC6027B6BB52EA9BBDAC282D3D80E0213D40FD28BBC04CE6BC58CE9DBD1409B13D9492BEBDACBF513D6C292CBD0C0677BDE0F4B73C22FB84BD40EFEB3C1018C93CCA13BEBD987EAA3C64135A3D5CAA4A3D58E680BC9ADDD1BD90DA9DBC50D2313D2CD13ABD7458423D867CAA3DBAAB85BD8093A13A24B6533D9084203C90122B3C70B97F3CFA40C9BDE0F2203CB445B13D64AFE63DD876963D1838893C7C1C6F3DDC1379BDEC24D4BDCA23DCBD5A63FF3D8E81A23DB2F4B0BDF450483DAA52C13DC2E6FF3D58D8DF3D4456C63DF0C2EABCA0AE33BD4230D23D0A758F3D300E9ABDFE25E63D9060773D008E8B3D6A74A0BD88E4123DEC7C33BDFC06C83D5842B8BCF853473D80E2B53CF8D6593DE0FD2DBDF4A2793DFECEB2BD8846E73C2035ADBDBA8DFCBD1095CDBDB61ACA3D50818A3DE82EF03D4816CD3DA09EE4BDCEB3AEBDE875A5BC3241A6BDF8C3B13DBA89C1BD38CE79BDC451F7BDC65791BDE28DD23D429AD13D2441B73D22AAC53DBAA1E33DB01A03BDF447613D0414E43D1461293DCAEAFF3D18C7843D58249F3D2C3233BDF4AB753D20546B3C888CF4BC4A4F90BD56A58FBDB2FCC4BD4EDCAB3D96FFB53DA01669BCC42494BD22DDC53D8CB5A33D703C183CB8BB71BDB846EB3DAC60513D5A57C2BD6203F53D5266C23D8C9E3ABD5CE98F3DD67491BDB879A0BCB25ED93D403EA93B400CB5BD94202BBDDCFA0ABD208FC5BCB0FE433CA2C1EC3D204DDB3B8C109EBD00F0D13B587F753DFCF87D3DE0F7E9BDB03CB7BCB83EBEBD88765ABD6078383D18CBB5BDFC523E3D8649D93D3053063CF09EAABD207137BDD89ADF3C4627C3BDEC5D7E3D246AE8BD5217F6BDC0BEF8BD68BBCFBC9024AC3D724CF2BDAEC8D43DCCCF4CBDE8F4153D20CABA3B10D7E6BDE84ED43D6ED7893D8076FE3D9655813D48FAA8BD48A7D53D2023DC3B80CC723DAC44CDBDC84313BD545CFBBD906B47BDA0E8DC3C5C00C9BD1035233D2C6C893D18A78E3C0C49ABBD5A7BC6BDE4F51DBD20BF603D7A84FC3D1A35933DB09F66BC0084333DF026FBBD62A6DABD3CE76E3D960091BD2C52763DF8B7B4BD64997DBD48DDD2BD5A97853D60AE50BC9404C53D686E9E3DDCA78D3D20B6833B944C1EBD68A6DEBC1817883CA4CD7D3DDC59B3BDEADAD63DE0AD5EBC9A83D6BDC4828ABD6A83E23D741EEA3DAA20EDBD6E8EB43DF84B803DF887973D24B6D83DA6F889BD5CAD213D0487513DE84A17BDA8572B3D2C4F13BD60469E3D880E0EBD14DF3EBD40E5003D689A353D10267ABD300A353C745C943DF0C44BBCA8D11B3DB8F9F6BCB074333DE671B9BD0E8996BD74F181BD4C44EB3D64C509BD00F0B2B9CC0F78BDF08FFF3D0E07FA3D6012C1BD1088CFBDD40BC2BD00081EBAC48202BD4E90A7BDE0A337BD1877C13CF4C185BD88E6E23CC8D1EABCB01878BD",
      torch_tensor_8_3_1_1_torch.float32: "0x04000000E8A38DBB13939E3E7E4BF3BEC98BD9BEB1B463BE53891E3E406B3BBC7A61EA3E42DD51BDD2701C3E9EAB32BEEA6BE8BDBD330DBFD6C5C3BE84B573BE0834AF3C8DB9693E665EB13ED266C8BE69B980BE83BC563E2777F53E4357F3BD1534DD3E",
      torch_tensor_8_torch.float32: "0x04000000605C723E38C679BF18C391BEFE602EBFE272603F001C29BEB25969BF80BE80BD",
      torch_tensor_2_4_torch.int64: "0x0800000000000000000000000000000000000000000000000000000000000000000000000100000000000000010000000000000001000000000000000100000000000000",
      torch_tensor_2_4_torch.int64_1: "0x0800000000000000000000000000000000000000010000000000000001000000000000000000000000000000000000000000000001000000000000000100000000000000",
      torch_tensor_2_4_torch.int64_2: "0x0800000000000000000000000100000000000000000000000000000001000000000000000000000000000000010000000000000000000000000000000100000000000000",
      torch_tensor_2_4_torch.int64_3: "0x0800000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_2_4_torch.int64_4: "0x0800000000000000000000000000000000000000000000000000000000000000000000000100000000000000010000000000000001000000000000000100000000000000",
      torch_tensor_2_4_torch.int64_5: "0x0800000000000000000000000000000000000000010000000000000001000000000000000000000000000000000000000000000001000000000000000100000000000000",
      torch_tensor_2_4_torch.int64_6: "0x0800000000000000000000000100000000000000000000000000000001000000000000000000000000000000010000000000000000000000000000000100000000000000",
      torch_tensor_2_4_torch.int64_7: "0x0800000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000"
    }
  }
#-}
