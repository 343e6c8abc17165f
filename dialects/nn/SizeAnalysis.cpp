//===- SizeAnalysis.cpp - What each dynamic extent stands for -------------===//

#include "dialects/nn/SizeAnalysis.h"

#include "dialects/nn/Attributes.h"
#include "dialects/nn/OpSupport.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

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

SizeAnalysis::SizeAnalysis(FunctionOpInterface function) {
  for (auto [argument, axis] : findOpenAxes(function)) {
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

bool nn::isImpossible(const Requirement &requirement) {
  const auto &[lhs, rhs, isEquality, cause] = requirement;
  return isAtMost(lhs + 1, rhs) || (isEquality && isAtMost(rhs + 1, lhs));
}

void SizeAnalysis::add(const Requirement &requirement, Location loc) {
  Size slack = requirement.lhs - requirement.rhs;
  auto repeats = [&](const Condition &earlier) {
    Size own = earlier.lhs - earlier.rhs;
    return earlier.isEquality == requirement.isEquality &&
           (own == slack || (earlier.isEquality && own == -slack));
  };
  if ((requirement.isEquality ? slack == 0 : relayout::isAtMost(0, slack)) ||
      llvm::any_of(conditions, repeats))
    return;
  // `H >= 3` says more to a user than `H - 2 >= 1`.
  Condition &added = conditions.emplace_back(Condition{requirement, loc});
  if (added.rhs.isConstant() && !added.lhs.isConstant()) {
    added.rhs -= added.lhs.getConstantPart();
    added.lhs = added.lhs.getOpenPart();
  }
}

bool SizeAnalysis::isAtMost(const Size &a, const Size &b) const {
  if (a.isConstant() && b.isConstant())
    return relayout::isAtMost(a, b);
  return relayout::isAtMost(a, b) ||
         llvm::any_of(conditions, [&](const Condition &condition) {
           Size slack = condition.lhs - condition.rhs;
           return relayout::isAtMost(a + slack, b) ||
                  (condition.isEquality && relayout::isAtMost(a - slack, b));
         });
}

std::string SizeAnalysis::describe(const Requirement &requirement) const {
  const auto &[lhs, rhs, isEquality, cause] = requirement;
  return absl::StrCat(lhs.str(names), " must be ",
                      isEquality ? "" : "at least ", rhs.str(names));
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
