// RUN: relayout-opt %s --convert-nn-to-linalg --mlir-print-local-scope | mlir-opt --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=" mod " --implicit-check-not=floordiv
// RUN: %run-upstream %s 1
// RUN: %verify-each %s --passes=nn-dispatch-conv

!x = tensor<1x6x2x3xf32>
!by4 = tensor<1x2x2x3x4xf32>

// CHECK-LABEL: @pack_and_unpack
// CHECK: %[[ZERO:.*]] = arith.constant 0.0
// CHECK: linalg.pack %arg0 padding_value(%[[ZERO]] : f32) {{.*}}inner_dims_pos = [1] inner_tiles = [4]
// CHECK: linalg.unpack {{.*}} inner_dims_pos = [1] inner_tiles = [4]
func.func @pack_and_unpack(%x: !x) -> (!by4, !x) {
  %0 = nn.layout_transform %x : (!x as <NCHW>) -> !by4 as <NCHW4c, pad C = 2>
  %1 = nn.neg %0 : (!by4 as <NCHW4c, pad C = 2>) -> !by4 as <NCHW4c, pad C = 2>
  %2 = nn.layout_transform %1 : (!by4 as <NCHW4c, pad C = 2>) -> !x as <NCHW>
  return %0, %2 : !by4, !x
}

// CHECK-LABEL: @reorder
// CHECK: linalg.transpose {{.*}} permutation = [0, 2, 3, 1]
func.func @reorder(%x: !x) -> tensor<1x2x3x6xf32> {
  %0 = nn.layout_transform %x : (!x as <NCHW>) -> tensor<1x2x3x6xf32> as <NHWC>
  return %0 : tensor<1x2x3x6xf32>
}

// CHECK-LABEL: @reblock
// CHECK: linalg.unpack
// CHECK: linalg.pack
func.func @reblock(%x: !by4) -> tensor<1x3x2x3x3xf32> {
  %0 = nn.layout_transform %x : (!by4 as <NCHW4c>) -> tensor<1x3x2x3x3xf32> as <NCHW3c, pad C = 1>
  return %0 : tensor<1x3x2x3x3xf32>
}

// A select restores the zeros of the unused lanes, since they may hold a NaN.
// CHECK-LABEL: @unused_lanes
// CHECK: arith.divf
// CHECK: arith.select
func.func @unused_lanes(%x: !x) -> !by4 {
  %0 = nn.layout_transform %x : (!x as <NCHW>) -> !by4 as <NCHW4c, pad C = 2>
  %1 = nn.div %0, %0 : (!by4 as <NCHW4c, pad C = 2>, !by4 as <NCHW4c, pad C = 2>) -> !by4 as <NCHW4c, pad C = 2>
  return %1 : !by4
}

// CHECK-LABEL: @shuffle
// CHECK: tensor.expand_shape
// CHECK: linalg.transpose
// CHECK: tensor.collapse_shape
func.func @shuffle(%x: !x) -> !x {
  %0 = nn.shuffle %x axis 1 groups 2 : (!x) -> !x
  return %0 : !x
}

// CHECK-LABEL: @slice_pad_concat
// CHECK: tensor.extract_slice %arg0[0, 1, 0, 0] [1, 3, 2, 3] [1, 2, 1, 1]
// CHECK: tensor.pad {{.*}} low[0, 2, 0, 0] high[0, 1, 0, 0]
// CHECK: tensor.concat dim(0)
func.func @slice_pad_concat(%x: !x) -> tensor<2x6x2x3xf32> {
  %0 = nn.slice %x axis 1 start 1 extent 3 step 2 : (!x) -> tensor<1x3x2x3xf32>
  %1 = nn.pad %0 pads [0, 2, 0, 0, 0, 1, 0, 0] value 7.0 : (tensor<1x3x2x3xf32>) -> !x
  %2 = nn.concat %1, %x axis 0 : (!x, !x) -> tensor<2x6x2x3xf32>
  return %2 : tensor<2x6x2x3xf32>
}
