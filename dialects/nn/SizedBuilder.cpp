//===- SizedBuilder.cpp - Building nn ops for open sizes ------------------===//

#include "dialects/nn/SizedBuilder.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

Sizes SizedBuilder::getSizes(Value value) {
  if (std::optional<Sizes> sizes = analysis.find(value))
    return *sizes;
  fail("an open size grows too large to follow; pass --input-shape");
  Shape shape = getShape(value);
  llvm::replace(shape, kDynamic, int64_t{1});
  return toSizes(shape);
}

Value SizedBuilder::reshape(Value input, const Sizes &sizes) {
  if (failed())
    return input;
  Sizes rest = getSizes(input);
  if (rest == sizes)
    return input;
  if (llvm::is_contained(rest, 0) || llvm::is_contained(sizes, 0))
    return createSized<DynamicReshapeOp>(input, sizes);
  // The static op copies the extents that stay in place, and infers one more.
  Shape from = getShape(input), spec = toShape(sizes);
  Size given = 1, inferred = 0;
  for (auto [axis, extent, size] : llvm::enumerate(spec, sizes)) {
    if (extent != kDynamic) {
      given *= size;
    } else if (axis < rest.size() && rest[axis] == size) {
      extent = 0;
      rest[axis] = from[axis] = 1;
    } else {
      extent = -1;
      inferred = size;
    }
  }
  if (llvm::count(spec, -1) != !isStatic(from) ||
      (inferred != 0 && inferred != divFloor(product(rest), given)))
    return createSized<DynamicReshapeOp>(input, sizes);
  if (inferred == 0 && llvm::count(spec, 0) == 1)
    llvm::replace(spec, int64_t{0}, int64_t{-1});
  return create<ReshapeOp>(input, spec);
}

Value SizedBuilder::alignRank(Value input, size_t rank) {
  Sizes sizes = getSizes(input);
  if (sizes.size() < rank)
    sizes.insert(sizes.begin(), rank - sizes.size(), 1);
  return reshape(input, sizes);
}

Value SizedBuilder::unsqueeze(Value input, int64_t axis) {
  if (failed())
    return input;
  Sizes sizes = getSizes(input);
  sizes.insert(sizes.begin() + axis, 1);
  return reshape(input, sizes);
}

Value SizedBuilder::squeeze(Value input, int64_t axis) {
  if (failed())
    return input;
  Sizes sizes = getSizes(input);
  sizes.erase(sizes.begin() + axis);
  return reshape(input, sizes);
}

Value SizedBuilder::along(Value list, int64_t axis, int64_t rank) {
  Sizes sizes(rank, 1);
  sizes[axis] = product(getSizes(list));
  return reshape(list, sizes);
}

Value SizedBuilder::broadcast(Value input, const Sizes &sizes) {
  Sizes wanted = sizes, from = getSizes(input);
  bool changes = wanted.size() > from.size();
  for (auto [size, own] :
       llvm::zip(llvm::reverse(wanted), llvm::reverse(from))) {
    changes |= size != own && size != 1;
    if (size == own && !size.isConstant())
      size = 1;
  }
  if (!changes)
    return input;
  if (isStatic(toShape(wanted)))
    return create<BroadcastOp>(input, toShape(wanted));
  return createSized<DynamicBroadcastOp>(input, wanted);
}

/// Whether `size` may be 1 while `other` is not.
bool SizedBuilder::mayRepeat(const Size &size, const Size &other) const {
  if (size == other || size.isConstant())
    return size == 1 && other != 1;
  if (size.getKnownDivisor() > 1 || isAtMost(2, size))
    return false;
  if (!isAtMost(other, size) && !isAtMost(getMinimum(other, 2), size))
    return true;
  // It could only meet a 0. Where that takes another symbol, it is a slice of a
  // table from past its end. Binding then refuses, and all sizes stay simple.
  for (unsigned symbol : llvm::seq(other.countSymbols()))
    if (other.dependsOn(symbol) && !size.dependsOn(symbol))
      return false;
  return !isAtMost(getMinimum(size, 1), other);
}

Size SizedBuilder::meet(const Size &a, const Size &b) const {
  bool repeatsA = mayRepeat(a, b), repeatsB = mayRepeat(b, a);
  if (repeatsA && repeatsB)
    return applyFunction(SizeFunction::Broadcast, a, b);
  if (repeatsA || repeatsB)
    return repeatsA ? b : a;
  return getSimpler(a, b);
}

Value SizedBuilder::alignTo(Value input, ArrayRef<Size> sizes) {
  Sizes own = getSizes(input);
  int64_t axis = std::ssize(own);
  for (auto [from, to] : llvm::zip(llvm::reverse(own), llvm::reverse(sizes))) {
    --axis;
    if (from.isConstant() || from == to)
      continue;
    if (mayRepeat(from, to))
      input = createSized<StretchOp>(input, {to}, axis);
    // All of the axis, which later ops then know by its simpler size.
    else if (!from.isAffine() && isAtMost(from, to))
      input = slice(input, axis, 0, to);
  }
  return input;
}

void SizedBuilder::align(MutableArrayRef<Value> values, size_t kept) {
  Sizes common;
  for (Value value : values) {
    Sizes own = getSizes(value);
    own.resize(own.size() - std::min(kept, own.size()));
    if (own.size() > common.size())
      common.insert(common.begin(), own.size() - common.size(), 1);
    for (auto [met, size] :
         llvm::zip(llvm::reverse(common), llvm::reverse(own)))
      met = meet(met, size);
  }
  for (Value &value : values) {
    Sizes sizes = common, own = getSizes(value);
    llvm::append_range(sizes, ArrayRef(own).take_back(kept));
    value = alignTo(value, sizes);
  }
}

Value SizedBuilder::empty(Type type, const Sizes &sizes) {
  Shape shape = toShape(sizes);
  llvm::replace(shape, kDynamic, int64_t{0});
  return reshape(constant(Tensor(*getElementType(type), shape)), sizes);
}

Value SizedBuilder::slice(Value input, int64_t axis, const Size &start,
                          const Size &extent, int64_t step) {
  if (failed() || (!extent.isConstant() && start == 0 && step == 1 &&
                   extent == getSizes(input)[axis]))
    return input;
  return GraphBuilder::slice(input, axis, start, extent, step);
}

Value SizedBuilder::pad(Value input, int64_t axis, const Size &before,
                        const Size &after, double value) {
  if (failed() || (before == 0 && after == 0))
    return input;
  Sizes sizes = getSizes(input);
  if (!before.isConstant() || !after.isConstant())
    return createSized<DynamicPadOp>(
        input, {before, before + sizes[axis] + after}, axis, value);
  Shape pads(2 * sizes.size());
  pads[axis] = before.getConstantPart();
  pads[sizes.size() + axis] = after.getConstantPart();
  return create<PadOp>(input, pads, value);
}

Value SizedBuilder::iota(const Size &start, const Size &extent) {
  if (!start.isConstant() || !extent.isConstant())
    return createSized<IotaOp>(nullptr, {start, extent});
  // The list is stored, and a tensor's largest would take 16 GiB.
  constexpr int64_t kMaxLength = int64_t{1} << 24;
  bool isValid =
      extent.getConstantPart() >= 0 && extent.getConstantPart() <= kMaxLength;
  if (!isValid)
    fail("a list of " + extent.str() + " indices is past the limit of " +
         Twine(kMaxLength));
  Tensor list(ElementType::I64, {isValid ? extent.getConstantPart() : 1});
  for (int64_t i = 0; i < list.size(); ++i)
    list.setInteger(i, start.getConstantPart() + i);
  return constant(std::move(list));
}
