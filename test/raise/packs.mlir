// RUN: relayout-opt %s --convert-linalg-to-nn=everything %remarks=convert-linalg-to-nn | FileCheck %s

// CHECK-LABEL: @pack
// CHECK-NEXT:    nn.pad {{.*}} 2.0{{.*}} -> tensor<8x6xf32>
// CHECK-NEXT:    nn.reshape {{.*}} -> tensor<2x4x3x2xf32>
// CHECK-NEXT:    nn.transpose %{{.*}} [2, 0, 3, 1]
func.func @pack(%x: tensor<7x6xf32>, %to: tensor<3x2x2x4xf32>) -> tensor<3x2x2x4xf32> {
  %fill = arith.constant 2.0 : f32
  %y = linalg.pack %x padding_value(%fill : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
      inner_tiles = [2, 4] into %to : tensor<7x6xf32> -> tensor<3x2x2x4xf32>
  return %y : tensor<3x2x2x4xf32>
}

// CHECK-LABEL: @unpack_open_image
// CHECK:         nn.reshape {{.*}} -> tensor<?x?x1x16xf32>
// CHECK-NEXT:    nn.slice {{.*}} -> tensor<?x?x1x12xf32>
// CHECK-NEXT:    nn.transpose {{.*}} -> tensor<1x12x?x?xf32>
func.func @unpack_open_image(%x: tensor<1x2x?x?x8xf32>, %to: tensor<1x12x?x?xf32>) -> tensor<1x12x?x?xf32> {
  %y = linalg.unpack %x inner_dims_pos = [1] inner_tiles = [8] into %to
      : tensor<1x2x?x?x8xf32> -> tensor<1x12x?x?xf32>
  return %y : tensor<1x12x?x?xf32>
}

// CHECK-LABEL: @open_tiled_axis
// CHECK-NEXT:    linalg.unpack
func.func @open_tiled_axis(%x: tensor<?x8xf32>, %to: tensor<?xf32>) -> tensor<?xf32> {
  // expected-remark@+1 {{the size of a tile or of a tiled axis is not known yet}}
  %y = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [8] into %to : tensor<?x8xf32> -> tensor<?xf32>
  return %y : tensor<?xf32>
}
