//===- Draft.cpp - A replacement that is built aside ----------------------===//

#include "passes/raise/Draft.h"

#include "passes/support/Decisions.h"
#include "passes/support/Evaluator.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

#include <thread>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

TypedAttr relayout::getSplat(Value value) {
  if (isa_and_present<linalg::FillOp, tensor::SplatOp, tensor::CastOp>(
          value.getDefiningOp())) {
    TypedAttr fill = getSplat(value.getDefiningOp()->getOperand(0));
    return fill && fill.getType() == getElementTypeOrSelf(value) ? fill
                                                                 : nullptr;
  }
  TypedAttr attr;
  if (!matchPattern(value, m_Constant(&attr)))
    return nullptr;
  if (auto splat = dyn_cast<SplatElementsAttr>(attr))
    attr = dyn_cast<TypedAttr>(splat.getSplatValue<Attribute>());
  return isa_and_present<FloatAttr, IntegerAttr>(attr) ? attr : nullptr;
}

std::optional<double> relayout::getSplatNumber(Value value) {
  TypedAttr attr = getSplat(value);
  if (auto real = dyn_cast_if_present<FloatAttr>(attr))
    return real.getValueAsDouble();
  auto integer = dyn_cast_if_present<IntegerAttr>(attr);
  if (!integer ||
      !integer.getValue().isSignedIntN(std::numeric_limits<double>::digits))
    return std::nullopt;
  bool isSigned = integer.getValue().getBitWidth() > 8 ||
                  integer.getType().isSignedInteger();
  return integer.getValue().roundToDouble(isSigned);
}

Draft::Draft(Operation *op, SizeAnalysis &sizes)
    : sizes(sizes), builder(op->getContext()), graph(builder, op->getLoc()),
      op(op),
      // Handlers belong to the context, which other threads share.
      handler(op->getContext(),
              [this, owner = std::this_thread::get_id()](Diagnostic &error) {
                if (std::this_thread::get_id() != owner)
                  return failure();
                decline("its nn form is invalid: " + error.str());
                return success();
              }) {
  builder.setInsertionPointToEnd(&block);
}

Draft::~Draft() {
  for (Operation &step : block)
    sizes.forget(&step);
}

Value Draft::decline(const Twine &why) {
  if (reason.empty())
    reason = why.str();
  return nullptr;
}

void Draft::commit(RewriterBase &rewriter, ArrayRef<Value> results) {
  assert(!isDeclined() && "a declined draft is incomplete");
  if (!heir && !block.empty())
    heir = block.back().getResult(0);
  if (heir && heir.getParentBlock() == &block)
    inheritAttributes(op, heir.getDefiningOp());

  SmallVector<Value> replacements;
  for (auto [old, built] : llvm::zip_equal(op->getResults(), results)) {
    // Bytes are raised without their sign, which a select may hand on.
    Value value = built ? graph.castTo(built, old.getType()) : built;
    replacements.push_back(!value || value.getType() == old.getType()
                               ? value
                               : tensor::CastOp::create(builder, op->getLoc(),
                                                        old.getType(), value));
    // Later ops compare their sizes with those that the front end computed.
    if (Sizes own = *sizes.find(old);
        value && !sizes.lookUp(replacements.back()))
      sizes.record(replacements.back(), std::move(own));
  }
  for (Operation &step : llvm::make_early_inc_range(llvm::reverse(block)))
    if (step.use_empty() &&
        !llvm::is_contained(replacements, step.getResult(0))) {
      sizes.forget(&step);
      step.erase();
    }

  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(op);
  for (Operation &step : llvm::make_early_inc_range(block)) {
    step.remove();
    rewriter.insert(&step);
  }
  for (auto [old, value] : llvm::zip_equal(op->getResults(), replacements))
    if (value)
      rewriter.replaceAllUsesWith(old, value);
  op->walk([&](Operation *step) { sizes.forget(step); });
  rewriter.eraseOp(op);
}

Value Draft::resizeSplat(Value input, const Shape &shape) {
  auto splat = dyn_cast_if_present<SplatElementsAttr>(getConstantAttr(input));
  if (!splat || !isStatic(shape))
    return nullptr;
  return arith::ConstantOp::create(
      builder, op->getLoc(), splat.resizeSplat(splat.getType().clone(shape)));
}

Value Draft::reshape(Value input, const Shape &shape,
                     function_ref<bool(size_t)> isKept) {
  Shape spec = shape;
  for (auto [axis, extent] : llvm::enumerate(spec))
    if (extent == kDynamic)
      extent = isKept(axis) ? 0 : -1;
  if (shape == getShape(input) && !llvm::is_contained(spec, -1))
    return input;
  if (Value splat = resizeSplat(input, shape))
    return splat;
  return graph.create<ReshapeOp>(input, spec);
}

Value Draft::take(Value input, int64_t axis, const Shape &indices) {
  if (isDeclined())
    return input;
  int64_t count = std::ssize(indices), extent = getShape(input)[axis];
  auto follows = [&](auto formula) {
    return llvm::all_of(llvm::seq(count),
                        [&](int64_t i) { return indices[i] == formula(i); });
  };
  // A body may name elements that are out of range, as long as it drops them.
  bool isInRange = llvm::all_of(indices, [&](int64_t index) {
    return index >= 0 && (extent == kDynamic || index < extent);
  });
  if (!isInRange)
    return graph.create<GatherOp>(input, graph.indices(indices), axis);

  int64_t step = count > 1 ? indices[1] - indices[0] : 1;
  if (step > 0 && follows([&](int64_t i) { return indices[0] + i * step; }))
    return graph.slice(input, axis, indices[0], count, step);
  if (extent != kDynamic && count % extent == 0 &&
      isa<FloatType>(getElementTypeOrSelf(input)) &&
      follows([&](int64_t i) { return i / (count / extent); }))
    return graph.create<ResizeOp>(
        input, builder.getI64IntegerAttr(axis),
        builder.getI64IntegerAttr(count),
        FilterAttr::get(builder.getContext(), Filter::Floor),
        builder.getF64FloatAttr(0),
        builder.getF64FloatAttr(static_cast<double>(extent) /
                                static_cast<double>(count)),
        nullptr, nullptr, nullptr);
  return graph.create<GatherOp>(input, graph.indices(indices), axis);
}

Value Draft::foldTable(Value value) {
  auto type = cast<ShapedType>(value.getType());
  bool isWeights = type.getRank() > 0 && isa<FloatType>(type.getElementType());
  return isDeclined() || isWeights ? value : foldIfConstant(graph, value);
}
