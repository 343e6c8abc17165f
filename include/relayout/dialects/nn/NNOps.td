//===- NNOps.td - The ops of the nn dialect ----------------*- tablegen -*-===//

#ifndef RELAYOUT_DIALECTS_NN_NNOPS_TD
#define RELAYOUT_DIALECTS_NN_NNOPS_TD

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "relayout/dialects/nn/LayoutInterface.td"
include "relayout/dialects/nn/NNBase.td"

def NN_Tensor : RankedTensorOf<[F16, BF16, F32, F64, I1, I8, SI8, I16, I32, I64]>;
def NN_FloatTensor : RankedTensorOf<[F16, BF16, F32, F64]>;
def NN_NumberTensor : RankedTensorOf<[F16, BF16, F32, F64, I8, SI8, I16, I32, I64]>;
def NN_ByteTensor : RankedTensorOf<[I8, SI8]>;
def NN_Layouts : TypedArrayAttrBase<NN_LayoutAttr, "layouts">;

// An op defines `inferSizes`, its one rule of size. Its type inference, verifier,
// reified shape and open sizes all follow from that.
class NN_Op<string mnemonic, dag args, string format, list<Trait> traits = [],
            list<string> overrides = []>
    : Op<NN_Dialect, mnemonic, traits # [
          Pure, InferTypeOpAdaptor,
          DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
                                    ["reifyResultShapes"]>,
          DeclareOpInterfaceMethods<NN_LayoutOpInterface, overrides>]> {
  let arguments = !con(args, (ins OptionalAttr<NN_Layouts>:$layouts_spec));
  let results = (outs NN_Tensor:$result);
  defvar operandTypes = !foldl("", !range(!size(args)), text, i,
      !if(!isa<TypeConstraint>(!getdagarg<Constraint>(args, i)),
          text # ", type($" # !getdagname(args, i) # ")", text));
  let assemblyFormat = format # " attr-dict custom<Signature>("
                              # "$layouts_spec, type($result)" # operandTypes # ")";
  let hasVerifier = 1;

  code elementType = "getElementTypeOrSelf(op.getOperands().back())";
  // The answer to `inferLayouts`, if it is one that several ops give.
  code layoutRule = "";
  code declarations = "";
  code definitions = "";
  let extraClassDeclaration = [{
    static ::absl::StatusOr<std::vector<Size>> inferSizes(Adaptor op,
                                                          SizeQuery &query);
  }] # declarations;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::inferReturnTypes(
        ::mlir::MLIRContext *, std::optional<::mlir::Location> loc, Adaptor op,
        ::llvm::SmallVectorImpl<::mlir::Type> &types) {
      return inferResultType(
          loc, getOperationName(), op.getOperands(), op.getLayoutsSpecAttr(),
          [&](SizeQuery &query) { return askRuleOf<$cppClass>(op, query); },
          [&] { return }] # elementType # [{; }, types);
    }
    ::llvm::LogicalResult $cppClass::reifyResultShapes(
        ::mlir::OpBuilder &builder, ::mlir::ReifiedRankedShapedTypeDims &shapes) {
      return reifyResultShape(*this, builder, shapes);
    }
    ::llvm::LogicalResult $cppClass::verify() { return verifyOp(*this); }
    Layouts $cppClass::getLayouts() {
      return readLayouts(*this, getLayoutsSpecAttr());
    }
    void $cppClass::setLayouts(const Layouts &layouts) {
      retypeResult(*this, layouts.back());
      setLayoutsSpecAttr(makeLayoutsAttr(getContext(), layouts));
    }
  }] # definitions # !if(!empty(layoutRule), "", [{
    std::optional<Layouts>
    $cppClass::inferLayouts(unsigned, [[maybe_unused]] const Layout &layout) {
      return }] # layoutRule # [{;
    }
  }]);
}

def NN_LayoutTransformOp : NN_Op<"layout_transform", (ins NN_Tensor:$input),
    "$input", [], ["supportsLayouts"]> {
  let summary = "Stores the same logical tensor in another layout";
  let description = [{
    The only op that changes a tensor's layout. It fills a partial block with
    zeros, and drops them on the way back.

    ```mlir
    %blocked = nn.layout_transform %x
        : (tensor<1x24x8x8xf32> as <NCHW>)
        -> tensor<1x2x8x8x16xf32> as <NCHW16c, pad C = 8>
    ```
  }];
  let hasFolder = 1;
  let layoutRule = "std::nullopt";
}

include "relayout/dialects/nn/NNWindowOps.td"
include "relayout/dialects/nn/NNElementwiseOps.td"
include "relayout/dialects/nn/NNReductionOps.td"
include "relayout/dialects/nn/NNMovementOps.td"
include "relayout/dialects/nn/NNSizedOps.td"
include "relayout/dialects/nn/NNSequentialOps.td"

#endif // RELAYOUT_DIALECTS_NN_NNOPS_TD
