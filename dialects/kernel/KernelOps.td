//===- KernelOps.td - The ops of the kernel dialect --------*- tablegen -*-===//

#ifndef RELAYOUT_DIALECTS_KERNEL_KERNELOPS_TD
#define RELAYOUT_DIALECTS_KERNEL_KERNELOPS_TD

include "dialects/kernel/KernelBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Kernel_Op<string mnemonic, list<Trait> traits = []>
    : Op<Kernel_Dialect, mnemonic, traits>;

def Kernel_Scalar : AnyTypeOf<[AnyFloat, AnySignlessInteger, Index]>;
def Kernel_Buffer : ConfinedType<MemRefOf<[AnyFloat, AnySignlessInteger]>,
    [HasAnyRankOfPred<[1]>,
     CPred<"::llvm::cast<::mlir::MemRefType>($_self).getLayout().isIdentity()">],
    "flat buffer", "::mlir::MemRefType">;
def Kernel_Source : AnyTypeOf<[AnyRankedTensor, Kernel_Buffer], "",
                              "::mlir::ShapedType">;

def Kernel_StageOp : Kernel_Op<"stage",
    [AttrSizedOperandSegments, RecursiveMemoryEffects, SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "A loop nest, and the scalar work at each of its points";
  let description = [{
    `extents` are those of the parallel loops, whose points may run in any order.
    So a stage must not read an element that it writes.

    On tensors, it yields the element of each result at the current point. On
    buffers it has no results, and stores.

    A `schedule` that is given is kept. `tuned` says that it was measured, and
    `cycles` is its estimated time. A `deferred` stage is run just before its
    reader, so that its result is still in the cache.

    Within `kernel.tiles` it may have *outer* loops, which are numbered after its
    own. `at` gives their values for this tile, each from 0 to its entry of `below`.

    ```mlir
    kernel.stage [8, 16] at(%row) below [17] { ... kernel.load %x[16 * i0 + i1 + 16 * i2] ... }
    ```

    `sizes` gives the values of its symbols, each of which is at least 1. Its
    schedule is chosen for the `typical` ones, and is right for any.

    ```mlir
    kernel.stage [s0, 16] sizes(%length) typical [512] { ... kernel.load %x[i0 + s0 * i1] ... }
    ```

    A point of a `sequential` stage is a small program. It may have `scf.for`,
    `scf.while` and `scf.if`, store to computed addresses, and read what it has
    stored. No other point uses those elements. Such a stage is on buffers, and
    has no reduction, bounds, outer loops or schedule.

    ```mlir
    // The running sums of 4 rows.
    kernel.stage [4] sequential {
      scf.for %k = %c0 to %c100 step %c1 iter_args(%before = %zero) -> f32 {
        %term = kernel.load %x[100 * i0] + %k : f32 from memref<400xf32>
        %sum = arith.addf %before, %term : f32
        kernel.store %sum, %y[100 * i0] + %k : memref<400xf32>
        scf.yield %sum : f32
      }
    }
    ```
  }];
  let arguments = (ins Kernel_ExtentsAttr:$extents, Variadic<Index>:$origins, Variadic<Index>:$sizes,
                       DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$typical,
                       DefaultValuedAttr<Kernel_ExtentsAttr, "Sizes()">:$outerExtents,
                       UnitAttr:$deferred, UnitAttr:$sequential,
                       OptionalAttr<Kernel_Schedule>:$schedule, UnitAttr:$tuned,
                       OptionalAttr<I64Attr>:$cycles);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    custom<Extents>($extents) (`at` `(` $origins^ `)` `below` custom<Extents>($outerExtents))?
    (`sizes` `(` $sizes^ `)` `typical` $typical)?
    oilist(`deferred` $deferred | `sequential` $sequential |
           `schedule` $schedule | `tuned` $tuned | `cycles` $cycles)
    (`->` type($results)^)? $region attr-dict
  }];
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "const Sizes &":$extents,
                                 CArg<"::mlir::TypeRange", "{}">:$results)>];
  let extraClassDeclaration = [{
    /// Null if it has none.
    ReduceOp getReduction();
    /// The extents of the parallel loops, then those of the reduction.
    Sizes getAllExtents();
    bool isOpen() { return !getSizes().empty(); }
    void setSymbols(::mlir::ValueRange values, ::llvm::ArrayRef<int64_t> typical);
    /// What it yields, which is nothing on buffers.
    ::mlir::OperandRange getYielded();
  }];
  let hasRegionVerifier = 1;
}

def Kernel_ReduceOp : Kernel_Op<"reduce",
    [HasParent<"StageOp">, RecursiveMemoryEffects, SingleBlock,
     AllTypesMatch<["inits", "results"]>]> {
  let summary = "The inner loops of a stage, which carry accumulators";
  let description = [{
    It has any number of accumulators, and a stage has at most one reduction. A
    sum that starts at 0, a minimum or a maximum may be split between lanes or
    threads. Any other takes its steps in order.

    ```mlir
    %sum, %most = kernel.reduce [768] with (%s = %zero, %m = %least) -> f32, f32 {
      ...
      kernel.yield %nextSum, %nextMost : f32, f32
    }
    ```
  }];
  let arguments = (ins Kernel_ExtentsAttr:$extents, Variadic<Kernel_Scalar>:$inits);
  let results = (outs Variadic<Kernel_Scalar>:$results);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "const Sizes &":$extents,
                                 "::mlir::ValueRange":$inits)>];
  let extraClassDeclaration = [{
    /// The values of the accumulators after a step.
    ::mlir::OperandRange getUpdates();
  }];
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def Kernel_YieldOp : Kernel_Op<"yield",
    [Pure, Terminator, ParentOneOf<["StageOp", "ReduceOp"]>]> {
  let summary = "Ends a point of a stage, or a step of a reduction";
  let arguments = (ins Variadic<Kernel_Scalar>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
  let builders = [OpBuilder<(ins), [{ /* It yields nothing. */ }]>];
}

def Kernel_IndexOp : Kernel_Op<"index",
    [Pure, ParentOneOf<["StageOp", "ReduceOp"]>]> {
  let summary = "The value of a linear index at the current point";
  let arguments = (ins Kernel_LinearAttr:$index);
  let results = (outs Index:$result);
  let assemblyFormat = "$index attr-dict";
  let builders = [OpBuilder<(ins "const OpenLinear &":$index), [{
    build($_builder, $_state, $_builder.getIndexType(), $_builder.getAttr<LinearAttr>(index));
  }]>];
  let hasVerifier = 1;
}

def Kernel_LoadOp : Kernel_Op<"load"> {
  let summary = "Reads an element of a tensor or buffer";
  let description = [{
    Outside its `where` bounds, it reads nothing and gives the value after
    `else`: that is padding. Outside its `if` guards, nothing that is stored
    depends on it. A value after `+` is added to the address, as in a gather.
    Only a load from a buffer has any of these.

    ```mlir
    %a = kernel.load %tensor[i0, 2 * i1 + i2] : f32 from tensor<8x17xf32>
    %b = kernel.load %buffer[i0 - 1] where [0 <= i0 - 1 < 16] else 0.0 : f32 from memref<16xf32>
    ```
  }];
  let arguments = (ins Arg<Kernel_Source, "", [MemRead]>:$source,
                       Kernel_Linears:$indices, Optional<Index>:$offset,
                       OptionalAttr<Kernel_Bounds>:$bounds,
                       OptionalAttr<TypedAttrInterface>:$fill,
                       OptionalAttr<Kernel_Bounds>:$guards);
  let results = (outs Kernel_Scalar:$result);
  let assemblyFormat = [{
    $source `` custom<Indices>($indices) (`+` $offset^)?
    (`if` custom<Bounds>($guards)^)? (`where` custom<Bounds>($bounds)^)?
    custom<FillAndType>($fill, type($result)) `from` type($source) attr-dict
  }];
  let builders = [OpBuilder<(ins "::mlir::Value":$source,
                                 "::llvm::ArrayRef<OpenLinear>":$indices)>];
  let hasVerifier = 1;
}

def Kernel_StoreOp : Kernel_Op<"store", [
    TypesMatchWith<"the value is an element of the buffer", "buffer", "value",
                   "::llvm::cast<::mlir::MemRefType>($_self).getElementType()">]> {
  let summary = "Writes an element of a buffer";
  let description = [{
    Outside its `if` guards, it writes nothing. No two points write one element.
    In a sequential stage, a value after `+` is added to the address.
  }];
  let arguments = (ins Kernel_Scalar:$value,
                       Arg<Kernel_Buffer, "", [MemWrite]>:$buffer,
                       Kernel_Linears:$indices, Optional<Index>:$offset,
                       OptionalAttr<Kernel_Bounds>:$guards);
  let assemblyFormat = [{
    $value `,` $buffer `` custom<Indices>($indices) (`+` $offset^)?
    (`if` custom<Bounds>($guards)^)? attr-dict `:` type($buffer)
  }];
  let builders = [OpBuilder<(ins "::mlir::Value":$value, "::mlir::Value":$buffer,
                                 "const OpenLinear &":$address)>];
  let hasVerifier = 1;
}

def Kernel_NeedOp : Kernel_Op<"need", [HasParent<"StageOp">]> {
  let summary = "Says that few of a stage's results are needed";
  let description = [{
    Nothing uses what a point stores if the condition holds there, so that point
    may be skipped. The condition is taken to hold nearly everywhere.

    ```mlir
    kernel.need unless %is_sound
    ```
  }];
  let arguments = (ins I1:$unless);
  let assemblyFormat = "`unless` $unless attr-dict";
  let hasVerifier = 1;
}

def Kernel_DotOp : Kernel_Op<"dot",
    [Pure, HasParent<"ReduceOp">, AllTypesMatch<["data", "weights"]>]> {
  let summary = "Adds the products of two words of bytes to a sum";
  let description = [{
    It names a row of the table of dot instructions, which says how many bytes a
    word has, whether they have a sign, and for which weights the sum is exact.
    One instruction takes up to `lanes` sums.

    ```mlir
    %next = kernel.dot vpmaddubsw %sum, %data, %weights lanes 8 : i32
    ```
  }];
  let arguments = (ins I32:$sum, AnySignlessInteger:$data, AnySignlessInteger:$weights,
                       I32Attr:$method,
                       ConfinedAttr<I32Attr, [IntMaxValue<16>, IntPowerOf2]>:$lanes);
  let results = (outs I32:$result);
  let assemblyFormat = [{
    custom<Instruction>($method) $sum `,` $data `,` $weights `lanes` $lanes attr-dict
    `:` type($data)
  }];
  let extraClassDeclaration = [{
    const DotInstruction &getInstruction();
  }];
  let hasVerifier = 1;
}

def Kernel_ReorderOp : Kernel_Op<"reorder", [Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Transposes or repeats a tensor in memory";
  let description = [{
    Axis `i` of the result is axis `axes[i]` of the source, or repeats the source
    if that is -1. Fusion has the source's producer store the result directly.
    `repeats` has the extents of the new axes that are dynamic.
  }];
  let arguments = (ins AnyRankedTensor:$source, DenseI64ArrayAttr:$axes,
                       Variadic<Index>:$repeats);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $source $axes (`repeats` `(` $repeats^ `)`)? attr-dict `:` type($source) `to` type($result)
  }];
  let hasVerifier = 1;
}

def Kernel_ViewOp : Kernel_Op<"view", [Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "A run of a buffer's elements, as a buffer";
  let description = [{
    It places one value within another, as a part of a concat, until memory is
    planned. A value after `+` is added to the start.
  }];
  let arguments = (ins Kernel_Buffer:$source, I64Attr:$start, Optional<Index>:$shift);
  let results = (outs Kernel_Buffer:$result);
  let assemblyFormat = [{
    $source `[` $start (`+` $shift^)? `]` attr-dict `:` type($source) `to` type($result)
  }];
  let hasVerifier = 1;
}

def Kernel_TilesOp : Kernel_Op<"tiles",
    [HasParent<"::mlir::func::FuncOp">, RecursiveMemoryEffects, NoTerminator, SingleBlock]> {
  let summary = "Runs some stages together, for one tile after another";
  let description = [{
    Its body runs once for each index below `counts`, in any order or at once.
    Tiles may write the same element, but only with the same value. What the body
    allocates is *scratch*, which belongs to one tile and so stays in the cache.
    Tiles that run at once differ in their `slot`, which is below the number of
    threads and places the scratch. On a GPU a tile is one block, and its scratch is
    in the workgroup's address space.

    ```mlir
    kernel.tiles (%head, %band) below [6, 25] slot %slot {
      %scores = memref.alloc() : memref<90000xf32>
      ...
    }
    ```

    Its counts may be open, as a stage's extents may.

    ```mlir
    kernel.tiles (%band) below [(s0 + 15) floordiv 16] sizes(%length) typical [512] slot %slot { ... }
    ```

    With the attribute `kernel.in_order`, the last index counts *steps* within a
    tile. They run in order and share its scratch, and only the last step runs the
    last stage. Only a GPU runs that.
  }];
  let arguments = (ins Kernel_ExtentsAttr:$counts, Variadic<Index>:$sizes,
                       DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$typical);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "const Sizes &":$counts, "::mlir::ValueRange":$sizes,
                                 "::llvm::ArrayRef<int64_t>":$typical)>];
  let extraClassDeclaration = [{
    ::mlir::Block::BlockArgListType getIndices() {
      return getBody()->getArguments().drop_back();
    }
    ::mlir::Value getSlot() { return getBody()->getArguments().back(); }
    /// The number of tiles at the typical sizes.
    int64_t countTiles() { return product(getCounts()).evaluate(getTypical()); }
  }];
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def Kernel_KernelOp : Kernel_Op<"func",
    [FunctionOpInterface, IsolatedFromAbove, NoTerminator, SingleBlock]> {
  let summary = "A kernel: one stage, as a function of its buffers";
  let description = [{
    It takes its buffers as arguments, and then the values of its outer loops and
    its symbols, so that equal stages can share their code.
    No element is written through one argument and used through another. Past the
    end of one that is marked `kernel.slack`, 256 more bytes may be read.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::llvm::StringRef":$name, "::mlir::TypeRange":$inputs)>];
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral kSlackAttr = "kernel.slack";
    static constexpr int64_t kSlackBytes = 256;

    StageOp getStage();

    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() {
      return getFunctionType().getInputs();
    }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() {
      return getFunctionType().getResults();
    }
    ::mlir::Region *getCallableRegion() { return &getRegion(); }
  }];
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def Kernel_CallOp : Kernel_Op<"call", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel on all threads, or on those of a tile, and waits for them";
  let arguments = (ins FlatSymbolRefAttr:$callee,
                       Variadic<AnyTypeOf<[Kernel_Buffer, Index]>>:$inputs);
  let assemblyFormat = "$callee `(` $inputs `)` attr-dict `:` type($inputs)";
}

#endif // RELAYOUT_DIALECTS_KERNEL_KERNELOPS_TD
