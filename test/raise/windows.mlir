// RUN: relayout-opt %s --convert-linalg-to-nn | FileCheck %s --implicit-check-not=linalg.
// RUN: mlir-opt %s --linalg-generalize-named-ops | relayout-opt --convert-linalg-to-nn \
// RUN:   | FileCheck %s --implicit-check-not=linalg.
// Upstream's tools run the original, and the interpreter runs what is raised.
// RUN: %run-upstream %s 2
// RUN: %run-upstream %s 3 --convert-linalg-to-nn --nn-optimize=layout=NCHW4c

#all = affine_map<(n, c, h, w) -> (n, c, h, w)>

// CHECK-LABEL: @padded_with_bias_and_relu
// CHECK: nn.conv %arg0, %arg1 strides [2, 2] pads [1, 1, 1, 1]
// CHECK: nn.add
// CHECK: nn.relu
func.func @padded_with_bias_and_relu(%x: tensor<1x3x7x8xf32>, %w: tensor<5x3x3x3xf32>, %b: tensor<5xf32>) -> tensor<1x5x4x4xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<1x3x7x8xf32> to tensor<1x3x9x10xf32>
  %empty = tensor.empty() : tensor<1x5x4x4xf32>
  %bias = linalg.broadcast ins(%b : tensor<5xf32>) outs(%empty : tensor<1x5x4x4xf32>) dimensions = [0, 2, 3]
  %conv = linalg.conv_2d_nchw_fchw {strides = dense<2> : vector<2xi64>}
      ins(%padded, %w : tensor<1x3x9x10xf32>, tensor<5x3x3x3xf32>) outs(%bias : tensor<1x5x4x4xf32>) -> tensor<1x5x4x4xf32>
  %y = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%conv : tensor<1x5x4x4xf32>) outs(%empty : tensor<1x5x4x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %positive = arith.cmpf ugt, %in, %zero : f32
    %chosen = arith.select %positive, %in, %zero : f32
    linalg.yield %chosen : f32
  } -> tensor<1x5x4x4xf32>
  return %y : tensor<1x5x4x4xf32>
}

// CHECK-LABEL: @channels_last
// CHECK: nn.conv {{.*}} dilations [2, 1]
func.func @channels_last(%x: tensor<?x7x6x3xf32>, %w: tensor<2x3x3x5xf32>, %init: tensor<?x5x4x5xf32>) -> tensor<?x5x4x5xf32> {
  %y = linalg.conv_2d_nhwc_hwcf {dilations = dense<[2, 1]> : vector<2xi64>}
      ins(%x, %w : tensor<?x7x6x3xf32>, tensor<2x3x3x5xf32>) outs(%init : tensor<?x5x4x5xf32>) -> tensor<?x5x4x5xf32>
  return %y : tensor<?x5x4x5xf32>
}

// CHECK-LABEL: @grouped
// CHECK: nn.conv {{.*}} groups 2
func.func @grouped(%x: tensor<1x2x3x5x5xf32>, %w: tensor<4x2x3x2x2xf32>, %init: tensor<1x2x4x4x4xf32>) -> tensor<1x2x4x4x4xf32> {
  %y = linalg.conv_2d_ngchw_fgchw ins(%x, %w : tensor<1x2x3x5x5xf32>, tensor<4x2x3x2x2xf32>)
      outs(%init : tensor<1x2x4x4x4xf32>) -> tensor<1x2x4x4x4xf32>
  return %y : tensor<1x2x4x4x4xf32>
}

// CHECK-LABEL: @depth_multiplier
// CHECK: nn.conv {{.*}} groups 3
func.func @depth_multiplier(%x: tensor<1x5x5x3xf32>, %w: tensor<2x2x3x2xf32>, %init: tensor<1x4x4x3x2xf32>) -> tensor<1x4x4x3x2xf32> {
  %y = linalg.depthwise_conv_2d_nhwc_hwcm ins(%x, %w : tensor<1x5x5x3xf32>, tensor<2x2x3x2xf32>)
      outs(%init : tensor<1x4x4x3x2xf32>) -> tensor<1x4x4x3x2xf32>
  return %y : tensor<1x4x4x3x2xf32>
}

// CHECK-LABEL: @other_ranks
// CHECK-COUNT-3: nn.conv
func.func @other_ranks(%x: tensor<1x2x9xf32>, %w: tensor<3x2x4xf32>, %i: tensor<1x3x6xf32>, %v: tensor<1x3x4x5x2xf32>, %k: tensor<2x2x2x2x3xf32>, %j: tensor<1x2x3x4x3xf32>, %p: tensor<5x6xf32>, %f: tensor<2x3xf32>, %q: tensor<4x4xf32>) -> (tensor<1x3x6xf32>, tensor<1x2x3x4x3xf32>, tensor<4x4xf32>) {
  %0 = linalg.conv_1d_ncw_fcw ins(%x, %w : tensor<1x2x9xf32>, tensor<3x2x4xf32>) outs(%i : tensor<1x3x6xf32>) -> tensor<1x3x6xf32>
  %1 = linalg.conv_3d_ndhwc_dhwcf ins(%v, %k : tensor<1x3x4x5x2xf32>, tensor<2x2x2x2x3xf32>)
      outs(%j : tensor<1x2x3x4x3xf32>) -> tensor<1x2x3x4x3xf32>
  %2 = linalg.conv_2d ins(%p, %f : tensor<5x6xf32>, tensor<2x3xf32>) outs(%q : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0, %1, %2 : tensor<1x3x6xf32>, tensor<1x2x3x4x3xf32>, tensor<4x4xf32>
}

// Zeros in the padding of a maximum are values, and so the pad stays.
// CHECK-LABEL: @pools
// CHECK: nn.pad
// CHECK: nn.pool max
// CHECK: nn.pool sum
func.func @pools(%x: tensor<1x3x6x6xf32>) -> (tensor<1x3x3x3xf32>, tensor<1x3x2x2xf32>) {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant dense<0xFF800000> : tensor<1x3x3x3xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x3x2x2xf32>
  %window = tensor.empty() : tensor<3x3xf32>
  %padded = tensor.pad %x low[0, 0, 2, 2] high[0, 0, 0, 0] {
  ^bb0(%n: index, %c: index, %i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<1x3x6x6xf32> to tensor<1x3x8x8xf32>
  %0 = linalg.pooling_nchw_max {strides = dense<2> : vector<2xi64>}
      ins(%padded, %window : tensor<1x3x8x8xf32>, tensor<3x3xf32>) outs(%lowest : tensor<1x3x3x3xf32>) -> tensor<1x3x3x3xf32>
  // The result stops short of the input's end.
  %1 = linalg.pooling_nchw_sum ins(%x, %window : tensor<1x3x6x6xf32>, tensor<3x3xf32>)
      outs(%zeros : tensor<1x3x2x2xf32>) -> tensor<1x3x2x2xf32>
  return %0, %1 : tensor<1x3x3x3xf32>, tensor<1x3x2x2xf32>
}

// CHECK-LABEL: @neighbours
// CHECK: nn.matmul
// CHECK: nn.exp
// CHECK: nn.slice
// CHECK: nn.concat
// CHECK: nn.reduce sum
func.func @neighbours(%x: tensor<4x3xf32>, %w: tensor<3x6xf32>, %init: tensor<4x6xf32>, %start: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.matmul ins(%x, %w : tensor<4x3xf32>, tensor<3x6xf32>) outs(%init : tensor<4x6xf32>) -> tensor<4x6xf32>
  %1 = linalg.exp ins(%0 : tensor<4x6xf32>) outs(%init : tensor<4x6xf32>) -> tensor<4x6xf32>
  %2 = tensor.extract_slice %1[0, 1] [4, 2] [1, 3] : tensor<4x6xf32> to tensor<4x2xf32>
  %3 = tensor.concat dim(1) %2, %x : (tensor<4x2xf32>, tensor<4x3xf32>) -> tensor<4x5xf32>
  %4 = linalg.reduce { arith.addf } ins(%3 : tensor<4x5xf32>) outs(%start : tensor<4xf32>) dimensions = [1]
  return %4 : tensor<4xf32>
}
