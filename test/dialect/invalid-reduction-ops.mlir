// RUN: relayout-opt %s --split-input-file --verify-diagnostics

func.func @matmul_depth(%x: tensor<2x3xf32>, %y: tensor<4x5xf32>) {
  // expected-error @+1 {{cannot multiply [2, 3] by [4, 5]}}
  %0 = nn.matmul %x, %y : (tensor<2x3xf32>, tensor<4x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @matmul_vector(%x: tensor<3xf32>, %y: tensor<3x5xf32>) {
  // expected-error @+1 {{cannot multiply [3] by [3, 5]}}
  %0 = nn.matmul %x, %y : (tensor<3xf32>, tensor<3x5xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @matmul_batch(%x: tensor<2x1x1xf32>, %y: tensor<3x1x1xf32>) {
  // expected-error @+1 {{logical shapes [2] and [3] do not broadcast}}
  %0 = nn.matmul %x, %y : (tensor<2x1x1xf32>, tensor<3x1x1xf32>) -> tensor<3x1x1xf32>
  return
}

// -----

func.func @matmul_blocked_depth(%x: tensor<2x1x4xf32>, %y: tensor<4x5xf32>) {
  // expected-error @+1 {{cannot work in layouts <NC4c> <NC> <NC>}}
  %0 = nn.matmul %x, %y : (tensor<2x1x4xf32> as <NC4c>, tensor<4x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @reduce_axis(%x: tensor<1x8x6x6xf32>) {
  // expected-error @+1 {{axis (4) is not one of shape [1, 8, 6, 6]}}
  %0 = nn.reduce sum %x axes [4] : (tensor<1x8x6x6xf32>) -> tensor<1x8x6x6xf32>
  return
}

// -----

func.func @reduce_order(%x: tensor<1x8x6x6xf32>) {
  // expected-error @+1 {{axes [3, 2] must increase}}
  %0 = nn.reduce sum %x axes [3, 2] : (tensor<1x8x6x6xf32>) -> tensor<1x8x1x1xf32>
  return
}

// -----

func.func @reduce_keeps_block(%x: tensor<1x2x6x6x4xf32>) {
  // expected-error @+1 {{cannot work in layouts <NCHW4c> <NCHW4c, pad C = 3>}}
  %0 = nn.reduce sum %x axes [1]
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x1x6x6x4xf32> as <NCHW4c, pad C = 3>
  return
}

// -----

func.func @arg_max_axis(%x: tensor<1x8x6x6xf32>) {
  // expected-error @+1 {{axis (4) is not one of shape [1, 8, 6, 6]}}
  %0 = nn.arg_max %x axis 4 : (tensor<1x8x6x6xf32>) -> tensor<1xi64>
  return
}

// -----

func.func @arg_max_blocked(%x: tensor<1x2x6x6x4xf32>) {
  // expected-error @+1 {{cannot work in layouts <NCHW4c> <NCHW4c>}}
  %0 = nn.arg_max %x axis 3
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x2x6x1x4xi64> as <NCHW4c>
  return
}

// -----

func.func @softmax_axis(%x: tensor<1x8x6x6xf32>) {
  // expected-error @+1 {{axis (-1) is not one of shape [1, 8, 6, 6]}}
  %0 = nn.softmax %x axis -1 : (tensor<1x8x6x6xf32>) -> tensor<1x8x6x6xf32>
  return
}

// -----

func.func @batch_norm_rank(%x: tensor<4xf32>) {
  // expected-error @+1 {{input [4] must have static channels}}
  %0 = nn.batch_norm %x, %x, %x, %x, %x epsilon 0.1
      : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @batch_norm_parameter(%x: tensor<1x8x6x6xf32>, %p: tensor<8xf32>, %q: tensor<4xf32>) {
  // expected-error @+1 {{parameter [4] must match input channels (8)}}
  %0 = nn.batch_norm %x, %p, %p, %p, %q epsilon 0.1
      : (tensor<1x8x6x6xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<4xf32>)
      -> tensor<1x8x6x6xf32>
  return
}

// -----

func.func @group_norm_channels(%x: tensor<1x?xf32>) {
  // expected-error @+1 {{input [1, ?] must have static channels}}
  %0 = nn.group_norm %x groups 1 epsilon 0.1 : (tensor<1x?xf32>) -> tensor<1x?xf32>
  return
}

// -----

func.func @group_norm_groups(%x: tensor<1x8x6x6xf32>) {
  // expected-error @+1 {{groups (3) must divide input channels (8)}}
  %0 = nn.group_norm %x groups 3 epsilon 0.1 : (tensor<1x8x6x6xf32>) -> tensor<1x8x6x6xf32>
  return
}

// -----

func.func @group_norm_blocked_width(%x: tensor<1x8x3x2xf32>) {
  // expected-error @+1 {{cannot work in layouts <NCW2w> <NCW2w>}}
  %0 = nn.group_norm %x groups 2 epsilon 0.1
      : (tensor<1x8x3x2xf32> as <NCW2w>) -> tensor<1x8x3x2xf32> as <NCW2w>
  return
}

// -----

func.func @packed_bits(%x: tensor<1x8xf32>, %w: tensor<1x1x1x4xi32>, %s: tensor<f32>, %z: tensor<si8>) {
  // expected-error @+1 {{bits (0) must be 4 or 8}}
  %0 = nn.packed_matmul %x, %w, %s, %z bits 0
      : (tensor<1x8xf32>, tensor<1x1x1x4xi32>, tensor<f32>, tensor<si8>) -> tensor<1x4xf32>
  return
}

// -----

func.func @packed_depth(%x: tensor<1x8xf32>, %w: tensor<1x1x1x4xi32>, %s: tensor<f32>, %z: tensor<si8>) {
  // expected-error @+1 {{input [1, 8] must end with the 4 rows of the weights}}
  %0 = nn.packed_matmul %x, %w, %s, %z bits 8
      : (tensor<1x8xf32>, tensor<1x1x1x4xi32>, tensor<f32>, tensor<si8>) -> tensor<1x4xf32>
  return
}

// -----

func.func @packed_scale(%x: tensor<1x8xf32>, %w: tensor<1x1x1x4xi32>, %s: tensor<4xf32>, %z: tensor<si8>) {
  // expected-error @+1 {{scale or zero point [4] must be a scalar, or [1, 1, 4]}}
  %0 = nn.packed_matmul %x, %w, %s, %z bits 4
      : (tensor<1x8xf32>, tensor<1x1x1x4xi32>, tensor<4xf32>, tensor<si8>) -> tensor<1x4xf32>
  return
}
