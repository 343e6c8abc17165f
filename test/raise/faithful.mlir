// Raising keeps what the input checks, and its accuracy.
// RUN: relayout-opt %s --convert-linalg-to-nn=everything | FileCheck %s

#id = affine_map<(a) -> (a)>

// CHECK-LABEL: @own_assertion
// CHECK: cf.assert %{{.*}}, "negative"
func.func @own_assertion(%x: tensor<4xf32>) -> tensor<4xf32> {
  %zero = arith.constant 0.0 : f32
  %y = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%x : tensor<4xf32>) {
  ^bb0(%v: f32):
    %ok = arith.cmpf oge, %v, %zero : f32
    cf.assert %ok, "negative"
    %r = math.sqrt %v : f32
    linalg.yield %r : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @index_assertion
// CHECK-NOT: cf.assert
// CHECK: nn.gather
func.func @index_assertion(%table: tensor<9xf32>, %at: tensor<4xi64>, %out: tensor<4xf32>) -> tensor<4xf32> {
  %end = arith.constant 9 : index
  %y = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%at : tensor<4xi64>) outs(%out : tensor<4xf32>) {
  ^bb0(%v: i64, %old: f32):
    %i = arith.index_cast %v : i64 to index
    %ok = arith.cmpi slt, %i, %end : index
    cf.assert %ok, "too large"
    %r = tensor.extract %table[%i] : tensor<9xf32>
    linalg.yield %r : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @wide_variance
// CHECK-NOT: f64
// CHECK: %[[ONCE:.*]] = nn.sub %arg0
// CHECK: %[[TWICE:.*]] = nn.sub %[[ONCE]]
// CHECK: nn.mul %[[TWICE]], %[[TWICE]]
func.func @wide_variance(%x: tensor<64xf32>) -> tensor<1xf32> {
  %wide = nn.cast %x to f64 : (tensor<64xf32>) -> tensor<64xf64>
  %mean = nn.reduce mean %wide axes [0] : (tensor<64xf64>) -> tensor<1xf64>
  %distance = nn.sub %wide, %mean : (tensor<64xf64>, tensor<1xf64>) -> tensor<64xf64>
  %squares = nn.mul %distance, %distance : (tensor<64xf64>, tensor<64xf64>) -> tensor<64xf64>
  %variance = nn.reduce mean %squares axes [0] : (tensor<64xf64>) -> tensor<1xf64>
  %y = arith.truncf %variance : tensor<1xf64> to tensor<1xf32>
  return %y : tensor<1xf32>
}
