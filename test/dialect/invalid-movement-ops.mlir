// RUN: relayout-opt %s --split-input-file --verify-diagnostics

func.func @reshape_count(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot reshape [2, 3] to [5]}}
  %0 = nn.reshape %x to [5] : (tensor<2x3xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @reshape_remainder(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot reshape [2, 3] to [4, -1]}}
  %0 = nn.reshape %x to [4, -1] : (tensor<2x3xf32>) -> tensor<4x1xf32>
  return
}

// -----

func.func @reshape_two_unknowns(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot reshape [2, 3] to [-1, -1]}}
  %0 = nn.reshape %x to [-1, -1] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @reshape_copies_no_axis(%x: tensor<6xf32>) {
  // expected-error @+1 {{cannot reshape [6] to [6, 0]}}
  %0 = nn.reshape %x to [6, 0] : (tensor<6xf32>) -> tensor<6x1xf32>
  return
}

// -----

func.func @reshape_dynamic_to_static(%x: tensor<?x3xf32>) {
  // expected-error @+1 {{cannot reshape [?, 3] to [6]}}
  %0 = nn.reshape %x to [6] : (tensor<?x3xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @reshape_in_layout(%x: tensor<1x6x6x8xf32>) {
  // expected-error @+1 {{cannot work in layouts <NHWC> <C>}}
  %0 = nn.reshape %x to [288] : (tensor<1x6x6x8xf32> as <NHWC>) -> tensor<288xf32>
  return
}

// -----

func.func @permutation(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{[1, 1] is not a permutation of the axes of [2, 3]}}
  %0 = nn.transpose %x [1, 1] : (tensor<2x3xf32>) -> tensor<3x3xf32>
  return
}

// -----

func.func @transpose_moves_data_in_layout(%x: tensor<1x6x6x8xf32>) {
  // expected-error @+1 {{cannot work in layouts <NHWC> <NHWC>}}
  %0 = nn.transpose %x [0, 1, 3, 2]
      : (tensor<1x6x6x8xf32> as <NHWC>) -> tensor<1x6x6x8xf32> as <NHWC>
  return
}

// -----

func.func @shuffle_axis(%x: tensor<1x8x6x6xf32>) {
  // expected-error @+1 {{axis (4) is not one of shape [1, 8, 6, 6]}}
  %0 = nn.shuffle %x axis 4 groups 2 : (tensor<1x8x6x6xf32>) -> tensor<1x8x6x6xf32>
  return
}

// -----

func.func @shuffle_groups(%x: tensor<1x8x6x6xf32>) {
  // expected-error @+1 {{groups (3) must divide axis 1 of [1, 8, 6, 6]}}
  %0 = nn.shuffle %x axis 1 groups 3 : (tensor<1x8x6x6xf32>) -> tensor<1x8x6x6xf32>
  return
}

// -----

func.func @shuffle_blocked_axis(%x: tensor<1x2x6x6x4xf32>) {
  // expected-error @+1 {{cannot work in layouts <NCHW4c> <NCHW4c>}}
  %0 = nn.shuffle %x axis 1 groups 2
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x2x6x6x4xf32> as <NCHW4c>
  return
}

// -----

func.func @concat_axis(%x: tensor<1x8x6x6xf32>) {
  // expected-error @+1 {{axis (4) is not one of shape [1, 8, 6, 6]}}
  %0 = nn.concat %x, %x axis 4 : (tensor<1x8x6x6xf32>, tensor<1x8x6x6xf32>) -> tensor<1x8x6x6xf32>
  return
}

// -----

func.func @concat_extents(%x: tensor<2x3xf32>, %y: tensor<2x4xf32>) {
  // expected-error @+1 {{cannot join [2, 3] and [2, 4] along axis 0}}
  %0 = nn.concat %x, %y axis 0 : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @concat_ranks(%x: tensor<2x3xf32>, %y: tensor<2xf32>) {
  // expected-error @+1 {{cannot join [2, 3] and [2] along axis 0}}
  %0 = nn.concat %x, %y axis 0 : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @concat_after_partial_block(%x: tensor<1x2x6x6x4xf32>) {
  // expected-error @+1 {{cannot work in layouts <NCHW4c, pad C = 2> <NCHW4c, pad C = 2> <NCHW4c>}}
  %0 = nn.concat %x, %x axis 1
      : (tensor<1x2x6x6x4xf32> as <NCHW4c, pad C = 2>, tensor<1x2x6x6x4xf32> as <NCHW4c, pad C = 2>)
      -> tensor<1x3x6x6x4xf32> as <NCHW4c>
  return
}

// -----

func.func @slice_axis(%x: tensor<1x8x6x6xf32>) {
  // expected-error @+1 {{axis (4) is not one of shape [1, 8, 6, 6]}}
  %0 = nn.slice %x axis 4 start 0 extent 1 : (tensor<1x8x6x6xf32>) -> tensor<1x8x6x6xf32>
  return
}

// -----

func.func @slice_bounds(%x: tensor<8xf32>) {
  // expected-error @+1 {{3 elements from 2 in steps of 3 are not within axis 0 of [8]}}
  %0 = nn.slice %x axis 0 start 2 extent 3 step 3 : (tensor<8xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @slice_within_block(%x: tensor<1x2x6x6x4xf32>) {
  // expected-error @+1 {{cannot work in layouts <NCHW4c> <NCHW4c>}}
  %0 = nn.slice %x axis 1 start 2 extent 4
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x1x6x6x4xf32> as <NCHW4c>
  return
}

// -----

func.func @slice_steps_through_block(%x: tensor<1x2x6x6x4xf32>) {
  // expected-error @+1 {{cannot work in layouts <NCHW4c> <NCHW4c>}}
  %0 = nn.slice %x axis 1 start 0 extent 4 step 2
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>) -> tensor<1x1x6x6x4xf32> as <NCHW4c>
  return
}

// -----

func.func @pad_count(%x: tensor<4xf32>) {
  // expected-error @+1 {{pads [1] must be 2 numbers from 0 to 2147483647}}
  %0 = nn.pad %x pads [1] value 0.0 : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @pad_negative(%x: tensor<4xf32>) {
  // expected-error @+1 {{pads [-1, 0] must be 2 numbers from 0 to 2147483647}}
  %0 = nn.pad %x pads [-1, 0] value 0.0 : (tensor<4xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @pad_blocked_axis(%x: tensor<1x4xf32>) {
  // expected-error @+1 {{cannot work in layouts <C4c> <C4c>}}
  %0 = nn.pad %x pads [0, 4] value 0.0 : (tensor<1x4xf32> as <C4c>) -> tensor<2x4xf32> as <C4c>
  return
}

// -----

func.func @gather_axis(%x: tensor<1x8x6x6xf32>, %i: tensor<2xi32>) {
  // expected-error @+1 {{axis (4) is not one of shape [1, 8, 6, 6]}}
  %0 = nn.gather %x, %i axis 4 : (tensor<1x8x6x6xf32>, tensor<2xi32>) -> tensor<1x8x6x6xf32>
  return
}

// -----

func.func @gather_indices(%x: tensor<4xf32>, %i: tensor<i32>) {
  // expected-error @+1 {{operand #1 must be 1D tensor}}
  %0 = nn.gather %x, %i axis 0 : (tensor<4xf32>, tensor<i32>) -> tensor<4xf32>
  return
}

// -----

func.func @gather_blocked_axis(%x: tensor<1x2x6x6x4xf32>, %i: tensor<8xi32>) {
  // expected-error @+1 {{cannot work in layouts <NCHW4c> <C> <NCHW4c>}}
  %0 = nn.gather %x, %i axis 1
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>, tensor<8xi32>) -> tensor<1x2x6x6x4xf32> as <NCHW4c>
  return
}
