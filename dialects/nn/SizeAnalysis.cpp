//===- SizeAnalysis.cpp - What each dynamic extent stands for -------------===//

#include "dialects/nn/SizeAnalysis.h"

#include "dialects/nn/Attributes.h"
#include "dialects/nn/OpSupport.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <set>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

SmallVector<OpenAxis> nn::findOpenAxes(FunctionOpInterface function) {
  SmallVector<OpenAxis> axes;
  for (BlockArgument argument : function.getArguments())
    if (auto type = dyn_cast<RankedTensorType>(argument.getType()))
      for (unsigned axis = 0; axis < type.getRank(); ++axis)
        if (type.isDynamicDim(axis))
          axes.push_back({argument, axis});
  return axes;
}

static DenseI64ArrayAttr getLeastAttr(BlockArgument argument) {
  auto list = cast<FunctionOpInterface>(argument.getOwner()->getParentOp())
                  .getArgAttrOfType<DenseI64ArrayAttr>(argument.getArgNumber(),
                                                       kLeastAttr);
  return list && list.size() == std::ssize(getShape(argument)) ? list : nullptr;
}

std::optional<int64_t> nn::getLeastExtent(const OpenAxis &axis) {
  if (DenseI64ArrayAttr list = getLeastAttr(axis.argument))
    return std::clamp<int64_t>(list[axis.axis], 0, kMaxElements);
  return std::nullopt;
}

void nn::setLeastExtent(const OpenAxis &axis, int64_t least) {
  BlockArgument argument = axis.argument;
  Shape list = getShape(argument);
  llvm::replace(list, kDynamic, int64_t{0});
  if (DenseI64ArrayAttr old = getLeastAttr(argument))
    list = old.asArrayRef().vec();
  list[axis.axis] = least;
  cast<FunctionOpInterface>(argument.getOwner()->getParentOp())
      .setArgAttr(argument.getArgNumber(), kLeastAttr,
                  DenseI64ArrayAttr::get(argument.getContext(), list));
}

void nn::visitProducers(Value value, function_ref<bool(Value)> isDone,
                        function_ref<void(Operation *)> visit) {
  SmallVector<Value> pending{value};
  SmallPtrSet<Operation *, 8> entered;
  while (!pending.empty()) {
    Value next = pending.back();
    if (isDone(next)) {
      pending.pop_back();
      continue;
    }
    Operation *op = next.getDefiningOp();
    if (entered.insert(op).second)
      llvm::copy_if(op->getOperands(), std::back_inserter(pending),
                    std::not_fn(isDone));
    else
      visit(op);
  }
}

SizeAnalysis::SizeAnalysis(FunctionOpInterface function)
    : axes(findOpenAxes(function)) {
  for (const OpenAxis &axis : axes)
    least.push_back(getLeastExtent(axis).value_or(0));
  for (auto [argument, axis] : axes) {
    unsigned number = argument.getArgNumber();
    auto given = function.getArgAttrOfType<ArrayAttr>(number, kAxesAttr);
    auto name = given && axis < given.size() ? dyn_cast<StringAttr>(given[axis])
                                             : nullptr;
    auto own = function.getArgAttrOfType<StringAttr>(number, "nn.name");
    std::string place = absl::StrCat(
        own ? own.str() : absl::StrCat("input", number), "[", axis, "]");

    // Axes of one name are the first of them.
    Size symbol = Size::symbol(names.size());
    auto first =
        name && !name.empty() ? llvm::find(names, name.strref()) : names.end();
    if (first != names.end()) {
      Size same = Size::symbol(first - names.begin());
      add({std::exchange(symbol, same), same, /*isEquality=*/true,
           "gives two axes one name"},
          function.getLoc());
    }
    names.push_back(name && !name.empty() && first == names.end() ? name.str()
                                                                  : place);
    auto &sizes =
        known.try_emplace(argument, toSizes(getShape(argument))).first->second;
    (*sizes)[axis] = symbol;
  }
}

bool nn::holdsAt(const Requirement &requirement, ArrayRef<int64_t> symbols) {
  int64_t lhs = requirement.lhs.evaluate(symbols),
          rhs = requirement.rhs.evaluate(symbols);
  return requirement.isEquality
             ? lhs == rhs || (requirement.allowsOne && lhs == 1)
             : lhs >= rhs;
}

std::optional<unsigned> nn::findOnlySymbol(const Requirement &requirement) {
  std::set<unsigned> symbols;
  for (const Size &size : {requirement.lhs, requirement.rhs})
    size.visitFactors([&](const Size::Factor &factor) {
      if (!factor.call)
        symbols.insert(factor.symbol);
    });
  return symbols.size() == 1 ? std::optional(*symbols.begin()) : std::nullopt;
}

bool nn::isImpossible(const Requirement &requirement) {
  // What only an empty axis could meet is a fault of the model too.
  const auto &[lhs, rhs, isEquality, cause, allowsOne] = requirement;
  return !allowsOne &&
         (isAtMost(lhs + 1, rhs) || (isEquality && isAtMost(rhs + 1, lhs)));
}

void SizeAnalysis::add(const Requirement &requirement, Location loc) {
  Size slack = requirement.lhs - requirement.rhs;
  auto repeats = [&](const Condition &earlier) {
    Size own = earlier.lhs - earlier.rhs;
    if (earlier.allowsOne)
      return requirement.allowsOne && own == slack &&
             earlier.lhs == requirement.lhs;
    return earlier.isEquality == requirement.isEquality &&
           (own == slack || (earlier.isEquality && own == -slack));
  };
  if ((requirement.isEquality ? slack == 0 : slack.getLeast(least) >= 0) ||
      llvm::any_of(conditions, repeats))
    return;
  // `H >= 3` says more to a user than `H - 2 >= 1`.
  Condition &added = conditions.emplace_back(Condition{requirement, loc});
  if (added.rhs.isConstant() && !added.lhs.isConstant() && !added.allowsOne) {
    added.rhs -= added.lhs.getConstantPart();
    added.lhs = added.lhs.getOpenPart();
  }
  raiseLeast(added);
}

void SizeAnalysis::raiseLeast(const Requirement &requirement) {
  // Trying each value needs no proof that larger ones meet it too.
  constexpr int64_t kMaxTrials = 1 << 14;
  std::optional<unsigned> symbol = findOnlySymbol(requirement);
  if (!symbol || *symbol >= least.size())
    return;
  Shape trial = least;
  for (int64_t &value = trial[*symbol]; value < least[*symbol] + kMaxTrials;
       ++value) {
    if (holdsAt(requirement, trial)) {
      least = trial;
      return;
    }
  }
}

const SizeAnalysis::Condition *
SizeAnalysis::findCauseOfLeast(unsigned symbol) const {
  Shape trial = least;
  if (--trial[symbol] < 0)
    return nullptr;
  const Condition *cause =
      llvm::find_if(conditions, [&](const Condition &condition) {
        return findOnlySymbol(condition) == symbol &&
               !holdsAt(condition, trial);
      });
  return cause == conditions.end() ? nullptr : cause;
}

bool SizeAnalysis::isAtMost(const Size &a, const Size &b) const {
  if (a.isConstant() && b.isConstant())
    return relayout::isAtMost(a, b);
  Size gap = b - a;
  auto isNotNegative = [&](const Size &size) {
    return size.getLeast(least) >= 0;
  };
  if (isNotNegative(gap))
    return true;
  return llvm::any_of(conditions, [&](const Condition &condition) {
    Size slack = condition.lhs - condition.rhs;
    return !condition.allowsOne &&
           (isNotNegative(gap - slack) ||
            (condition.isEquality && isNotNegative(gap + slack)));
  });
}

Size SizeAnalysis::min(const Size &a, const Size &b) const {
  if (isAtMost(a, b))
    return a;
  return isAtMost(b, a) ? b : getMinimum(a, b);
}

/// A reshape requires equal products, whose common factors are taken not to be
/// 0.
bool SizeAnalysis::isRequiredEqual(const Size &a, const Size &b) const {
  return a == b || llvm::any_of(conditions, [&](const Condition &condition) {
           if (!condition.isEquality || condition.allowsOne)
             return false;
           std::optional<Size> rest =
               divideExactly(condition.lhs - condition.rhs, a - b);
           return rest &&
                  (condition.lhs == a * *rest || condition.rhs == -a * *rest ||
                   *rest == 1 || *rest == -1);
         });
}

Size SizeAnalysis::resolveBroadcasts(const Size &size) const {
  if (!size.calls(SizeFunction::Broadcast))
    return size;
  auto apply = [&](SizeFunction function, const Size &a, const Size &b) {
    Size whole = applyFunction(function, a, b);
    const Size::Factor *factor = whole.getFactor();
    if (!factor || !factor->is(SizeFunction::Broadcast))
      return whole;
    const Sizes &operands = factor->call->operands;
    Sizes kept = operands;
    for (const Size &x : operands) {
      if (isRequiredEqual(whole, x))
        return x;
      if (llvm::is_contained(kept, x))
        llvm::erase_if(kept, [&](const Size &y) {
          return y != x && (isRequiredEqual(x, y) ||
                            isRequiredEqual(applyFunction(function, x, y), x));
        });
    }
    whole = 1;
    for (const Size &x : kept)
      whole = applyFunction(function, whole, x);
    return whole;
  };
  return size.fold(
      Size::symbol, [](int64_t value) { return Size(value); }, apply);
}

std::optional<Shape> SizeAnalysis::assumeNotEmpty(ArrayRef<Size> sizes) {
  Shape trial = least, values;
  for (auto [symbol, value] : llvm::enumerate(trial))
    for (const Size &size : sizes)
      value = size.dependsOn(symbol) ? std::max<int64_t>(value, 1) : value;
  for (const Size &size : sizes) {
    int64_t value = values.emplace_back(size.evaluate(trial));
    if (size.getLeast(trial) != value || (-size).getLeast(trial) != -value)
      return std::nullopt;
  }
  for (auto [axis, before, after] : llvm::zip(axes, least, trial))
    if (before != after)
      setLeastExtent(axis, before = after);
  return values;
}

std::string SizeAnalysis::describe(const Requirement &requirement) const {
  StringRef relation = requirement.allowsOne    ? "1 or "
                       : requirement.isEquality ? ""
                                                : "at least ";
  return requirement.lhs.str(names) + " must be " + relation.str() +
         requirement.rhs.str(names);
}

/// Whether `value` has sizes that its type, or its being a constant, leaves
/// open.
static bool isOpen(Value value) {
  if (auto type = dyn_cast<ShapedType>(value.getType()))
    return !type.hasStaticShape();
  return value.getType().isIntOrIndex() && !getConstantIntValue(value);
}

std::optional<Sizes> SizeAnalysis::lookUp(OpFoldResult value) const {
  auto own = dyn_cast<Value>(value);
  if (own && isOpen(own))
    return known.lookup(own);
  if (own && isa<ShapedType>(own.getType()))
    return toSizes(getShape(own));
  std::optional<int64_t> number = getConstantIntValue(value);
  return number ? std::optional(Sizes{*number}) : std::nullopt;
}

std::optional<Sizes> SizeAnalysis::resolve(OpFoldResult value) {
  std::optional<Sizes> sizes = lookUp(value);
  auto own = dyn_cast<Value>(value);
  if (sizes || !own || unknown == Unknown::Stays)
    return sizes;
  auto type = dyn_cast<ShapedType>(own.getType());
  if (type && !type.hasRank())
    return std::nullopt;
  sizes.emplace();
  for (int64_t extent : type ? getShape(own) : Shape{kDynamic})
    sizes->push_back(extent == kDynamic ? Size::symbol(newSymbols++) : extent);
  return known[own] = sizes;
}

std::optional<Sizes> SizeAnalysis::inferNN(Operation *op) {
  SmallVector<Sizes> operands;
  for (Value operand : op->getOperands()) {
    std::optional<Sizes> sizes = resolve(operand);
    if (!sizes)
      return std::nullopt;
    operands.push_back(*std::move(sizes));
  }
  SmallVector<Requirement> requirements;
  std::optional<Sizes> result = inferSizes(op, operands, requirements);
  if (!result || !llvm::all_of(*result, std::mem_fn(&Size::isModest)))
    return std::nullopt;
  for (const Requirement &requirement : requirements)
    add(requirement, op->getLoc());
  return result;
}

std::optional<Sizes> SizeAnalysis::find(OpFoldResult value) {
  // An nn op with a static result may still ask something of its operands, and
  // a static list may hold sizes.
  auto isDone = [&](Value next) {
    Operation *op = next.getDefiningOp();
    return !op || known.contains(next) ||
           !(isNNOp(op) || isa<tensor::FromElementsOp>(op)
                 ? llvm::any_of(op->getOperands(), isOpen)
                 : isOpen(next));
  };
  auto infer = [&](OpResult result) -> std::optional<Sizes> {
    if (isNNOp(result.getOwner()))
      return inferNN(result.getOwner());
    if (isa<ShapedType>(result.getType()))
      return inferShaped(result);
    std::optional<Size> index = inferIndex(result.getOwner());
    return index ? std::optional(Sizes{*index}) : std::nullopt;
  };
  if (auto own = dyn_cast<Value>(value))
    visitProducers(own, isDone, [&](Operation *op) {
      for (OpResult result : op->getResults())
        if (!isDone(result))
          known.try_emplace(result, infer(result));
    });
  return resolve(value);
}

void SizeAnalysis::forget(Operation *op) {
  for (Value result : op->getResults())
    known.erase(result);
}
