// RUN: relayout-opt %s --split-input-file --verify-diagnostics

func.func @kernel_rank(%x: tensor<1x8x6x6xf32>, %w: tensor<4x8x3xf32>) {
  // expected-error @+1 {{kernel [4, 8, 3] and input [1, 8, 6, 6] must have the same 1 to 3 spatial axes}}
  %0 = nn.conv %x, %w : (tensor<1x8x6x6xf32>, tensor<4x8x3xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @dynamic_kernel(%x: tensor<1x8x6x6xf32>, %w: tensor<4x8x?x3xf32>) {
  // expected-error @+1 {{kernel [4, 8, ?, 3] must be static}}
  %0 = nn.conv %x, %w : (tensor<1x8x6x6xf32>, tensor<4x8x?x3xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @dynamic_channels(%x: tensor<1x?x6x6xf32>, %w: tensor<4x8x3x3xf32>) {
  // expected-error @+1 {{input [1, ?, 6, 6] must have static channels}}
  %0 = nn.conv %x, %w : (tensor<1x?x6x6xf32>, tensor<4x8x3x3xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @groups_of_inputs(%x: tensor<1x8x6x6xf32>, %w: tensor<4x8x3x3xf32>) {
  // expected-error @+1 {{groups (3) must divide input channels (8)}}
  %0 = nn.conv %x, %w groups 3 : (tensor<1x8x6x6xf32>, tensor<4x8x3x3xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @no_groups(%x: tensor<1x8x6x6xf32>, %w: tensor<4x8x3x3xf32>) {
  // expected-error @+1 {{groups (0) must divide input channels (8)}}
  %0 = nn.conv %x, %w groups 0 : (tensor<1x8x6x6xf32>, tensor<4x8x3x3xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @groups_of_outputs(%x: tensor<1x8x6x6xf32>, %w: tensor<5x4x3x3xf32>) {
  // expected-error @+1 {{groups (2) must divide output channels (5)}}
  %0 = nn.conv %x, %w groups 2 : (tensor<1x8x6x6xf32>, tensor<5x4x3x3xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @kernel_channels(%x: tensor<1x8x6x6xf32>, %w: tensor<4x8x3x3xf32>) {
  // expected-error @+1 {{input channels (8) must be groups (2) times the kernel's input channels (8)}}
  %0 = nn.conv %x, %w groups 2 : (tensor<1x8x6x6xf32>, tensor<4x8x3x3xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @group_axis(%x: tensor<1x8x6x6xf32>, %w: tensor<4x1x4x3x3xf32>) {
  // expected-error @+1 {{groups (2) must be the kernel's (4)}}
  %0 = nn.conv %x, %w groups 2
      : (tensor<1x8x6x6xf32>, tensor<4x1x4x3x3xf32> as <GOIHW>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @kind(%x: tensor<1x8x6x6xf32>, %w: tensor<4x2x3x3xf32>) {
  // expected-error @+1 {{kind must be grouped for 4 groups of 8 input channels}}
  %0 = nn.conv %x, %w groups 4 kind depthwise
      : (tensor<1x8x6x6xf32>, tensor<4x2x3x3xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @stride_count(%x: tensor<1x8x6x6xf32>, %w: tensor<4x8x3x3xf32>) {
  // expected-error @+1 {{strides [1] must have 2 entries}}
  %0 = nn.conv %x, %w strides [1]
      : (tensor<1x8x6x6xf32>, tensor<4x8x3x3xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @pad_count(%x: tensor<1x8x6x6xf32>, %w: tensor<4x8x3x3xf32>) {
  // expected-error @+1 {{pads [1, 1] must have 4 entries}}
  %0 = nn.conv %x, %w pads [1, 1]
      : (tensor<1x8x6x6xf32>, tensor<4x8x3x3xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @dilation_range(%x: tensor<1x8x6x6xf32>, %w: tensor<4x8x3x3xf32>) {
  // expected-error @+1 {{dilations [1, 0] must be from 1 to 2147483647}}
  %0 = nn.conv %x, %w dilations [1, 0]
      : (tensor<1x8x6x6xf32>, tensor<4x8x3x3xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @span_range(%x: tensor<1x8x6x6xf32>, %w: tensor<4x8x3x3xf32>) {
  // expected-error @+1 {{a window of 4294967295 elements is larger than 2147483647}}
  %0 = nn.conv %x, %w dilations [1, 2147483647]
      : (tensor<1x8x6x6xf32>, tensor<4x8x3x3xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @window_overhangs(%x: tensor<1x8x6x6xf32>, %w: tensor<4x8x3x3xf32>) {
  // expected-error @+1 {{a window of 7 with pads 0 and 0 leaves nothing of axis 3 of input [1, 8, 6, 6]}}
  %0 = nn.conv %x, %w dilations [1, 3]
      : (tensor<1x8x6x6xf32>, tensor<4x8x3x3xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @blocked_width(%x: tensor<1x8x6x3x2xf32>, %w: tensor<4x8x3x3xf32>) {
  // expected-error @+1 {{cannot work in layouts <NCHW2w> <NCHW> <NCHW>}}
  %0 = nn.conv %x, %w
      : (tensor<1x8x6x3x2xf32> as <NCHW2w>, tensor<4x8x3x3xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @blocked_taps(%x: tensor<1x8x6x6xf32>, %w: tensor<4x8x3x1x3xf32>) {
  // expected-error @+1 {{cannot work in layouts <NCHW> <OIHW3w> <NCHW>}}
  %0 = nn.conv %x, %w
      : (tensor<1x8x6x6xf32>, tensor<4x8x3x1x3xf32> as <OIHW3w>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @block_straddles_groups(%x: tensor<1x3x6x6x4xf32>, %w: tensor<4x6x3x3xf32>) {
  // expected-error @+1 {{cannot work in layouts <NCHW4c> <NCHW> <NCHW>}}
  %0 = nn.conv %x, %w groups 2
      : (tensor<1x3x6x6x4xf32> as <NCHW4c>, tensor<4x6x3x3xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @transposed_channels(%x: tensor<1x8x6x6xf32>, %w: tensor<4x8x3x3xf32>) {
  // expected-error @+1 {{input channels (8) must be the kernel's (4)}}
  %0 = nn.conv_transpose %x, %w : (tensor<1x8x6x6xf32>, tensor<4x8x3x3xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @transposed_blocked_width(%x: tensor<1x8x6x3x2xf32>, %w: tensor<8x4x1x1xf32>) {
  // expected-error @+1 {{cannot work in layouts <NCHW2w> <NCHW> <NCHW>}}
  %0 = nn.conv_transpose %x, %w
      : (tensor<1x8x6x3x2xf32> as <NCHW2w>, tensor<8x4x1x1xf32>) -> tensor<1x4x6x6xf32>
  return
}

// -----

func.func @overlap_taps(%x: tensor<1x8x5xf32>) {
  // expected-error @+1 {{the taps of window [3] must divide input channels (8)}}
  %0 = nn.overlap_add %x size [3] : (tensor<1x8x5xf32>) -> tensor<1x2x7xf32>
  return
}

// -----

func.func @tap_within_block(%x: tensor<1x2x5x4xf32>) {
  // expected-error @+1 {{cannot work in layouts <NCW4c> <NCW4c, pad C = 2>}}
  %0 = nn.overlap_add %x size [4]
      : (tensor<1x2x5x4xf32> as <NCW4c>) -> tensor<1x1x8x4xf32> as <NCW4c, pad C = 2>
  return
}

// -----

func.func @pool_rank(%x: tensor<1x8xf32>) {
  // expected-error @+1 {{input [1, 8] must have a batch, channels and 1 to 3 spatial axes}}
  %0 = nn.pool max %x size [] : (tensor<1x8xf32>) -> tensor<1x8xf32>
  return
}

// -----

func.func @pool_window_rank(%x: tensor<1x8x6x6xf32>) {
  // expected-error @+1 {{window [2] does not match the spatial axes of input [1, 8, 6, 6]}}
  %0 = nn.pool max %x size [2] : (tensor<1x8x6x6xf32>) -> tensor<1x8x6x6xf32>
  return
}

// -----

func.func @pool_window_size(%x: tensor<1x8x6xf32>) {
  // expected-error @+1 {{window sizes [0] must be from 1 to 2147483647}}
  %0 = nn.pool max %x size [0] : (tensor<1x8x6xf32>) -> tensor<1x8x6xf32>
  return
}

// -----

func.func @pool_dynamic_channels(%x: tensor<1x?x6xf32>) {
  // expected-error @+1 {{input [1, ?, 6] must have static channels}}
  %0 = nn.pool max %x size [1] : (tensor<1x?x6xf32>) -> tensor<1x?x6xf32>
  return
}

// -----

func.func @pool_window_in_pad(%x: tensor<1x8x6xf32>) {
  // expected-error @+1 {{pad (2) must be from 0 to 1 for a window of 2}}
  %0 = nn.pool max %x size [2] pads [0, 2] : (tensor<1x8x6xf32>) -> tensor<1x8x7xf32>
  return
}

// -----

func.func @pool_blocked_width(%x: tensor<1x8x3x2xf32>) {
  // expected-error @+1 {{cannot work in layouts <NCW2w> <NCW2w>}}
  %0 = nn.pool max %x size [1] : (tensor<1x8x3x2xf32> as <NCW2w>) -> tensor<1x8x3x2xf32> as <NCW2w>
  return
}

// -----

func.func @resize_axis(%x: tensor<1x8x6x6xf32>) {
  // expected-error @+1 {{axis (4) is not one of shape [1, 8, 6, 6]}}
  %0 = nn.resize linear %x axis 4 extent 6 origin 0.0 step 1.0
      : (tensor<1x8x6x6xf32>) -> tensor<1x8x6x6xf32>
  return
}

// -----

func.func @resize_dynamic(%x: tensor<?xf32>) {
  // expected-error @+1 {{axis (0) must be static}}
  %0 = nn.resize linear %x axis 0 extent 6 origin 0.0 step 1.0 : (tensor<?xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @resize_step(%x: tensor<6xf32>) {
  // expected-error @+1 {{origin (0) or step (-1) is out of range}}
  %0 = nn.resize linear %x axis 0 extent 6 origin 0.0 step -1.0 : (tensor<6xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @resize_taps(%x: tensor<6xf32>) {
  // expected-error @+1 {{step (1e+09) gives too many taps}}
  %0 = nn.resize linear %x axis 0 extent 6 origin 0.0 step 1.0e9 antialias
      : (tensor<6xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @resize_extent(%x: tensor<6xf32>) {
  // expected-error @+1 {{extent must be positive}}
  %0 = nn.resize linear %x axis 0 extent 0 origin 0.0 step 1.0 : (tensor<6xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @resize_blocked_axis(%x: tensor<1x2x6x6x4xf32>) {
  // expected-error @+1 {{cannot work in layouts <NCHW4c> <NCHW4c>}}
  %0 = nn.resize linear %x axis 1 extent 8 origin 0.0 step 1.0
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x2x6x6x4xf32> as <NCHW4c>
  return
}

// -----

func.func @list_of_other_things(%x: tensor<1x1x4xf32>) {
  // expected-error @+2 {{expected integer value}}
  // expected-error @+1 {{expected ']'}}
  %0 = nn.pool max %x size [1] strides [one] : (tensor<1x1x4xf32>) -> tensor<1x1x4xf32>
  return
}
