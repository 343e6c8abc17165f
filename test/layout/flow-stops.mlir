// These ops have no exact form in NCHW8c, so the tensor leaves it and comes back.
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c %remarks=nn-alter-op-layout | FileCheck %s
// RUN: %verify-each %s --passes='nn-alter-op-layout{layout=NHWC},nn-alter-op-layout{layout=NCHW8c}'
// A second run changes nothing.
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c -o %t.forced
// RUN: relayout-opt %t.forced --nn-alter-op-layout=layout=NCHW8c | diff %t.forced -
// RUN: relayout-opt %s --nn-alter-op-layout -o %t.chosen
// RUN: relayout-opt %t.chosen --nn-alter-op-layout | diff %t.chosen -

!x = tensor<1x12x4x4xf32>

// CHECK-LABEL: @slice_from_within_a_block
// CHECK: nn.pool max
// CHECK-NEXT: nn.layout_transform {{.*}} as <NCHW>{{$}}
// CHECK-NEXT: nn.slice
// CHECK-NEXT: nn.layout_transform
// CHECK-NEXT: nn.pool max
func.func @slice_from_within_a_block(%x: !x) -> tensor<1x8x4x4xf32> {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  // expected-remark@+1 {{cannot read NCHW8c}}
  %0 = nn.slice %in axis 1 start 3 extent 8 : (!x) -> tensor<1x8x4x4xf32>
  %out = nn.pool max %0 size [1, 1] : (tensor<1x8x4x4xf32>) -> tensor<1x8x4x4xf32>
  return %out : tensor<1x8x4x4xf32>
}

// CHECK-LABEL: @strided_slice_of_channels
// CHECK: nn.pool max
// CHECK-NEXT: nn.layout_transform {{.*}} as <NCHW>{{$}}
// CHECK-NEXT: nn.slice
// CHECK-NEXT: nn.layout_transform
// CHECK-NEXT: nn.pool max
func.func @strided_slice_of_channels(%x: !x) -> tensor<1x6x4x4xf32> {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  // expected-remark@+1 {{cannot read NCHW8c}}
  %0 = nn.slice %in axis 1 start 0 extent 6 step 2 : (!x) -> tensor<1x6x4x4xf32>
  %out = nn.pool max %0 size [1, 1] : (tensor<1x6x4x4xf32>) -> tensor<1x6x4x4xf32>
  return %out : tensor<1x6x4x4xf32>
}

// CHECK-LABEL: @pad_of_channels
// CHECK: nn.pool max
// CHECK-NEXT: nn.layout_transform {{.*}} as <NCHW>{{$}}
// CHECK-NEXT: nn.pad
// CHECK-NEXT: nn.layout_transform
// CHECK-NEXT: nn.pool max
func.func @pad_of_channels(%x: !x) -> tensor<1x15x4x4xf32> {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  // expected-remark@+1 {{cannot read NCHW8c}}
  %0 = nn.pad %in pads [0, 2, 0, 0, 0, 1, 0, 0] value 1.5 : (!x) -> tensor<1x15x4x4xf32>
  %out = nn.pool max %0 size [1, 1] : (tensor<1x15x4x4xf32>) -> tensor<1x15x4x4xf32>
  return %out : tensor<1x15x4x4xf32>
}

// CHECK-LABEL: @resize_of_channels
// CHECK: nn.pool max
// CHECK-NEXT: nn.layout_transform {{.*}} as <NCHW>{{$}}
// CHECK-NEXT: nn.resize
// CHECK-NEXT: nn.layout_transform
// CHECK-NEXT: nn.pool max
func.func @resize_of_channels(%x: !x) -> tensor<1x24x4x4xf32> {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  // expected-remark@+1 {{cannot read NCHW8c}}
  %0 = nn.resize floor %in axis 1 extent 24 origin 0.0 step 0.5 : (!x) -> tensor<1x24x4x4xf32>
  %out = nn.pool max %0 size [1, 1] : (tensor<1x24x4x4xf32>) -> tensor<1x24x4x4xf32>
  return %out : tensor<1x24x4x4xf32>
}

// CHECK-LABEL: @shuffle_of_channels
// CHECK: nn.pool max
// CHECK-NEXT: nn.layout_transform {{.*}} as <NCHW>{{$}}
// CHECK-NEXT: nn.shuffle
// CHECK-NEXT: nn.layout_transform
// CHECK-NEXT: nn.pool max
func.func @shuffle_of_channels(%x: !x) -> !x {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  // expected-remark@+1 {{cannot read NCHW8c}}
  %0 = nn.shuffle %in axis 1 groups 3 : (!x) -> !x
  %out = nn.pool max %0 size [1, 1] : (!x) -> !x
  return %out : !x
}

// CHECK-LABEL: @reshape
// CHECK: nn.pool max
// CHECK-NEXT: nn.layout_transform {{.*}} as <NCHW>{{$}}
// CHECK-NEXT: nn.reshape
// CHECK-NEXT: nn.layout_transform
// CHECK-NEXT: nn.pool max
func.func @reshape(%x: !x) -> tensor<1x24x2x4xf32> {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  // expected-remark@+1 {{cannot read NCHW8c}}
  %0 = nn.reshape %in to [1, 24, 2, 4] : (!x) -> tensor<1x24x2x4xf32>
  %out = nn.pool max %0 size [1, 1] : (tensor<1x24x2x4xf32>) -> tensor<1x24x2x4xf32>
  return %out : tensor<1x24x2x4xf32>
}

// CHECK-LABEL: @concat_after_a_partial_block
// CHECK: nn.pool max
// CHECK-NEXT: nn.layout_transform {{.*}} as <NCHW>{{$}}
// CHECK-NEXT: nn.concat
// CHECK-NEXT: nn.layout_transform
// CHECK-NEXT: nn.pool max
func.func @concat_after_a_partial_block(%x: !x) -> tensor<1x24x4x4xf32> {
  %in = nn.pool max %x size [1, 1] : (!x) -> !x
  // expected-remark@+1 {{cannot read NCHW8c}}
  %0 = nn.concat %in, %in axis 1 : (!x, !x) -> tensor<1x24x4x4xf32>
  %out = nn.pool max %0 size [1, 1] : (tensor<1x24x4x4xf32>) -> tensor<1x24x4x4xf32>
  return %out : tensor<1x24x4x4xf32>
}
