//===- NNElementwiseOps.td - Broadcasting arithmetic -------*- tablegen -*-===//

def NN_Elementwise : NativeOpTrait<"Elementwise"> {
  let cppNamespace = "::relayout::nn";
}

class NN_ElementwiseOp<string mnemonic, string text, dag args, string format>
    : NN_Op<mnemonic, args, format, [NN_Elementwise], ["getWorkload"]> {
  let summary = text;
  let layoutRule = "inferBroadcastLayouts(*this, layout)";
  let definitions = [{
    ::absl::StatusOr<Sizes> $cppClass::inferSizes(Adaptor, SizeQuery &query) {
      return query.broadcast(query.shapes, query.sizes);
    }
    Workload $cppClass::getWorkload() {
      return makeWorkload(*this, Workload::Kind::Elementwise);
    }
  }];
}

class NN_UnaryOp<string mnemonic, string text, Type type = NN_FloatTensor>
    : NN_ElementwiseOp<mnemonic, text, (ins type:$input), "$input">;

class NN_BinaryOp<string mnemonic, string text, Type type = NN_Tensor>
    : NN_ElementwiseOp<mnemonic, text, (ins type:$lhs, type:$rhs),
                       "$lhs `,` $rhs">;

def NN_NegOp : NN_UnaryOp<"neg", "Negation", NN_Tensor>;
def NN_AbsOp : NN_UnaryOp<"abs", "Absolute value", NN_Tensor>;
def NN_FloorOp : NN_UnaryOp<"floor", "Rounds down">;
def NN_CeilOp : NN_UnaryOp<"ceil", "Rounds up">;
def NN_ExpOp : NN_UnaryOp<"exp", "Exponential">;
def NN_LogOp : NN_UnaryOp<"log", "Natural logarithm">;
def NN_SqrtOp : NN_UnaryOp<"sqrt", "Square root">;
def NN_ErfOp : NN_UnaryOp<"erf", "Error function">;
def NN_SinOp : NN_UnaryOp<"sin", "Sine">;
def NN_CosOp : NN_UnaryOp<"cos", "Cosine">;
def NN_AtanOp : NN_UnaryOp<"atan", "Arc tangent">;
def NN_TanhOp : NN_UnaryOp<"tanh", "Hyperbolic tangent">;
def NN_SigmoidOp : NN_UnaryOp<"sigmoid", "`1 / (1 + exp(-x))`">;
def NN_SoftplusOp : NN_UnaryOp<"softplus", "`log(1 + exp(x))`">;
def NN_ReluOp : NN_UnaryOp<"relu", "`x < 0 ? 0 : x`">;

def NN_AddOp : NN_BinaryOp<"add", "Sum"> {
  let description = [{
    Like every elementwise op, it right-aligns the logical axes of its operands
    and broadcasts those of logical extent 1. A dynamic extent never broadcasts.
    Operands are in the result's layout, except that a broadcast axis has a
    block of 1, so that it is never expanded in memory. Unless all layouts are
    plain, an operand has the result's rank or is a scalar.

    ```mlir
    %y = nn.add %x, %noise
        : (tensor<1x1x32x32x8xf32> as <NCHW8c>,
           tensor<1x1x32x32x1xf32> as <NCHW1c>)
        -> tensor<1x1x32x32x8xf32> as <NCHW8c>
    ```
  }];
}
def NN_SubOp : NN_BinaryOp<"sub", "Difference">;
def NN_MulOp : NN_BinaryOp<"mul", "Product">;
def NN_DivOp : NN_BinaryOp<"div",
    "Quotient; of integers it truncates, and is 0 for a divisor of 0">;
def NN_PowOp : NN_BinaryOp<"pow", "Power", NN_FloatTensor>;
def NN_MinOp : NN_BinaryOp<"min", "Minimum, which keeps a NaN">;
def NN_MaxOp : NN_BinaryOp<"max", "Maximum, which keeps a NaN">;
def NN_PReluOp : NN_BinaryOp<"prelu", "`lhs < 0 ? lhs * rhs : lhs`",
                             NN_FloatTensor>;

def NN_CompareOp : NN_ElementwiseOp<"compare",
    "Comparison, which is false for a NaN",
    (ins NN_Predicate:$predicate, NN_Tensor:$lhs, NN_Tensor:$rhs),
    "$predicate $lhs `,` $rhs"> {
  let elementType = "IntegerType::get(op.getLhs().getContext(), 1)";
}

def NN_SelectOp : NN_ElementwiseOp<"select", "`condition ? lhs : rhs`",
    (ins RankedTensorOf<[I1]>:$condition, NN_Tensor:$lhs, NN_Tensor:$rhs),
    "$condition `,` $lhs `,` $rhs">;

def NN_CastOp : NN_ElementwiseOp<"cast",
    "Converts elements; to an integer it truncates, and to `i1` it tests for 0",
    (ins NN_Tensor:$input, TypeAttr:$to), "$input `to` $to"> {
  let description = [{
    An integer that does not fit wraps. A float that does not fit in more than
    8 bits saturates, and a NaN gives 0.
  }];
  let elementType = "op.getTo()";
  let hasFolder = 1;
}

def NN_QuantizeOp : NN_ElementwiseOp<"quantize",
    "`round(input / scale) + zero_point`, which saturates",
    (ins NN_FloatTensor:$input, NN_FloatTensor:$scale, NN_ByteTensor:$zero_point),
    "$input `,` $scale `,` $zero_point"> {
  let description = [{
    The result has the type of the zero point. Halves round to even, and a NaN
    gives the least number. The operands broadcast, so a scale may be one for the
    tensor or one for each channel.

    ```mlir
    %q = nn.quantize %x, %scale, %zero
        : (tensor<1x3x8x8xf32>, tensor<1x3x1x1xf32>, tensor<i8>) -> tensor<1x3x8x8xi8>
    ```
  }];
}

def NN_DequantizeOp : NN_ElementwiseOp<"dequantize",
    "`(input - zero_point) * scale`, with the difference in `i32`",
    (ins RankedTensorOf<[I8, SI8, I32]>:$input, NN_FloatTensor:$scale,
         RankedTensorOf<[I8, SI8, I32]>:$zero_point),
    "$input `,` $scale `,` $zero_point"> {
  let elementType = "getElementTypeOrSelf(op.getScale())";
}

def NN_BroadcastOp : NN_Op<"broadcast",
    (ins NN_Tensor:$input, DenseI64ArrayAttr:$shape), "$input `to` $shape",
    [NN_Elementwise]> {
  let summary = "Repeats a tensor as if it met one of the given shape";
  let hasFolder = 1;
  let layoutRule = "inferBroadcastLayouts(*this, layout)";
}
