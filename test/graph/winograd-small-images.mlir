// RUN: relayout-opt %s --nn-use-winograd=points=6 | FileCheck %s
// RUN: relayout-opt %s --nn-use-winograd=points=6 --nn-alter-op-layout --nn-lower-to-x86 | FileCheck %s --check-prefix=CODE
// RUN: %verify-each %s --passes='nn-use-winograd{points=6},nn-alter-op-layout' --keep-open

!image = tensor<?x1x?x?xf32>
#weights = dense<[[[[1.0, -2.0, 3.0], [4.0, 5.0, -6.0], [7.0, 8.0, 9.0]]]]> : tensor<1x1x3x3xf32>

// An image of up to 4 pixels, or a run of fewer than 28, is summed directly.
// CHECK-LABEL: @tiny
// CHECK-DAG: arith.constant dense<5> : tensor<i64>
// CHECK-DAG: arith.constant dense<28> : tensor<i64>
// CHECK: %[[SMALL:.*]] = nn.max {{.*}} -> tensor<1xi1>
// CHECK: nn.select %[[SMALL]]
// CHECK: nn.conv {{.*}}nn.rare
// CHECK: %[[PRODUCTS:.*]] = nn.conv {{.*}} groups 36
// CHECK: nn.select %[[SMALL]], %{{.*}}, %[[PRODUCTS]]
// CODE: = scf.if %{{.*}} -> (vector
func.func @tiny(%x: !image) -> !image {
  // FLAGS: --typical-shape=input0=1x1x3x5
  %w = arith.constant #weights
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!image, tensor<1x1x3x3xf32>) -> !image
  return %0 : !image
}

// CHECK-LABEL: @just_large_enough
func.func @just_large_enough(%x: !image) -> !image {
  // FLAGS: --typical-shape=input0=2x1x2x7
  %w = arith.constant #weights
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!image, tensor<1x1x3x3xf32>) -> !image
  return %0 : !image
}

// CHECK-LABEL: @fixed_image
// CHECK-NOT: nn.iota
func.func @fixed_image(%x: tensor<?x1x3x5xf32>) -> tensor<?x1x3x5xf32> {
  %w = arith.constant #weights
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (tensor<?x1x3x5xf32>, tensor<1x1x3x3xf32>) -> tensor<?x1x3x5xf32>
  return %0 : tensor<?x1x3x5xf32>
}
