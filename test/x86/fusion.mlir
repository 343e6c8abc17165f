// REQUIRES: avx2
// Every call of a kernel is checked, so an extra copy fails the test.
// RUN: relayout-opt %s --nn-lower-to-x86 | FileCheck %s --implicit-check-not='call @{{.*}}_kernel' \
// RUN:   --implicit-check-not=memref.alloc --implicit-check-not=memref.copy
// RUN: %verify-each %s --passes=nn-dispatch-conv --target=x86-avx2

!x = tensor<1x1x6x6x8xf32>
!w = tensor<1x1x3x3x8x8xf32>
!b = tensor<1x1x1x1x8xf32>
!two = tensor<1x2x6x6x8xf32>
!three = tensor<1x3x6x6x8xf32>

// CHECK-LABEL: func.func @epilogue(
// CHECK-SAME: nn.workspace = 0
// CHECK: call @epilogue_kernel0
func.func @epilogue(%x: !x, %w: tensor<1x1x1x1x8x8xf32>, %bias: !b) -> !x {
  %0 = nn.conv %x, %w : (!x as <NCHW8c>, tensor<1x1x1x1x8x8xf32> as <OIHW8i8o>) -> !x as <NCHW8c>
  %1 = nn.add %0, %bias : (!x as <NCHW8c>, !b as <NCHW8c>) -> !x as <NCHW8c>
  %2 = nn.add %1, %x : (!x as <NCHW8c>, !x as <NCHW8c>) -> !x as <NCHW8c>
  %3 = nn.relu %2 : (!x as <NCHW8c>) -> !x as <NCHW8c>
  return %3 : !x
}

// CHECK-LABEL: func.func @padding_is_a_view(
// CHECK-SAME: nn.workspace = 0
// CHECK: call @padding_is_a_view_kernel0
func.func @padding_is_a_view(%x: !x, %w: !w) -> !x {
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x as <NCHW8c>, !w as <OIHW8i8o>) -> !x as <NCHW8c>
  return %0 : !x
}

// CHECK-LABEL: func.func @slice_is_a_view(
// CHECK-SAME: nn.workspace = 0
// CHECK: call @slice_is_a_view_kernel0
func.func @slice_is_a_view(%x: !two) -> !x {
  %0 = nn.slice %x axis 1 start 8 extent 8 : (!two as <NCHW8c>) -> !x as <NCHW8c>
  %1 = nn.pool max %0 size [3, 3] pads [1, 1, 1, 1] : (!x as <NCHW8c>) -> !x as <NCHW8c>
  return %1 : !x
}

// CHECK-LABEL: func.func @producer_stores_the_transform(
// CHECK-SAME: nn.workspace = 0
// CHECK: call @producer_stores_the_transform_kernel0
func.func @producer_stores_the_transform(%x: !x, %w: !w) -> tensor<1x8x4x4xf32> {
  %0 = nn.conv %x, %w : (!x as <NCHW8c>, !w as <OIHW8i8o>) -> tensor<1x1x4x4x8xf32> as <NCHW8c>
  %1 = nn.layout_transform %0 : (tensor<1x1x4x4x8xf32> as <NCHW8c>) -> tensor<1x8x4x4xf32> as <NCHW>
  return %1 : tensor<1x8x4x4xf32>
}

// As in a densely connected block, each layer reads all that came before.
// CHECK-LABEL: func.func @concat_in_place(
// CHECK-SAME: nn.workspace = 0
// CHECK-COUNT-3: call @concat_in_place_kernel
func.func @concat_in_place(%x: !x, %v: !w, %w: tensor<1x2x3x3x8x8xf32>) -> !three {
  %0 = nn.conv %x, %v pads [1, 1, 1, 1] : (!x as <NCHW8c>, !w as <OIHW8i8o>) -> !x as <NCHW8c>
  %1 = nn.conv %0, %v pads [1, 1, 1, 1] : (!x as <NCHW8c>, !w as <OIHW8i8o>) -> !x as <NCHW8c>
  %2 = nn.concat %0, %1 axis 1 : (!x as <NCHW8c>, !x as <NCHW8c>) -> !two as <NCHW8c>
  %3 = nn.conv %2, %w pads [1, 1, 1, 1] : (!two as <NCHW8c>, tensor<1x2x3x3x8x8xf32> as <OIHW8i8o>) -> !x as <NCHW8c>
  %4 = nn.concat %2, %3 axis 1 : (!two as <NCHW8c>, !x as <NCHW8c>) -> !three as <NCHW8c>
  return %4 : !three
}

// The two layers in the middle read and write the workspace alike.
// CHECK-LABEL: func.func @equal_kernels(
// CHECK: call @equal_kernels_kernel0
// CHECK: call @[[SHARED:equal_kernels_kernel[0-9]]]
// CHECK: call @[[SHARED]]
// CHECK: call @equal_kernels_kernel
func.func @equal_kernels(%x: !x, %w: !w) -> !x {
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x as <NCHW8c>, !w as <OIHW8i8o>) -> !x as <NCHW8c>
  %1 = nn.conv %0, %w pads [1, 1, 1, 1] : (!x as <NCHW8c>, !w as <OIHW8i8o>) -> !x as <NCHW8c>
  %2 = nn.conv %1, %w pads [1, 1, 1, 1] : (!x as <NCHW8c>, !w as <OIHW8i8o>) -> !x as <NCHW8c>
  %3 = nn.conv %2, %w pads [1, 1, 1, 1] : (!x as <NCHW8c>, !w as <OIHW8i8o>) -> !x as <NCHW8c>
  return %3 : !x
}
