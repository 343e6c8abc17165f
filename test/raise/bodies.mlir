// RUN: relayout-opt %s --convert-linalg-to-nn=everything | FileCheck %s --implicit-check-not=linalg.
// Upstream's tools run the original, and the interpreter runs what is raised.
// RUN: %run-upstream %s 2

#id = affine_map<(a, b) -> (a, b)>
#row = affine_map<(a, b) -> (a)>
#kept = affine_map<(a, b) -> (a, 0)>
!x = tensor<3x4xf32>

// CHECK-LABEL: @asserted
// CHECK-NOT: cf.assert
// CHECK: nn.div
func.func @asserted(%x: !x) -> !x {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %y = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel", "parallel"]} outs(%x : !x) {
  ^bb0(%v: f32):
    %ok = arith.cmpf one, %v, %zero : f32
    cf.assert %ok, "zero"
    %r = arith.divf %one, %v : f32
    linalg.yield %r : f32
  } -> !x
  return %y : !x
}

// Half of the roots are NaN.
// CHECK-LABEL: @composite_ops
func.func @composite_ops(%x: !x, %y: !x) -> (!x, !x, !x, !x, !x, !x, !x, !x, !x, !x) {
  %small = arith.constant dense<0.25> : !x
  %halves = arith.constant dense<[[0.5, 1.5, 2.5, -0.5], [-1.5, -2.5, 0.4, 0.6], [-0.6, 3.0, 1.0e9, -7.2]]> : !x
  %three = arith.constant dense<3> : tensor<3x4xi32>
  %minus = arith.constant dense<-5> : tensor<3x4xi32>
  %a = math.sqrt %x : !x
  %b = math.sqrt %y : !x
  %tiny = arith.mulf %x, %small : !x
  %0 = arith.maxnumf %a, %b : !x
  %1 = arith.minnumf %halves, %b : !x
  %2 = math.log1p %tiny : !x
  %3 = math.expm1 %tiny : !x
  %4 = math.fpowi %x, %three : !x, tensor<3x4xi32>
  %5 = math.fpowi %halves, %minus : !x, tensor<3x4xi32>
  %6 = math.roundeven %halves : !x
  %7 = math.trunc %halves : !x
  %less = arith.cmpf ult, %a, %b : !x
  %8 = arith.uitofp %less : tensor<3x4xi1> to !x
  %unordered = arith.cmpf uno, %a, %b : !x
  %9 = arith.select %unordered, %x, %y : tensor<3x4xi1>, !x
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9 : !x, !x, !x, !x, !x, !x, !x, !x, !x, !x
}

// CHECK-LABEL: @kept_axes
// CHECK-NEXT: nn.reduce sum %arg0 axes [1]
// CHECK-NEXT: nn.add
func.func @kept_axes(%x: tensor<?x4xf32>, %start: tensor<?x1xf32>) -> tensor<?x1xf32> {
  %y = linalg.generic {indexing_maps = [#id, #kept], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<?x4xf32>) outs(%start : tensor<?x1xf32>) {
  ^bb0(%v: f32, %sum: f32):
    %r = arith.addf %v, %sum : f32
    linalg.yield %r : f32
  } -> tensor<?x1xf32>
  return %y : tensor<?x1xf32>
}

// CHECK-LABEL: @two_reductions
// CHECK: nn.reduce max
// CHECK: nn.reduce sum
func.func @two_reductions(%x: !x) -> (tensor<3xf32>, tensor<3xf32>) {
  %nan = arith.constant dense<0x7FC00000> : tensor<3xf32>
  %zero = arith.constant dense<0.0> : tensor<3xf32>
  %y:2 = linalg.generic {indexing_maps = [#id, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : !x) outs(%nan, %zero : tensor<3xf32>, tensor<3xf32>) {
  ^bb0(%v: f32, %max: f32, %sum: f32):
    %root = math.sqrt %v : f32
    %0 = arith.maxnumf %root, %max : f32
    %square = arith.mulf %v, %v : f32
    %1 = arith.addf %sum, %square : f32
    linalg.yield %0, %1 : f32, f32
  } -> (tensor<3xf32>, tensor<3xf32>)
  return %y#0, %y#1 : tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: @repeated_and_mirrored
// CHECK: nn.resize floor %arg0 axis 0 extent 6
// CHECK: arith.constant dense<[3, 2, 1, 0]>
// CHECK: nn.gather {{.*}} axis 1
func.func @repeated_and_mirrored(%x: !x) -> tensor<6x4xf32> {
  %c1 = arith.constant 1 : index
  %empty = tensor.empty() : tensor<6x4xf32>
  %y = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel", "parallel"]} outs(%empty : tensor<6x4xf32>) {
  ^bb0(%unused: f32):
    %a = linalg.index 0 : index
    %b = linalg.index 1 : index
    %i = arith.shrui %a, %c1 : index
    %j = affine.apply affine_map<(b) -> (3 - b)>(%b)
    %v = tensor.extract %x[%i, %j] : !x
    linalg.yield %v : f32
  } -> tensor<6x4xf32>
  return %y : tensor<6x4xf32>
}

// Both indices depend on both loops, and one on the data.
// CHECK-LABEL: @tangled
// CHECK: nn.reshape %arg0 to [12]
// CHECK: nn.gather
func.func @tangled(%x: !x) -> !x {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %y = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel", "parallel"]} outs(%x : !x) {
  ^bb0(%own: f32):
    %a = linalg.index 0 : index
    %b = linalg.index 1 : index
    %positive = arith.cmpf ogt, %own, %zero : f32
    %i = scf.if %positive -> index {
      scf.yield %a : index
    } else {
      scf.yield %c0 : index
    }
    %j = affine.apply affine_map<(a, b) -> ((a - b) mod 4)>(%a, %b)
    %v = tensor.extract %x[%i, %j] : !x
    linalg.yield %v : f32
  } -> !x
  return %y : !x
}

// CHECK-LABEL: @diagonal
// CHECK: nn.slice {{.*}} extent 3 step 4
func.func @diagonal(%x: tensor<3x3xf32>, %init: tensor<3xf32>) -> tensor<3xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(a) -> (a, a)>, affine_map<(a) -> (a)>], iterator_types = ["parallel"]}
      ins(%x : tensor<3x3xf32>) outs(%init : tensor<3xf32>) {
  ^bb0(%v: f32, %unused: f32):
    linalg.yield %v : f32
  } -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @products
// CHECK-COUNT-3: nn.matmul
func.func @products(%v: tensor<3xf32>, %x: !x, %i: tensor<4xf32>, %t: tensor<2x3x4xf32>, %j: tensor<4x2x4xf32>, %k: tensor<2xf32>) -> (tensor<4xf32>, tensor<4x2x4xf32>, tensor<2xf32>) {
  %0 = linalg.vecmat ins(%v, %x : tensor<3xf32>, !x) outs(%i : tensor<4xf32>) -> tensor<4xf32>
  %1 = linalg.contract indexing_maps = [affine_map<(m, b, n, k) -> (k, m)>, affine_map<(m, b, n, k) -> (b, k, n)>, affine_map<(m, b, n, k) -> (m, b, n)>]
      ins(%x, %t : !x, tensor<2x3x4xf32>) outs(%j : tensor<4x2x4xf32>) -> tensor<4x2x4xf32>
  %2 = linalg.contract indexing_maps = [affine_map<(b, k, l) -> (b, k, l)>, affine_map<(b, k, l) -> (k, l)>, affine_map<(b, k, l) -> (b)>]
      ins(%t, %x : tensor<2x3x4xf32>, !x) outs(%k : tensor<2xf32>) -> tensor<2xf32>
  return %0, %1, %2 : tensor<4xf32>, tensor<4x2x4xf32>, tensor<2xf32>
}
