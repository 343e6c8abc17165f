//===- Npu.td - The dialect of an imaginary accelerator ----*- tablegen -*-===//

include "mlir/Interfaces/SideEffectInterfaces.td"
include "relayout/dialects/nn/LayoutInterface.td"
include "relayout/dialects/nn/NNBase.td"

def Npu_Dialect : Dialect {
  let name = "npu";
  let cppNamespace = "::npu";
  let dependentDialects = ["::relayout::nn::NNDialect"];
}

def Npu_QuantizeOp : Op<Npu_Dialect, "quantize", [
    Pure, AllTypesMatch<["input", "result"]>,
    DeclareOpInterfaceMethods<NN_LayoutOpInterface>]> {
  let summary = "Rounds each element to a multiple of `step`";
  let arguments = (ins RankedTensorOf<[F32]>:$input, F32Attr:$step,
                       OptionalAttr<NN_LayoutAttr>:$layout);
  let results = (outs RankedTensorOf<[F32]>:$result);
  let assemblyFormat = [{
    $input `step` $step attr-dict `:` type($result) (`as` $layout^)?
  }];
}
