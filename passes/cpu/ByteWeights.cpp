//===- ByteWeights.cpp - What is known of weights that are bytes ----------===//

#include "passes/cpu/ByteWeights.h"

#include "dialects/nn/Constants.h"
#include "dialects/nn/LargestPair.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace relayout;

std::optional<Tensor> kernel::inspectWeights(StageAnalysis &stage,
                                             SymbolTable &symbols) {
  auto flat = stage.multipliesBytes()
                  ? findLoad(stage.factors[1])
                        .getSource()
                        .getDefiningOp<memref::ReinterpretCastOp>()
                  : nullptr;
  auto name =
      flat ? flat.getSource().getDefiningOp<memref::GetGlobalOp>() : nullptr;
  auto global =
      name ? symbols.lookup<memref::GlobalOp>(name.getName()) : nullptr;
  if (!global || !global.getConstantInitValue())
    return std::nullopt;
  absl::StatusOr<Tensor> weights = nn::toTensor(global.getConstantInitValue());
  if (!weights.ok())
    return std::nullopt;
  stage.open.contraction->largestPair = nn::findLargestPair(*weights, 1);
  stage.nest.contraction = stage.open.contraction;
  return *std::move(weights);
}
