//===- TypicalShapes.cpp - The sizes that plans are made for --------------===//

#include "dialects/nn/TypicalShapes.h"

#include "dialects/nn/Attributes.h"
#include "dialects/nn/OpSupport.h"
#include "dialects/nn/SizeAnalysis.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

static Shape getShapeOrList(Value value) {
  return value.getType().isIndex() ? Shape{kDynamic} : getShape(value);
}

/// A batch of 1, and a sequence, an image or a volume of a common size.
static Shape guessShape(Value value) {
  constexpr std::array<int64_t, 4> kByOpenAxes{1, 512, 256, 32};
  Shape shape = getShapeOrList(value);
  if (!shape.empty() && shape[0] == kDynamic)
    shape[0] = 1;
  size_t open = llvm::count(shape, kDynamic);
  llvm::replace(shape, kDynamic,
                kByOpenAxes[std::min(open, kByOpenAxes.size() - 1)]);
  return shape;
}

/// The shape that an attribute gives, if that suits the type.
static std::optional<Shape> readShape(Value value) {
  Shape shape = getShapeOrList(value);
  if (isStatic(shape))
    return shape;
  DenseI64ArrayAttr noted;
  if (Operation *op = value.getDefiningOp())
    noted = op->getAttrOfType<DenseI64ArrayAttr>(kTypicalAttr);
  else if (auto function = dyn_cast<FunctionOpInterface>(
               value.getParentBlock()->getParentOp());
           function && value.getParentBlock()->isEntryBlock())
    noted = function.getArgAttrOfType<DenseI64ArrayAttr>(
        cast<BlockArgument>(value).getArgNumber(), kTypicalAttr);
  if (!noted || noted.size() != std::ssize(shape))
    return std::nullopt;
  for (auto [extent, typical] : llvm::zip(shape, noted.asArrayRef()))
    if (extent == kDynamic)
      extent = std::clamp<int64_t>(typical, 1, kMaxElements);
  return shape;
}

/// Halves the dynamic extents until costs can be computed for the shape.
static Shape limit(Shape typical, Value value) {
  Shape shape = getShapeOrList(value);
  for (int round = 0; round < 32 && !isWithinLimit(typical); ++round)
    for (auto [extent, own] : llvm::zip(typical, shape))
      extent = own == kDynamic ? divCeil(extent, 2) : extent;
  return typical;
}

Shape nn::getTypicalShape(Value value) {
  DenseMap<Value, Shape> known;
  auto find = [&](Value next) -> std::optional<Shape> {
    if (auto found = known.find(next); found != known.end())
      return found->second;
    Operation *op = next.getDefiningOp();
    std::optional<Shape> noted = readShape(next);
    if (!noted && op && isNNOp(op))
      return std::nullopt;
    return limit(noted ? *noted : guessShape(next), next);
  };
  visitProducers(
      value, [&](Value next) { return find(next).has_value(); },
      [&](Operation *op) {
        SmallVector<Requirement> unused;
        std::optional<Sizes> sizes = inferSizes(
            op,
            llvm::map_to_vector(op->getOperands(),
                                [&](Value x) { return toSizes(*find(x)); }),
            unused);
        Shape shape = sizes ? toShape(*sizes) : getShape(op->getResult(0));
        for (int64_t &extent : shape)
          extent = std::clamp<int64_t>(extent, 1, kMaxElements);
        known[op->getResult(0)] = limit(shape, op->getResult(0));
      });
  return *find(value);
}

TypicalShapesScope::TypicalShapesScope(Operation *root) : root(root) {
  root->walk([](Operation *op) {
    if (isNNOp(op) && !isStatic(getShape(op->getResult(0))))
      op->setDiscardableAttr(
          kTypicalAttr,
          DenseI64ArrayAttr::get(op->getContext(),
                                 getTypicalShape(op->getResult(0))));
  });
}

TypicalShapesScope::~TypicalShapesScope() {
  root->walk([](Operation *op) { op->removeDiscardableAttr(kTypicalAttr); });
}
