//===- SizeAnalysis.cpp - What each dynamic extent stands for -------------===//

#include "dialects/nn/SizeAnalysis.h"

#include "dialects/nn/Attributes.h"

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
  while (!pending.empty()) {
    Value next = pending.back();
    if (isDone(next)) {
      pending.pop_back();
      continue;
    }
    Operation *op = next.getDefiningOp();
    llvm::copy_if(op->getOperands(), std::back_inserter(pending),
                  std::not_fn(isDone));
    if (pending.back() == next)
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

static bool isDynamic(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type && !type.hasStaticShape();
}

std::optional<Sizes> SizeAnalysis::infer(Operation *op) {
  if (!isNNOp(op))
    return std::nullopt;
  SmallVector<Sizes> operands;
  for (Value operand : op->getOperands()) {
    std::optional<Sizes> sizes =
        isDynamic(operand) ? known.lookup(operand) : toSizes(getShape(operand));
    if (!sizes)
      return std::nullopt;
    operands.push_back(*std::move(sizes));
  }
  SmallVector<Requirement> requirements;
  Sizes result = inferSizes(op, operands, requirements);
  if (!llvm::all_of(result, std::mem_fn(&Size::isModest)))
    return std::nullopt;
  for (const Requirement &requirement : requirements)
    add(requirement, op->getLoc());
  return result;
}

std::optional<Sizes> SizeAnalysis::find(Value value) {
  // An op with a static result may still ask something of its operands.
  auto isDone = [&](Value next) {
    Operation *op = next.getDefiningOp();
    return known.contains(next) || !op || !isNNOp(op) ||
           llvm::none_of(op->getOperands(), isDynamic);
  };
  visitProducers(value, isDone, [&](Operation *op) {
    std::optional<Sizes> sizes = infer(op);
    known[op->getResult(0)] = std::move(sizes);
  });
  return isDynamic(value) ? known.lookup(value) : toSizes(getShape(value));
}
