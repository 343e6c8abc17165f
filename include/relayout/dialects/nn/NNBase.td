//===- NNBase.td - The nn dialect and its attributes -------*- tablegen -*-===//

#ifndef RELAYOUT_DIALECTS_NN_NNBASE_TD
#define RELAYOUT_DIALECTS_NN_NNBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def NN_Dialect : Dialect {
  let name = "nn";
  let cppNamespace = "::relayout::nn";
  let summary = "Convolutional networks whose layouts are attributes";
  let description = [{
    Values are builtin ranked tensors with their *physical* shape. An op says
    what the dimensions mean with a layout for each operand and result, written
    after the type, as in `tensor<1x2x8x8x16xf32> as <NCHW16c>`. Without one,
    the dimensions are the logical axes in order.

    Every axis, extent and bound that an op names is *logical*, so changing an
    op's layouts never changes its other attributes. The unused lanes of a
    partial block are zero in every value.

    Elements are floats, `i1`, `i8`, `si8`, `i16`, `i32` or `i64`. `i1` and `i8`
    are read as unsigned, and the others as signed. Arithmetic on integers is exact, and
    wraps where a result does not fit. Constants are `arith.constant`.
  }];
  let dependentDialects = ["::mlir::affine::AffineDialect",
                           "::mlir::arith::ArithDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::tensor::TensorDialect"];
  let hasCanonicalizer = 1;
  let useDefaultAttributePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
    /// Lets this context's passes name `target`. See `registerTarget`.
    void addTarget(std::shared_ptr<const Target> target);
    /// A target that was added, or else a built-in one.
    ::absl::StatusOr<std::shared_ptr<const Target>>
    findTarget(::llvm::StringRef name) const;

  private:
    std::vector<std::shared_ptr<const Target>> targets;
  }];
}

def NN_LayoutAttr : AttrDef<NN_Dialect, "Layout"> {
  let mnemonic = "layout";
  let summary = "An order of axes, some of them blocked";
  let description = [{
    Upper-case letters are axes, outermost first. A number and a lower-case
    letter are the inner dimension of a blocked axis, and `pad` counts the
    unused lanes of its last block. An axis may be blocked twice in the weights
    of a convolution or a matrix product, and in a transform.

    ```mlir
    #nn.layout<NHWC>
    #nn.layout<OIHW16i16o>
    #nn.layout<OIHW4i16o4i>
    #nn.layout<NCHW16c, pad C = 8>
    ```
  }];
  let parameters = (ins AttrParameter<"::relayout::Layout", "",
                                      "const ::relayout::Layout &">:$value);
  let hasCustomAssemblyFormat = 1;
  let genStorageClass = 0;
}

def NN_PlaceAttr : AttrDef<NN_Dialect, "Place"> {
  let mnemonic = "place";
  let summary = "Where an op runs";
  let description = [{
    For a target that has a device, the layout pass leaves this on each op that
    it plans, under the name `nn.place`.

    ```mlir
    #nn.place<device>
    #nn.place<host>
    ```
  }];
  let parameters = (ins "::relayout::Place":$value);
  let hasCustomAssemblyFormat = 1;
}

def NN_SizesAttr : AttrDef<NN_Dialect, "Sizes"> {
  let mnemonic = "sizes";
  let summary = "Sizes that no affine map can say";
  let description = [{
    Each is an affine expression of the symbols `s0`, `s1` and so on, which may
    also call functions.

    | Function | Gives |
    | --- | --- |
    | `min(a, b)` | The lesser |
    | `broadcast(a, b, ...)` | 1 if all are 1, and else one that is not |
    | `real(a)` | An `f64` |
    | `addf`, `mulf`, `divf`, `minf`, `sqrt` | An `f64`, from such reals |
    | `f32(x)` | A real that is rounded to `f32` |
    | `floor(x)` | An integer from 0 to 2³¹ − 1 |
    | `positive(x)` | 1 if the real is above 0, and else 0 |

    ```mlir
    #nn.sizes<[0, min(s1, 16)]>
    #nn.sizes<[floor(f32(mulf(real(s0), 1.5)))]>
    ```
  }];
  let parameters = (ins ArrayRefParameter<"::relayout::Size">:$value);
  let hasCustomAssemblyFormat = 1;
  let genStorageClass = 0;
}

// As I64Attr and F64Attr, with accessors that give plain numbers.
def NN_Int : TypedSignlessIntegerAttrBase<I64, "int64_t", "64-bit integer"> {
  let convertFromStorage = "$_self.getInt()";
}
def NN_Real : FloatAttrBase<F64, "64-bit float"> {
  let returnType = "double";
  let convertFromStorage = "$_self.getValueAsDouble()";
}

class NN_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::relayout::nn";
}

def NN_ConvKind : NN_Enum<"ConvKind", "kind of convolution", [
  I32EnumAttrCase<"Dense", 0, "dense">,
  I32EnumAttrCase<"Grouped", 1, "grouped">,
  I32EnumAttrCase<"Depthwise", 2, "depthwise">]>;

def NN_ReduceKind : NN_Enum<"ReduceKind", "way to combine elements", [
  I32EnumAttrCase<"Sum", 0, "sum">,
  I32EnumAttrCase<"Mean", 1, "mean">,
  I32EnumAttrCase<"Max", 2, "max">,
  I32EnumAttrCase<"Min", 3, "min">]>;

def NN_ScatterKind : NN_Enum<"ScatterKind", "way to apply an update", [
  I32EnumAttrCase<"Replace", 0, "replace">,
  I32EnumAttrCase<"Add", 1, "add">,
  I32EnumAttrCase<"Mul", 2, "mul">,
  I32EnumAttrCase<"Max", 3, "max">,
  I32EnumAttrCase<"Min", 4, "min">]>;

def NN_Predicate : NN_Enum<"Predicate", "comparison", [
  I32EnumAttrCase<"Equal", 0, "eq">,
  I32EnumAttrCase<"Less", 1, "lt">,
  I32EnumAttrCase<"LessOrEqual", 2, "le">,
  I32EnumAttrCase<"Greater", 3, "gt">,
  I32EnumAttrCase<"GreaterOrEqual", 4, "ge">]>;

def NN_Cell : NN_Enum<"Cell", "step of a recurrence", [
  I32EnumAttrCase<"Tanh", 0, "tanh">,
  I32EnumAttrCase<"Relu", 1, "relu">,
  I32EnumAttrCase<"Gru", 2, "gru">,
  I32EnumAttrCase<"GruResetAfter", 3, "gru_reset_after">,
  I32EnumAttrCase<"Lstm", 4, "lstm">]>;

def NN_Filter : NN_Enum<"Filter", "interpolation filter", [
  I32EnumAttrCase<"Floor", 0, "floor">,
  I32EnumAttrCase<"Ceil", 1, "ceil">,
  I32EnumAttrCase<"RoundDown", 2, "round_down">,
  I32EnumAttrCase<"RoundUp", 3, "round_up">,
  I32EnumAttrCase<"Linear", 4, "linear">,
  I32EnumAttrCase<"Cubic", 5, "cubic">]>;

#endif // RELAYOUT_DIALECTS_NN_NNBASE_TD
