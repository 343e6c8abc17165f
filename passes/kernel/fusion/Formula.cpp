//===- Formula.cpp - Tensors that are computed, never stored --------------===//

#include "passes/kernel/fusion/Formula.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

/// The inverse of the position of `output`, if each axis has one loop at most.
static std::optional<std::vector<OpenLinear>> invert(const Output &output,
                                                     const Sizes &extents) {
  std::vector<OpenLinear> loops(extents.size());
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    if (extent == 1)
      continue;
    auto index = llvm::find_if(output.position, [&](const OpenLinear &own) {
      return own[loop] == 1 &&
             llvm::all_of(llvm::seq(extents.size()), [&](size_t other) {
               return other == loop || own[other] == 0 || extents[other] == 1;
             });
    });
    if (index == output.position.end())
      return std::nullopt;
    loops[loop] =
        OpenLinear::variable(index - output.position.begin()) + -index->offset;
  }
  return loops;
}

/// Whether `load` reads far fewer elements than a stage of `extents` computes.
static bool isBroadcast(LoadOp load, const Sizes &extents) {
  constexpr int64_t kLeastRepeats = 16;
  OpenLinear address = getLinears(load.getIndices()).front();
  Size repeats = 1;
  for (auto [loop, extent] : llvm::enumerate(extents))
    repeats *= address[loop] == 0 ? extent : 1;
  return !load.getOffset() && !isAtMost(repeats, kLeastRepeats - 1);
}

std::optional<Formula> Formula::of(const TensorState &tensor) {
  constexpr int64_t kMostOps = 24, kMostElementsOfSmall = 1 << 14;
  if (tensor.pending.size() != 1)
    return std::nullopt;
  const PendingStage &stage = tensor.pending.front();
  StageOp op = stage.getOp();
  const Sizes &extents = op.getExtents();
  // A list is read faster than it is computed, and a number costs nothing.
  size_t axes = extents.size() - llvm::count(extents, 1);
  if (stage.isPlaced() || stage.outputs.size() != 1 || axes == 1 ||
      (axes > 1 && isAtMost(product(extents), kMostElementsOfSmall)))
    return std::nullopt;
  int64_t count = 0;
  for (Operation &step : op.getBody()->without_terminator()) {
    auto load = dyn_cast<LoadOp>(step);
    bool isCheap =
        isa<IndexOp>(step) || (isa<arith::ArithDialect>(step.getDialect()) &&
                               !isa<arith::DivFOp, arith::DivSIOp>(step));
    count += !isa<arith::ConstantOp>(step);
    if (count > kMostOps || !(load ? isBroadcast(load, extents) : isCheap))
      return std::nullopt;
  }
  std::optional<std::vector<OpenLinear>> loops =
      invert(stage.outputs.front(), extents);
  return loops ? std::optional(Formula(stage, *std::move(loops)))
               : std::nullopt;
}

Value Formula::evaluate(ImplicitLocOpBuilder &b,
                        const std::vector<OpenLinear> &indices,
                        const std::vector<OpenBound> &guards) const {
  std::vector<OpenLinear> point = loops;
  for (OpenLinear &loop : point)
    loop = loop.compose(indices);
  auto move = [&](ArrayAttr attr, std::vector<OpenBound> others) {
    for (const OpenBound &bound : getBounds(attr))
      others.push_back({bound.index.compose(point), bound.limit});
    return toAttr(b.getContext(), others);
  };
  IRMapping mapping;
  for (Operation &step : stage.getOp().getBody()->without_terminator()) {
    Operation *own = b.clone(step, mapping);
    if (auto index = dyn_cast<IndexOp>(own)) {
      index.setIndexAttr(
          b.getAttr<LinearAttr>(index.getIndex().getValue().compose(point)));
    } else if (auto load = dyn_cast<LoadOp>(own)) {
      load.setIndicesAttr(toAttr(
          b.getContext(), getLinears(load.getIndices())[0].compose(point)));
      load.setBoundsAttr(move(load.getBoundsAttr(), {}));
      load.setGuardsAttr(move(load.getGuardsAttr(), guards));
    }
  }
  return mapping.lookup(stage.outputs.front().value);
}

PendingStage Formula::copy() const {
  PendingStage own(stage.getOp().getExtents(), stage.getOp().getLoc());
  ImplicitLocOpBuilder b = own.getBuilder();
  IRMapping mapping;
  for (Operation &step : stage.getOp().getBody()->without_terminator())
    b.clone(step, mapping);
  Output &output = own.outputs.emplace_back(stage.outputs.front());
  output.value = mapping.lookup(output.value);
  return own;
}
