// RUN: relayout-opt %s --split-input-file --verify-diagnostics

func.func @result_type(%x: tensor<4xf32>) {
  // expected-error @+1 {{result type 'tensor<5xf32>' should be 'tensor<4xf32>'}}
  %0 = nn.relu %x : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @element_types(%x: tensor<4xf32>, %y: tensor<4xf16>) {
  // expected-error @+1 {{mixes element types 'f32' and 'f16'}}
  %0 = nn.add %x, %y : (tensor<4xf32>, tensor<4xf16>) -> tensor<4xf32>
  return
}

// -----

func.func @select_element_types(%c: tensor<4xi1>, %x: tensor<4xf32>, %y: tensor<4xi32>) {
  // expected-error @+1 {{mixes element types 'f32' and 'i32'}}
  %0 = nn.select %c, %x, %y : (tensor<4xi1>, tensor<4xf32>, tensor<4xi32>) -> tensor<4xf32>
  return
}

// -----

func.func @needs_floats(%x: tensor<4xi32>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of 16-bit float}}
  %0 = nn.exp %x : (tensor<4xi32>) -> tensor<4xi32>
  return
}

// -----

func.func @no_elements(%x: tensor<2x0xf32>) {
  // expected-error @+1 {{operand #0: shape [2, 0] has no elements}}
  %0 = nn.relu %x : (tensor<2x0xf32>) -> tensor<2x0xf32>
  return
}

// -----

func.func @too_many_axes(%x: tensor<1x1x1x1x1x1x1x1x1xf32>) {
  // expected-error @+1 {{has more than 8 axes}}
  %0 = nn.relu %x : (tensor<1x1x1x1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1x1x1x1xf32>
  return
}

// -----

func.func @too_large(%x: tensor<65536x1xf32>, %y: tensor<65536xf32>) {
  // expected-error @+1 {{result shape [65536, 65536] has more than 2147483647 elements}}
  %0 = nn.add %x, %y : (tensor<65536x1xf32>, tensor<65536xf32>) -> tensor<65536x65536xf32>
  return
}

// -----

func.func @cast_to_no_number(%x: tensor<4xf32>) {
  // expected-error @+1 {{cannot give elements of 'none'}}
  %0 = nn.cast %x to none : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @layout_rank(%x: tensor<4xf32>) {
  // expected-error @+1 {{layout NCHW has 4 dimensions, but shape [4] has 1}}
  %0 = nn.relu %x : (tensor<4xf32> as <NCHW>) -> tensor<4xf32>
  return
}

// -----

func.func @block_size(%x: tensor<1x2x6x6x4xf32>) {
  // expected-error @+1 {{layout NCHW8c blocks axis C by 8, which shape [1, 2, 6, 6, 4] does not}}
  %0 = nn.layout_transform %x : (tensor<1x2x6x6x4xf32> as <NCHW8c>) -> tensor<1x8x6x6xf32>
  return
}

// -----

func.func @no_blocks(%x: tensor<1x1x32x32xf32>) {
  // expected-error @+1 {{blocked axis C cannot have 0 blocks, as in shape [1, 0, 32, 32, 8]}}
  %0 = nn.layout_transform %x : (tensor<1x1x32x32xf32>) -> tensor<1x0x32x32x8xf32> as <NCHW8c>
  return
}

// -----

func.func @dynamic_blocks(%x: tensor<1x?x6x6x4xf32>) {
  // expected-error @+1 {{blocked axis C must be static in shape [1, ?, 6, 6, 4]}}
  %0 = nn.layout_transform %x : (tensor<1x?x6x6x4xf32> as <NCHW4c>) -> tensor<1x?x6x6xf32>
  return
}

// -----

func.func @missing_padding(%x: tensor<1x6x6x6xf32>) {
  // expected-error @+1 {{does not fit logical shape [1, 6, 6, 6]; expected <NCHW4c, pad C = 2>}}
  %0 = nn.layout_transform %x : (tensor<1x6x6x6xf32>) -> tensor<1x2x6x6x4xf32> as <NCHW4c>
  return
}

// -----

func.func @blocks_dynamic_axis(%x: tensor<1x?x6x6xf32>) {
  // expected-error @+1 {{result layout <NCHW4c> does not fit logical shape [1, ?, 6, 6]}}
  %0 = nn.layout_transform %x : (tensor<1x?x6x6xf32>) -> tensor<1x2x6x6x4xf32> as <NCHW4c>
  return
}

// -----

func.func @misread_layout(%x: tensor<1x6x6x6xf32>) {
  %0 = nn.layout_transform %x : (tensor<1x6x6x6xf32>) -> tensor<1x6x6x6xf32> as <NHWC>
  // expected-error @+1 {{reads operand #0 as <NCHW>, but it is produced as <NHWC>}}
  %1 = nn.relu %0 : (tensor<1x6x6x6xf32>) -> tensor<1x6x6x6xf32>
  return
}

// -----

func.func @misread_padding(%x: tensor<1x3xf32>) {
  %0 = nn.layout_transform %x : (tensor<1x3xf32>) -> tensor<1x1x4xf32> as <NC4c, pad C = 1>
  // expected-error @+1 {{as <NC4c>, but it is produced as <NC4c, pad C = 1>}}
  %1 = nn.relu %0 : (tensor<1x1x4xf32> as <NC4c>) -> tensor<1x1x4xf32> as <NC4c>
  return
}

// -----

func.func @hidden_transform(%x: tensor<1x8x6x6xf32>) {
  // expected-error @+1 {{cannot work in layouts <NCHW> <NHWC>}}
  %0 = nn.relu %x : (tensor<1x8x6x6xf32>) -> tensor<1x6x6x8xf32> as <NHWC>
  return
}

// -----

func.func @no_broadcast(%x: tensor<2x3xf32>, %y: tensor<2xf32>) {
  // expected-error @+1 {{logical shapes [2, 3] and [2] do not broadcast}}
  %0 = nn.add %x, %y : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @one_block_does_not_broadcast(%x: tensor<1x2x6x6x4xf32>, %y: tensor<1x1x6x6x4xf32>) {
  // expected-error @+1 {{logical shapes [1, 8, 6, 6] and [1, 4, 6, 6] do not broadcast}}
  %0 = nn.add %x, %y
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>, tensor<1x1x6x6x4xf32> as <NCHW4c>)
      -> tensor<1x2x6x6x4xf32> as <NCHW4c>
  return
}

// -----

func.func @expanded_broadcast_axis(%x: tensor<1x2x6x6x4xf32>, %y: tensor<1x1x6x6x4xf32>) {
  // expected-error @+1 {{cannot work in layouts <NCHW4c> <NCHW4c, pad C = 3> <NCHW4c>}}
  %0 = nn.add %x, %y
      : (tensor<1x2x6x6x4xf32> as <NCHW4c>, tensor<1x1x6x6x4xf32> as <NCHW4c, pad C = 3>)
      -> tensor<1x2x6x6x4xf32> as <NCHW4c>
  return
}

// -----

func.func @unaligned_rank(%x: tensor<1x6x6x8xf32>, %y: tensor<6xf32>) {
  // expected-error @+1 {{cannot work in layouts <NHWC> <C> <NHWC>}}
  %0 = nn.add %x, %y
      : (tensor<1x6x6x8xf32> as <NHWC>, tensor<6xf32>) -> tensor<1x6x6x8xf32> as <NHWC>
  return
}

// -----

func.func @dynamic_broadcast(%x: tensor<1xf32>) {
  // expected-error @+1 {{the shape must be static}}
  %0 = nn.broadcast %x to [-9223372036854775808] : (tensor<1xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @operand_type_count(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected 2 operand types, not 1}}
  %0 = nn.add %x, %x : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @layout_count(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs 2 layouts, but has 1}}
  %0 = "nn.relu"(%x) <{layouts_spec = [#nn.layout<C>]}> : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @generic_form_is_checked(%x: tensor<4xf32>) {
  // expected-error @+1 {{operand #0: layout NC has 2 dimensions, but shape [4] has 1}}
  %0 = "nn.relu"(%x) <{layouts_spec = [#nn.layout<NC>, #nn.layout<C>]}>
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @no_operands() {
  // expected-error @+1 {{needs an operand}}
  %0 = "nn.concat"() <{axis = 0}> : () -> tensor<4xf32>
  return
}

// -----

func.func @unranked(%x: tensor<*xf32>) {
  // expected-error @+1 {{operand #0 must be ranked tensor}}
  %0 = "nn.relu"(%x) : (tensor<*xf32>) -> tensor<4xf32>
  return
}
