//===- NNSizedOps.td - Ops whose sizes follow others -------*- tablegen -*-===//

def NN_Sized : NativeOpTrait<"Sized"> {
  let cppNamespace = "::relayout::nn";
}

class NN_SizedOp<string mnemonic, dag attrs, string format>
    : NN_Op<mnemonic,
            !con((ins Variadic<NN_Tensor>:$inputs, AffineMapAttr:$sizes), attrs),
            "$inputs " # format, [NN_Sized]> {
  let elementType = "getElementTypeOrSelf(op.getInputs().front())";
  let hasCanonicalizeMethod = 1;
}

def NN_DynamicReshapeOp : NN_SizedOp<"dynamic_reshape", (ins), "`to` $sizes"> {
  let summary = "A reshape to sizes that follow from those of other tensors";
  let description = [{
    It reshapes its first operand, and reads no element of the others. The symbols
    of the map are the logical extents of all operands, in their order. The other
    ops with such a map work in the same way. Each becomes its static form once
    the extents are known.

    ```mlir
    %y = nn.dynamic_reshape %x, %image to affine_map<()[c, hw, h, w] -> (c, h, w)>
        : (tensor<8x?xf32>, tensor<?x?xf32>) -> tensor<8x?x?xf32>
    ```
  }];
  let layoutRule = "inferPlainLayouts(*this, layout)";
}

def NN_DynamicBroadcastOp : NN_SizedOp<"dynamic_broadcast", (ins), "`to` $sizes"> {
  let summary = "Repeats a tensor as if it met one of such sizes";
  let layoutRule = "inferPlainLayouts(*this, layout)";
}

def NN_DynamicSliceOp : NN_SizedOp<"dynamic_slice",
    (ins NN_Int:$axis, DefaultValuedOptionalAttr<NN_Int, "1">:$step),
    "`axis` $axis `range` $sizes (`step` $step^)?"> {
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

def NN_IotaOp : NN_SizedOp<"iota", (ins), "`range` $sizes"> {
  let summary = "A list of `i64` that counts up by 1";
  let description = [{
    The sizes are its first element and its length. So a list of one element
    makes a size into a value. It reads no element of any operand.
  }];
  let elementType = "IntegerType::get(op.getSizes().getContext(), 64)";
  let layoutRule = "inferPlainLayouts(*this, layout)";
}
