//===- FunctionSizes.cpp - The open sizes within a function ---------------===//

#include "passes/kernel/FunctionSizes.h"

#include "dialects/nn/AffineSizes.h"
#include "dialects/nn/SizeValues.h"
#include "dialects/nn/TypicalShapes.h"
#include "passes/support/Sequential.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

std::optional<Size> FunctionSizes::find(OpFoldResult index) const {
  if (auto value = dyn_cast<Value>(index); value && !value.getType().isIndex())
    return std::nullopt;
  std::optional<Sizes> list = analysis.lookUp(index);
  return list ? std::optional(list->front()) : std::nullopt;
}

std::optional<Sizes> FunctionSizes::find(ArrayRef<OpFoldResult> list) const {
  Sizes sizes;
  for (OpFoldResult index : list) {
    std::optional<Size> size = find(index);
    if (!size)
      return std::nullopt;
    sizes.push_back(*size);
  }
  return sizes;
}

/// Adds the rules of the ops that only the kernel passes meet.
std::optional<Sizes> FunctionSizes::infer(OpResult result) {
  using Result = std::optional<Sizes>;
  return TypeSwitch<Operation *, Result>(result.getOwner())
      .Case([&](ReorderOp op) -> Result {
        Sizes from = getShape(op.getSource()), to;
        Result repeats = find(getAsOpFoldResult(op.getRepeats()));
        if (!repeats)
          return std::nullopt;
        auto next = repeats->begin();
        for (auto [axis, extent] :
             llvm::zip(op.getAxes(), op.getType().getShape()))
          to.push_back(axis != -1           ? from[axis]
                       : extent == kDynamic ? *next++
                                            : extent);
        return to;
      })
      .Case([&](StageOp op) { return op.getExtents(); })
      .Case([&](scf::ForOp op) {
        return getShape(op.getInitArgs()[result.getResultNumber()]);
      })
      .Default([&](Operation *op) {
        return analysis.find(isSequentialRegion(op) ? findDestination(op)
                                                    : result);
      });
}

bool FunctionSizes::takesSymbols(StageOp stage) const {
  Sizes expected = getSymbols(stage.getSizes().size());
  for (auto [size, own] : llvm::zip(expected, symbols))
    size = own;
  return find(getAsOpFoldResult(stage.getSizes())) == expected;
}

LogicalResult FunctionSizes::visit(Block &block) {
  for (Operation &op : block) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      record(loop.getInductionVar(), {Size::symbol(typical.size())});
      for (auto [carried, init] :
           llvm::zip(loop.getRegionIterArgs(), loop.getInitArgs()))
        if (isa<TensorType>(init.getType()))
          record(carried, getShape(init));
      if (failed(visit(*loop.getBody())))
        return failure();
    }
    if (auto stage = dyn_cast<StageOp>(op); stage && !takesSymbols(stage))
      return stage.emitOpError("must take its function's sizes, in order");
    for (OpResult result : op.getResults()) {
      if (result.getType().isIndex())
        analysis.find(result);
      auto type = dyn_cast<ShapedType>(result.getType());
      if (!type || type.hasStaticShape() || isa<ViewOp>(op))
        continue;
      std::optional<Sizes> shape = infer(result);
      if (!shape)
        return op.emitOpError("has an open size that no rule derives from the "
                              "function's arguments");
      for (auto [size, extent] : llvm::zip(*shape, type.getShape()))
        size = extent == kDynamic ? size : extent;
      record(result, *std::move(shape));
    }
  }
  return success();
}

int64_t kernel::getSymbolShift(const nn::OpenAxis &axis) {
  return nn::getLeastExtent(axis) == 0 ? 1 : 0;
}

FailureOr<FunctionSizes> FunctionSizes::of(func::FuncOp function) {
  FunctionSizes sizes;
  nn::SizeAnalysis named(function);
  std::map<Size, Size, Size::Order> firstOfName;
  auto addSymbol = [&](int64_t typical) -> Size & {
    sizes.typical.push_back(typical);
    return sizes.symbols.emplace_back(Size::symbol(sizes.symbols.size()));
  };
  for (BlockArgument argument : function.getArguments()) {
    if (argument.getType().isIndex())
      sizes.record(argument, {addSymbol(nn::getTypicalShape(argument)[0])});
    auto type = dyn_cast<TensorType>(argument.getType());
    if (!type)
      continue;
    Sizes shape;
    for (auto [axis, extent, typical] :
         llvm::enumerate(type.getShape(), nn::getTypicalShape(argument))) {
      if (extent != kDynamic) {
        shape.emplace_back(extent);
        continue;
      }
      int64_t shift = getSymbolShift({argument, static_cast<unsigned>(axis)});
      // Axes of one name take the first's symbol, so equal layers stay equal.
      Size &symbol = addSymbol(typical + shift);
      shape.push_back(
          firstOfName.try_emplace((*named.find(argument))[axis], symbol - shift)
              .first->second);
      symbol = shape.back() + shift;
    }
    sizes.record(argument, std::move(shape));
  }
  if (failed(sizes.visit(function.front())))
    return failure();
  return sizes;
}

Symbols Symbols::at(Operation *op) const {
  Symbols inScope = *this;
  if (auto loop = op->getParentOfType<scf::ForOp>()) {
    inScope.values.push_back(loop.getInductionVar());
    inScope.typical.push_back(1);
  }
  return inScope;
}

OpFoldResult Symbols::fold(ImplicitLocOpBuilder &b, const Size &size) const {
  if (size.isConstant())
    return b.getIndexAttr(size.getConstantPart());
  SmallVector<OpFoldResult> operands(values.begin(),
                                     values.begin() + size.countSymbols());
  AffineMap map = buildCalls(b, size, operands);
  return affine::AffineApplyOp::create(
             b, map, getValueOrCreateConstantIndexOp(b, b.getLoc(), operands))
      .getResult();
}

Value Symbols::build(ImplicitLocOpBuilder &b, const Size &size) const {
  return getValueOrCreateConstantIndexOp(b, b.getLoc(), fold(b, size));
}

SmallVector<Value> Symbols::buildOpen(ImplicitLocOpBuilder &b,
                                      ArrayRef<Size> sizes) const {
  SmallVector<Value> open;
  for (const Size &size : sizes)
    if (!size.isConstant())
      open.push_back(build(b, size));
  return open;
}
