//===- SizeRules.cpp - Applying an op's rule of size ----------------------===//

#include "dialects/nn/SizeRules.h"

#include "dialects/nn/OpSupport.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

bool SizeQuery::requireAtLeast(const Size &size, const Size &least,
                               StringRef cause) {
  if (kept)
    kept->push_back({size, least, /*isEquality=*/false, cause});
  return kept || !size.isConstant() || !least.isConstant() ||
         isAtMost(least, size);
}

bool SizeQuery::unify(Size &size, const Size &other, StringRef cause) {
  if (kept)
    kept->push_back({size, other, /*isEquality=*/true, cause});
  if (size.isConstant() && other.isConstant())
    return kept || size == other;
  size = getSimpler(size, other);
  return true;
}

bool SizeQuery::requireRepeatable(const Size &size, const Size &other,
                                  StringRef cause) {
  if (size == 1)
    return true;
  if (kept)
    kept->push_back(
        {size, other, /*isEquality=*/true, cause, /*allowsOne=*/true});
  return kept || !size.isConstant() || !other.isConstant() || size == other;
}

absl::StatusOr<Sizes> SizeQuery::broadcast(ArrayRef<Shape> types,
                                           ArrayRef<Sizes> tensors) {
  Sizes result;
  // For each axis from the last, whether some tensor has had a say in it.
  SmallVector<bool> isSettled;
  for (auto [type, tensor] : llvm::zip_equal(types, tensors)) {
    Shape before = toShape(result);
    if (type.size() > result.size())
      result.insert(result.begin(), type.size() - result.size(), 1);
    isSettled.resize(result.size());
    for (auto [merged, settled, extent, size] :
         llvm::zip(llvm::reverse(result), isSettled, llvm::reverse(type),
                   llvm::reverse(tensor))) {
      if (extent == 1)
        continue;
      if (!std::exchange(settled, true))
        merged = size;
      else if (!unify(merged, size, "combines tensors element by element"))
        return invalid("logical shapes ", toString(before), " and ",
                       toString(type), " do not broadcast");
    }
  }
  return result;
}

std::vector<Sizes> nn::withSymbols(ArrayRef<Shape> shapes) {
  std::vector<Sizes> all;
  all.reserve(shapes.size());
  unsigned symbols = 0;
  for (const Shape &shape : shapes)
    for (Size &size : all.emplace_back(toSizes(shape)))
      if (size.getConstantPart() == kDynamic)
        size = Size::symbol(symbols++);
  return all;
}

absl::StatusOr<Shape> nn::inferShape(ArrayRef<Shape> shapes, SizeRule rule) {
  std::vector<Sizes> sizes = withSymbols(shapes);
  SizeQuery query(shapes, sizes);
  absl::StatusOr<Sizes> result = rule(query);
  if (!result.ok())
    return result.status();
  return toShape(*result);
}

Sizes nn::toLogical(const Sizes &physical, const Layout &layout,
                    const Shape &logical) {
  Sizes sizes = toSizes(logical);
  for (auto [axis, size] : llvm::enumerate(sizes))
    if (size == kDynamic)
      size = physical[layout.outerDim(static_cast<int>(axis))];
  return sizes;
}

std::optional<Sizes>
nn::inferSizes(Operation *op, ArrayRef<Sizes> operands,
               SmallVectorImpl<Requirement> &requirements) {
  std::vector<Shape> shapes = getLogicalShapes(op);
  Layouts layouts = cast<LayoutOpInterface>(op).getLayouts();
  std::vector<Sizes> sizes;
  for (auto [operand, layout, shape] : llvm::zip(operands, layouts, shapes))
    sizes.push_back(toLogical(operand, layout, shape));
  SizeQuery query(ArrayRef(shapes).drop_back(), sizes, &requirements);
  absl::StatusOr<Sizes> logical = askRule(op, query);
  if (!logical.ok())
    return std::nullopt;

  Sizes physical = toSizes(getShape(op->getResult(0)));
  for (auto [axis, size, extent] : llvm::enumerate(*logical, shapes.back())) {
    if (extent != kDynamic)
      continue;
    query.requireAtLeast(size, 0, "cannot give a negative size");
    physical[layouts.back().outerDim(static_cast<int>(axis))] = size;
  }
  return physical;
}
