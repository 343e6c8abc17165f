//===- NNSequentialOps.td - Ops that walk along an axis ----*- tablegen -*-===//

def NN_CumSumOp : NN_Op<"cumsum",
    (ins NN_NumberTensor:$input, NN_Int:$axis, UnitAttr:$exclusive, UnitAttr:$reverse),
    "$input `axis` $axis oilist(`exclusive` $exclusive | `reverse` $reverse)"> {
  let summary = "The running sums along an axis";
  let description = [{
    Each is the sum of an element and those before it, or with `reverse` those
    after it. With `exclusive`, the element itself is left out. The axis must be
    unblocked.
  }];
  let layoutRule = "inferLayoutsKeeping(*this, layout, getAxis())";
}

def NN_ArgTopKOp : NN_SizedOp<"arg_top_k", (ins NN_Int:$axis, UnitAttr:$smallest),
    "`axis` $axis `count` custom<SizeList>($sizes) (`smallest` $smallest^)?"> {
  let summary = "The indices of the largest or smallest elements along an axis, in order";
  let description = [{
    Their count is a size, as for `nn.dynamic_reshape`, and at most the extent of
    the axis. Of equal elements, the one with the lower index is first. A NaN is
    larger than any number. `nn.take_along` gives the elements themselves. All
    layouts are plain.

    ```mlir
    %best = nn.arg_top_k %scores axis 1 count affine_map<()[n, classes] -> (5)>
        : (tensor<?x1000xf32>) -> tensor<?x5xi64>
    ```
  }];
  let elementType = "IntegerType::get(op.getSizes().getContext(), 64)";
  let layoutRule = "inferPlainLayouts(*this, layout)";
  let hasCanonicalizeMethod = 0;
}

def NN_ScatterOp : NN_Op<"scatter",
    (ins NN_ScatterKind:$kind, NN_Tensor:$input, RankedTensorOf<[I32, I64]>:$indices,
         NN_Tensor:$updates, NN_Int:$axis),
    "$kind $input `,` $indices `,` $updates `axis` $axis"> {
  let summary = "Puts each update at its index along an axis";
  let description = [{
    The operands have one rank. Along the other axes an update keeps its place, so
    there the updates are no larger than the input, and indices of extent 1 repeat.
    The updates of one element apply in their order.

    Indices count as for `nn.gather`, and `nn.checked` means the same. All layouts
    are plain.

    ```mlir
    %sums = nn.scatter add %nodes, %targets, %messages axis 0
        : (tensor<100x16xf32>, tensor<400x1xi64>, tensor<400x16xf32>) -> tensor<100x16xf32>
    ```
  }];
  let layoutRule = "inferPlainLayouts(*this, layout)";
}
