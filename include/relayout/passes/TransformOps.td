//===- TransformOps.td - Our ops in the transform dialect --*- tablegen -*-===//

#ifndef RELAYOUT_PASSES_TRANSFORMOPS_TD
#define RELAYOUT_PASSES_TRANSFORMOPS_TD

include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "relayout/dialects/nn/NNBase.td"

class NN_TransformOp<string mnemonic, list<Trait> traits>
    : Op<Transform_Dialect, mnemonic, traits> {
  let cppNamespace = "::relayout::nn";
}

def NN_PinLayoutOp : NN_TransformOp<"nn.pin_layout", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>, TransformOpInterface,
    TransformEachOpTrait]> {
  let summary = "Fixes the layout that the layout pass gives some ops";
  let description = [{
    Sets `nn.pin` on each op of the handle, which stays valid. The layout applies
    at any rank, so `NHWC` also means `NWC`. The next `--nn-alter-op-layout` plans
    the rest of the graph around those ops, and warns of one that cannot obey.

    ```mlir
    transform.nn.pin_layout %convs to <NHWC> : !transform.any_op
    ```

    It fails silenceably on an op without `LayoutOpInterface`, and on one to whose
    rank the layout does not apply.
  }];
  let arguments = (ins TransformHandleTypeInterface:$target,
                       NN_LayoutAttr:$layout);
  let assemblyFormat = "$target `to` $layout attr-dict `:` type($target)";
  let extraClassDeclaration = [{
    ::mlir::DiagnosedSilenceableFailure
    applyToOne(::mlir::transform::TransformRewriter &rewriter,
               ::mlir::Operation *op,
               ::mlir::transform::ApplyToEachResultList &results,
               ::mlir::transform::TransformState &state);
  }];
}

class NN_PatternsOp<string mnemonic, string pass>
    : NN_TransformOp<"apply_patterns.nn." # mnemonic,
                     [DeclareOpInterfaceMethods<PatternDescriptorOpInterface>]> {
  let summary = "The patterns of `--" # pass # "`";
  let assemblyFormat = "attr-dict";
}

def NN_ApplyFoldScalesPatternsOp : NN_PatternsOp<"fold_scales", "nn-fold-scales">;

def NN_ApplyDispatchConvPatternsOp
    : NN_PatternsOp<"dispatch_conv", "nn-dispatch-conv">;

def NN_ApplyDecomposeConvTransposePatternsOp
    : NN_PatternsOp<"decompose_conv_transpose", "nn-decompose-conv-transpose">;

def NN_ApplyFromLinalgPatternsOp
    : NN_PatternsOp<"from_linalg", "convert-linalg-to-nn">;

def NN_ApplyToLinalgPatternsOp
    : NN_PatternsOp<"to_linalg", "convert-nn-to-linalg"> {
  let description = [{
    The ops that `keep` names stay in `nn`.

    ```mlir
    transform.apply_patterns.nn.to_linalg keep ["nn.conv"]
    ```
  }];
  let arguments = (ins OptionalAttr<StrArrayAttr>:$keep);
  let assemblyFormat = "(`keep` $keep^)? attr-dict";
  let hasVerifier = 1;
}

#endif // RELAYOUT_PASSES_TRANSFORMOPS_TD
