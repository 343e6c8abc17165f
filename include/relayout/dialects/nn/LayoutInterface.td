//===- LayoutInterface.td - Ops that work in layouts -------*- tablegen -*-===//

#ifndef RELAYOUT_DIALECTS_NN_LAYOUTINTERFACE_TD
#define RELAYOUT_DIALECTS_NN_LAYOUTINTERFACE_TD

include "mlir/IR/OpBase.td"

def NN_LayoutOpInterface : OpInterface<"LayoutOpInterface"> {
  let cppNamespace = "::relayout::nn";
  let description = [{
    An op that knows which layouts it can work in, and can be rewritten for one.
    This is all that the layout pass knows about ops. A *position* counts the
    operands, then the results. One that is not a ranked tensor has the layout of
    a scalar, `Layout()`.
  }];
  let methods = [
    InterfaceMethod<"The layout at each position.",
      "::relayout::Layouts", "getLayouts">,
    InterfaceMethod<[{
        Records supported `layouts` and updates the result types. The caller
        supplies operands to match.
      }],
      "void", "setLayouts", (ins "const ::relayout::Layouts &":$layouts)>,
    InterfaceMethod<[{
        The layouts at all positions if the one at `position` is `layout`, or
        nothing if that is illegal or does not determine the others.
      }],
      "std::optional<::relayout::Layouts>", "inferLayouts",
      (ins "unsigned":$position, "const ::relayout::Layout &":$layout)>,
    InterfaceMethod<"Whether the op can work in `layouts`.",
      "bool", "supportsLayouts", (ins "const ::relayout::Layouts &":$layouts),
      "", [{
        // With an external model, the op's own class has no such method.
        auto self = ::llvm::cast<LayoutOpInterface>($_op.getOperation());
        for (unsigned position = 0; position < layouts.size(); ++position)
          if (self.inferLayouts(position, layouts[position]) == layouts)
            return true;
        return false;
      }]>,
    InterfaceMethod<"Describes the op to a target, which prices it.",
      "::relayout::Workload", "getWorkload", (ins), "", [{
        return ::relayout::nn::makeWorkload($_op);
      }]>,
  ];
}

#endif // RELAYOUT_DIALECTS_NN_LAYOUTINTERFACE_TD
