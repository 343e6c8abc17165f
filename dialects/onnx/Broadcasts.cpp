//===- Broadcasts.cpp - Dropping the broadcasts that cannot occur ---------===//

#include "dialects/onnx/Broadcasts.h"

#include "dialects/nn/GraphBuilder.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

void importer::resolveBroadcasts(func::FuncOp function,
                                 SizeAnalysis &analysis) {
  // From the end, as the analysis knows each operand by its old sizes.
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(function.front()))) {
    if (!op.hasTrait<Sized>())
      continue;
    auto operands = llvm::map_to_vector(
        op.getOperands(), [&](Value x) { return *analysis.lookUp(x); });
    Sizes old = computeSizes(&op, operands), sizes;
    for (const Size &size : old)
      sizes.push_back(analysis.resolveBroadcasts(size));
    Value input = isa<IotaOp>(op) ? Value() : op.getOperand(0);
    if (auto stretch = dyn_cast<StretchOp>(op);
        stretch && input.getType() == stretch.getType() &&
        analysis.resolveBroadcasts(operands[0][stretch.getAxis()]) ==
            sizes[0]) {
      stretch.replaceAllUsesWith(input);
      stretch.erase();
    } else if (sizes != old && toShape(sizes) == toShape(old)) {
      OpBuilder builder(&op);
      auto [sources, attr] =
          GraphBuilder(builder, op.getLoc()).referToArguments(input, sizes);
      op.setOperands(sources);
      op.setInherentAttr(builder.getStringAttr("sizes"), attr);
    }
  }
}
