//===- NNSizedOps.td - Ops whose sizes follow others -------*- tablegen -*-===//

def NN_Sized : NativeOpTrait<"Sized"> {
  let cppNamespace = "::relayout::nn";
}

def NN_SizeList : AnyAttrOf<[AffineMapAttr, NN_SizesAttr]>;

class NN_SizedOp<string mnemonic, dag attrs, string format>
    : NN_Op<mnemonic,
            !con((ins Variadic<NN_Tensor>:$inputs, NN_SizeList:$sizes), attrs),
            "$inputs " # format, [NN_Sized]> {
  let elementType = "getElementTypeOrSelf(op.getInputs().front())";
  let hasCanonicalizeMethod = 1;
}

def NN_DynamicReshapeOp : NN_SizedOp<"dynamic_reshape", (ins), "`to` custom<SizeList>($sizes)"> {
  let summary = "A reshape to sizes that follow from those of other tensors";
  let description = [{
    It reshapes its first operand, and reads no element of the others. The symbols
    of the map are the logical extents of all operands, in their order. The other
    ops with such a map work in the same way. Each becomes its static form once
    the extents are known. `#nn.sizes` may stand in for the map.

    This op alone may have a static extent of 0, which gives an empty output
    its shape.

    ```mlir
    %y = nn.dynamic_reshape %x, %image to affine_map<()[c, hw, h, w] -> (c, h, w)>
        : (tensor<8x?xf32>, tensor<?x?xf32>) -> tensor<8x?x?xf32>
    ```
  }];
  let layoutRule = "inferPlainLayouts(*this, layout)";
}

def NN_DynamicBroadcastOp : NN_SizedOp<"dynamic_broadcast", (ins), "`to` custom<SizeList>($sizes)"> {
  let summary = "Repeats a tensor as if it met one of such sizes";
  let layoutRule = "inferPlainLayouts(*this, layout)";
}

def NN_StretchOp : NN_SizedOp<"stretch", (ins NN_Int:$axis),
    "`axis` $axis `to` custom<SizeList>($sizes)"> {
  let summary = "Repeats an axis if it turns out to be 1";
  let description = [{
    The axis must be unblocked, and have that size or else 1. Other ops repeat
    only an axis whose type says 1.
  }];
}

def NN_DynamicSliceOp : NN_SizedOp<"dynamic_slice",
    (ins NN_Int:$axis, DefaultValuedOptionalAttr<NN_Int, "1">:$step),
    "`axis` $axis `range` custom<SizeList>($sizes) (`step` $step^)?"> {
  let summary = "A slice whose start and extent are two such sizes";
  let description = [{
    It lies within the axis, which must be unblocked.
  }];
}

def NN_DynamicPadOp : NN_SizedOp<"dynamic_pad",
    (ins NN_Int:$axis, NN_Real:$value), "`axis` $axis `range` $sizes `value` $value"> {
  let summary = "Pads one axis by such sizes";
  let description = [{
    They are the leading pad and the extent of the result. Neither pad is
    negative, and the axis must be unblocked.
  }];
}

def NN_IotaOp : NN_SizedOp<"iota", (ins), "`range` custom<SizeList>($sizes)"> {
  let summary = "A list of `i64` that counts up by 1";
  let description = [{
    The sizes are its first element and its length. So a list of one element
    makes a size into a value. It reads no element of any operand.
  }];
  let elementType = "IntegerType::get(op.getSizes().getContext(), 64)";
  let layoutRule = "inferPlainLayouts(*this, layout)";
}
