//===- NNWindowOps.td - Convolution and pooling ------------*- tablegen -*-===//

// `pads` has the leading pad of each spatial axis, then the trailing ones.
class NN_WindowOp<string mnemonic, dag operands, dag attrs, string format,
                  string clauses, list<string> overrides = []>
    : NN_Op<mnemonic,
            !con(operands, (ins OptionalAttr<DenseI64ArrayAttr>:$strides,
                                OptionalAttr<DenseI64ArrayAttr>:$dilations,
                                OptionalAttr<DenseI64ArrayAttr>:$pads), attrs),
            format # " oilist(`strides` custom<List>($strides)"
                   # " | `dilations` custom<List>($dilations)"
                   # " | `pads` custom<List>($pads)" # clauses # ")",
            [], overrides> {
  code windowDeclarations = "Window getWindow();";
  let declarations = windowDeclarations;
}

def NN_ConvOp : NN_WindowOp<"conv",
    (ins NN_NumberTensor:$input, NN_NumberTensor:$kernel),
    (ins DefaultValuedOptionalAttr<NN_Int, "1">:$groups,
         OptionalAttr<NN_ConvKind>:$kind),
    "$input `,` $kernel", " | `groups` $groups | `kind` $kind",
    ["supportsLayouts", "getWorkload"]> {
  let summary = "Convolution in 1, 2 or 3 spatial dimensions";
  let description = [{
    Correlates `[N, C, ...]` with a kernel `[O, C / groups, ...]`, or
    `[groups, O / groups, C / groups, ...]` if its layout has a group axis. The
    input is padded with zeros, and a negative pad crops it. `pads` has the
    leading pad of each spatial axis, then the trailing ones. `kind`, if
    present, must be the one that the channel counts imply.

    Only channel axes may be blocked, and a block must hold whole groups or lie
    within one. The three layouts are otherwise independent.

    Two operands of 8 bits, with or without signs, give exact sums in `i32`, and
    so do two of `i16`. An `f32` input may have a kernel of 16-bit floats. Otherwise all three types
    are the same, and floats of 16 bits are summed in `f32`. A zero point is
    an `nn.pad` before this op, and a constant to subtract after it.

    ```mlir
    %y = nn.conv %x, %w strides [2, 2] pads [1, 1, 1, 1]
        : (tensor<1x3x32x32xf32>, tensor<8x3x3x3xf32>) -> tensor<1x8x16x16xf32>
    ```
  }];
  let declarations = windowDeclarations # [{
    /// The kind that the input's logical channels imply.
    ConvKind inferKind();
  }];
  let elementType = "getProductType(op.getOperands())";
  let hasCanonicalizeMethod = 1;
  // No one layout of a convolution determines another, so a target proposes them.
  let layoutRule = "std::nullopt";
}

def NN_ConvTransposeOp : NN_WindowOp<"conv_transpose",
    (ins NN_NumberTensor:$input, NN_NumberTensor:$kernel),
    (ins DefaultValuedOptionalAttr<NN_Int, "1">:$groups),
    "$input `,` $kernel", " | `groups` $groups",
    ["supportsLayouts", "getWorkload"]> {
  let summary = "Transposed convolution in 1, 2 or 3 spatial dimensions";
  let description = [{
    The transpose of `nn.conv` with the same kernel and window, so the kernel is
    `[C, O / groups, ...]` and `pads` crop the result. A negative pad extends
    it, which is how ONNX's `output_padding` is written.
  }];
  let elementType = "getProductType(op.getOperands())";
  let layoutRule = "std::nullopt";
}

def NN_OverlapAddOp : NN_WindowOp<"overlap_add", (ins NN_NumberTensor:$input),
    (ins DenseI64ArrayAttr:$size), "$input `size` $size", ""> {
  let summary = "Adds the taps held in channels to where a window puts them";
  let description = [{
    The input is `[N, taps * C, ...]`, with the taps outermost, and the result
    is `[N, C, ...]`. Tap `t` at position `p` is added to element
    `p * stride + t * dilation - pad`. Where `size` equals `strides` nothing
    overlaps, and this interleaves phases.
  }];
  let layoutRule = "inferUnpaddedLayouts(*this, layout)";
}

def NN_PoolOp : NN_WindowOp<"pool", (ins NN_NumberTensor:$input),
    (ins DenseI64ArrayAttr:$size, NN_ReduceKind:$kind, UnitAttr:$ceil_mode,
         UnitAttr:$count_pads),
    "$kind $input `size` $size",
    " | `ceil_mode` $ceil_mode | `count_pads` $count_pads", ["getWorkload"]> {
  let summary = "Combines each window of each channel";
  let description = [{
    Padding never contributes a value. A mean divides by the taps on the input,
    or with `count_pads` by those on the input and its pads. With `ceil_mode`, a
    last window that overhangs is kept, unless it starts in the padding.
  }];
  let hasCanonicalizeMethod = 1;
  let layoutRule = "inferChannelLayouts(*this, layout)";
}

def NN_ResizeOp : NN_Op<"resize",
    (ins NN_NumberTensor:$input, NN_Int:$axis, NN_Int:$extent,
         NN_Filter:$filter, NN_Real:$origin, NN_Real:$step,
         DefaultValuedOptionalAttr<NN_Real, "-0.75">:$cubic_coefficient,
         UnitAttr:$exclude_outside, UnitAttr:$antialias),
    [{ $filter $input `axis` $axis `extent` $extent `origin` $origin
       `step` $step oilist(`cubic_coefficient` $cubic_coefficient
       | `exclude_outside` $exclude_outside | `antialias` $antialias) }]> {
  let summary = "Interpolates along one axis";
  let description = [{
    Element `i` of `extent` samples the input at `origin + i * step`. Taps past
    the edge repeat it, or with `exclude_outside` are dropped. `antialias`
    widens the filter when shrinking. The axis must be static and unblocked.
    Integers take only the filters that pick the nearest element.
  }];
  let layoutRule = "inferLayoutsKeeping(*this, layout, getAxis())";
}

// The window is that of the convolution, whose strides are 1.
class NN_WinogradOp<string mnemonic, Type integer> : NN_WindowOp<mnemonic,
    (ins RankedTensorOf<[F16, BF16, F32, F64, integer]>:$input),
    (ins DenseI64ArrayAttr:$size, DenseI64ArrayAttr:$tile),
    "$input `size` $size `tile` $tile", "", ["getWorkload"]>;

def NN_WinogradInputOp : NN_WinogradOp<"winograd_input", I8> {
  let summary = "Transforms the input tiles of a Winograd convolution";
  let description = [{
    Along each axis, `tile` outputs of a window of `size` read `tile + size - 1`
    inputs, which become as many *points*: 1, 4, 6 or 8. The result is
    `[N, points * C, ...]`, with the points outermost. Its position
    `t * dilation + phase` is for the tile whose first output is
    `t * tile * dilation + phase`. The last tiles may overhang.

    Bytes give `i16`, exactly. They take at most 6 points on an axis, and 36 in all.
  }];
  let elementType = [{
    holdsBytes(op.getInput()) ? IntegerType::get(op.getInput().getContext(), 16)
                              : getElementTypeOrSelf(op.getInput())
  }];
  let layoutRule = "inferUnpaddedLayouts(*this, layout)";
}

def NN_WinogradOutputOp : NN_WinogradOp<"winograd_output", I32> {
  let summary = "Turns the products of a Winograd convolution into its outputs";
  let description = [{
    The input is `[N, points * C, ...]`, arranged as by `nn.winograd_input`, and
    the result is `[N, C, ...]`. The trailing `pads` crop the overhang.

    In `i32`, the products are 2 times too large for each axis of 4 points, and 24
    times for each of 6, which keeps the weights whole. They may have wrapped. The
    result is still exact if it fits with 1 or 3 bits to spare for each such axis.
  }];
  let layoutRule = "inferUnpaddedLayouts(*this, layout)";
}
