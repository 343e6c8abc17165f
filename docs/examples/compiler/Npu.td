//===- Npu.td - The dialect of an imaginary accelerator ----*- tablegen -*-===//

include "mlir/Interfaces/SideEffectInterfaces.td"
include "relayout/dialects/nn/LayoutInterface.td"

def Npu_Dialect : Dialect {
  let name = "npu";
  let cppNamespace = "::npu";
  let dependentDialects = ["::relayout::nn::NNDialect"];
}

class Npu_Op<string mnemonic, list<string> overrides = []>
    : Op<Npu_Dialect, mnemonic,
         [Pure, DeclareOpInterfaceMethods<NN_LayoutOpInterface, overrides>]> {
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let extraClassDefinition = [{
    ::relayout::Layouts $cppClass::getLayouts() { return readLayouts(*this); }
    void $cppClass::setLayouts(const ::relayout::Layouts &layouts) {
      writeLayouts(*this, layouts);
    }
  }];
}

def Npu_GateOp : Npu_Op<"gate", ["getWorkload"]> {
  let summary = "Multiplies by a mask, which broadcasts";
  let arguments = (ins AnyRankedTensor:$input, AnyRankedTensor:$mask);
}

def Npu_ConvertOp : Npu_Op<"convert"> {
  let summary = "Scales each element, and rounds it to the result's type";
  let arguments = (ins AnyRankedTensor:$input, F32:$scale);
}
