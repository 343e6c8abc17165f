//===- NNMovementOps.td - Ops that only move elements ------*- tablegen -*-===//

def NN_ReshapeOp : NN_Op<"reshape",
    (ins NN_Tensor:$input, DenseI64ArrayAttr:$shape), "$input `to` $shape", [],
    ["getWorkload"]> {
  let summary = "Reads the elements, in row-major order, with another shape";
  let description = [{
    One extent may be -1, which stands for whatever is left. An extent of 0 is
    the input's own at that axis.

    It moves no data, so the result's layout is the one that has the input's
    bytes. Axes of extent 1 may come and go in any layout, and unblocked axes may
    be merged or split if they are neighbours in memory.
  }];
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}

def NN_TransposeOp : NN_Op<"transpose",
    (ins NN_Tensor:$input, DenseI64ArrayAttr:$permutation),
    "$input $permutation", [], ["supportsLayouts", "getWorkload"]> {
  let summary = "Makes axis `permutation[i]` of the input axis `i`";
  let description = [{
    Between plain layouts it moves data. In any other layout it only renames the
    axes: the result's layout is the one that has the input's bytes.
  }];
  let hasFolder = 1;
}

def NN_ShuffleOp : NN_Op<"shuffle",
    (ins NN_Tensor:$input, NN_Int:$axis, NN_Int:$groups),
    "$input `axis` $axis `groups` $groups"> {
  let summary = "Interleaves the groups of an axis";
  let description = [{
    Member `m` of group `g` moves to index `m * groups + g`. The axis must be
    static and unblocked.
  }];
  let layoutRule = "inferLayoutsKeeping(*this, layout, getAxis())";
}

def NN_ConcatOp : NN_Op<"concat",
    (ins Variadic<NN_Tensor>:$inputs, NN_Int:$axis), "$inputs `axis` $axis"> {
  let summary = "Joins tensors along an axis";
  let description = [{
    If the axis is blocked, each input but the last must fill its blocks.
  }];
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}

def NN_SliceOp : NN_Op<"slice",
    (ins NN_Tensor:$input, NN_Int:$axis, NN_Int:$start, NN_Int:$extent,
         DefaultValuedOptionalAttr<NN_Int, "1">:$step),
    "$input `axis` $axis `start` $start `extent` $extent (`step` $step^)?"> {
  let summary = "Takes `extent` evenly spaced elements of an axis";
  let description = [{
    The step is positive. If the axis is blocked, the slice must start on a
    block's edge and have a step of 1.
  }];
  let hasFolder = 1;
}

def NN_PadOp : NN_Op<"pad",
    (ins NN_Tensor:$input, DenseI64ArrayAttr:$pads, NN_Real:$value),
    "$input `pads` $pads `value` $value"> {
  let summary = "Surrounds a tensor with one value";
  let description = [{
    `pads` has the leading pad of each axis, then the trailing ones, none of
    them negative. A padded axis must be unblocked.
  }];
  let hasFolder = 1;
}

def NN_GatherOp : NN_Op<"gather",
    (ins NN_Tensor:$input, 1DTensorOf<[I32, I64]>:$indices, NN_Int:$axis),
    "$input `,` $indices `axis` $axis"> {
  let summary = "Takes the elements of an axis that a list names";
  let description = [{
    A negative index counts from the end. One that is still out of range is
    clamped. With the attribute `nn.checked`, it also fails the run of a compiled
    model or of the interpreter. The axis must be unblocked.
  }];
  let elementType = "getElementTypeOrSelf(op.getInput())";
}

def NN_TakeAlongOp : NN_Op<"take_along",
    (ins NN_Tensor:$input, RankedTensorOf<[I32, I64]>:$indices, NN_Int:$axis),
    "$input `,` $indices `axis` $axis"> {
  let summary = "Takes an element along an axis for each index";
  let description = [{
    The operands have one rank, and broadcast along the other axes. Indices count
    as for `nn.gather`. All layouts are plain.
  }];
  let elementType = "getElementTypeOrSelf(op.getInput())";
  let layoutRule = "inferPlainLayouts(*this, layout)";
}
