//===- NNReductionOps.td - Products, sums and norms --------*- tablegen -*-===//

def NN_MatMulOp : NN_Op<"matmul", (ins NN_NumberTensor:$lhs, NN_NumberTensor:$rhs),
    "$lhs `,` $rhs", [], ["supportsLayouts", "getWorkload"]> {
  let summary = "Matrix product";
  let description = [{
    Multiplies `[..., M, K]` by `[..., K, N]`, broadcasting the leading axes.
    Axes may be in any order, and `N` may be blocked, as may the `K` of the right
    operand. The element types are those of `nn.conv`.
  }];
  let elementType = "getProductType(op.getOperands())";
}

def NN_PackedMatMulOp : NN_Op<"packed_matmul",
    (ins RankedTensorOf<[F32]>:$input, RankedTensorOf<[I32]>:$words,
         RankedTensorOf<[F32]>:$scale, RankedTensorOf<[SI8]>:$zero_point,
         NN_Int:$bits),
    "$input `,` $words `,` $scale `,` $zero_point `bits` $bits"> {
  let summary = "Matrix product with weights of 4 or 8 bits, summed in `f32`";
  let description = [{
    Multiplies `[..., K]` by a matrix that is dequantized as it is read. `words` is
    `[panels, blocks, depth, columns]`. Each holds `F = 32 / bits` signed fields,
    from its lowest bits, for neighbouring rows of one column:

    ```
    matrix[(block * depth + word) * F + field, panel * columns + column] =
        (field of words[panel, block, word, column] - zero_point) * scale
    ```

    The scale and the zero point are each a scalar, or `[panels, blocks, columns]`.

    ```mlir
    %y = nn.packed_matmul %x, %words, %scale, %zero bits 4
        : (tensor<3x64xf32>, tensor<5x2x4x16xi32>, tensor<5x2x16xf32>, tensor<si8>)
        -> tensor<3x80xf32>
    ```
  }];
  let declarations = "int64_t countFields() { return 32 / getBits(); }";
  let elementType = "getElementTypeOrSelf(op.getInput())";
  let layoutRule = "inferPlainLayouts(*this, layout)";
}

def NN_ReduceOp : NN_Op<"reduce",
    (ins NN_ReduceKind:$kind, NN_Tensor:$input, DenseI64ArrayAttr:$axes),
    "$kind $input `axes` $axes"> {
  let summary = "Combines elements along axes, which stay with extent 1";
  let description = [{
    The axes are in increasing order. One that is blocked has a block of 1 in
    the result, ready to broadcast.
  }];
}

def NN_ArgMaxOp : NN_Op<"arg_max",
    (ins NN_Tensor:$input, NN_Int:$axis, UnitAttr:$last),
    "$input `axis` $axis (`last` $last^)?"> {
  let summary = "The first or last index of the largest element along an axis";
  let description = [{
    The axis stays, with extent 1. A NaN counts as the largest element.
  }];
  let elementType = "IntegerType::get(op.getInput().getContext(), 64)";
}

def NN_SoftmaxOp : NN_Op<"softmax",
    (ins NN_FloatTensor:$input, NN_Int:$axis, UnitAttr:$log),
    "$input `axis` $axis (`log` $log^)?"> {
  let summary = "Softmax along one axis, or its logarithm";
  let layoutRule = "inferUniformLayouts(*this, layout)";
}

def NN_BatchNormOp : NN_Op<"batch_norm",
    (ins NN_FloatTensor:$input, NN_FloatTensor:$scale, NN_FloatTensor:$shift,
         NN_FloatTensor:$mean, NN_FloatTensor:$variance, NN_Real:$epsilon),
    [{ $input `,` $scale `,` $shift `,` $mean `,` $variance
       `epsilon` $epsilon }]> {
  let summary = "`(x - mean) / sqrt(variance + epsilon) * scale + shift`";
  let description = [{
    The input is `[N, C, ...]` and the other operands are `[C]`.
  }];
}

def NN_GroupNormOp : NN_Op<"group_norm",
    (ins NN_FloatTensor:$input, NN_Int:$groups, NN_Real:$epsilon),
    "$input `groups` $groups `epsilon` $epsilon"> {
  let summary = "Gives each group of channels mean 0 and variance 1";
  let description = [{
    The input is `[N, C, ...]`. With one group for each channel this is instance
    normalization. A scale and shift are separate ops.
  }];
  let layoutRule = "inferChannelLayouts(*this, layout)";
}

def NN_RecurrenceOp : NN_Op<"recurrence",
    (ins NN_Cell:$cell, NN_FloatTensor:$input, NN_FloatTensor:$weights,
         NN_FloatTensor:$bias, NN_FloatTensor:$state),
    "$cell $input `,` $weights `,` $bias `,` $state"> {
  let summary = "Takes a state through a sequence, and gives it after each step";
  let description = [{
    The input is `[T, N, gates * H]`, and already holds its own share of each
    gate. With `x` one step of it, `h` the state and `y = h * weights + bias`:

    | Cell | Gates | Next state |
    | --- | --- | --- |
    | `tanh`, `relu` | one | `f(x + y)` |
    | `gru_reset_after` | `z`, `r`, `n` | `n + z * (h - n)`, where `n = tanh(x + r * y)` |
    | `gru` | the same | the same, but `n = tanh(x + (r * h) * weights + bias)` |
    | `lstm` | `i`, `o`, `f`, `g` | `o * tanh(c)` and then `c = f * c + i * g`, where `g = tanh(x + y)` |

    Each other gate is `sigmoid(x + y)`. The state is `[N, H]`, or `[N, 2 * H]`
    for `lstm`. All layouts are plain.
  }];
  let declarations = [{
    static int64_t countGates(Cell cell);
  }];
  let layoutRule = "inferPlainLayouts(*this, layout)";
}
