//===- Junctions.cpp - Tensors that cross regions and calls ---------------===//

#include "passes/layout/Junctions.h"

#include "dialects/nn/OpSupport.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/IntEqClasses.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

void Junction::setLayout(const Layout &newLayout) {
  Shape shape = *layout.logicalShape(getShape(values.front()));
  Type type = cast<ShapedType>(values.front().getType())
                  .clone(newLayout.physicalShape(shape));
  layout = newLayout;
  for (Value value : values) {
    value.setType(type);
    auto argument = dyn_cast<BlockArgument>(value);
    if (auto function = dyn_cast_if_present<func::FuncOp>(
            argument ? argument.getOwner()->getParentOp() : nullptr))
      function.setType(function.getFunctionType().clone(
          argument.getOwner()->getArgumentTypes(), function.getResultTypes()));
  }
  for (OpOperand *operand : operands) {
    if (!isa<func::ReturnOp>(operand->getOwner()))
      continue;
    auto function = operand->getOwner()->getParentOfType<func::FuncOp>();
    auto results = llvm::to_vector(function.getResultTypes());
    results[operand->getOperandNumber()] = type;
    function.setType(
        function.getFunctionType().clone(function.getArgumentTypes(), results));
  }
}

/// From each forwarded operand to the values that it may become.
using Flows = llvm::MapVector<OpOperand *, SmallVector<Value>>;

static void addRegionFlows(RegionBranchOpInterface op, Flows &flows) {
  // Another dialect's op may have rules for its types that no interface tells.
  StringRef dialect = op->getName().getDialectNamespace();
  if (dialect != "scf" && dialect != "affine")
    return;
  RegionBranchSuccessorMapping mapping;
  op.getSuccessorOperandInputMapping(mapping);
  // The mapping has no stable order.
  auto addOperandsOf = [&](Operation *owner) {
    for (OpOperand &operand : owner->getOpOperands())
      if (auto found = mapping.find(&operand); found != mapping.end())
        flows[&operand] = found->second;
  };
  addOperandsOf(op);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      addOperandsOf(&block.back());
}

static void addCallFlows(func::FuncOp callee, ArrayRef<Operation *> users,
                         Flows &flows) {
  if (!callee.isPrivate() || callee.isExternal() ||
      !llvm::all_of(users, [&](Operation *user) {
        return isa<func::CallOp>(user) && SymbolTable::getNearestSymbolTable(
                                              user) == callee->getParentOp();
      }))
    return;
  for (Operation *call : users) {
    for (auto [operand, argument] :
         llvm::zip_equal(call->getOpOperands(), callee.getArguments()))
      flows[&operand] = {argument};
    for (auto exit : callee.getOps<func::ReturnOp>())
      for (auto [operand, result] :
           llvm::zip_equal(exit->getOpOperands(), call->getResults()))
        flows[&operand].push_back(result);
  }
}

static Flows findFlows(Operation *root) {
  Flows flows;
  // By name alone, as an unknown op may be a symbol table that hides which
  // function is meant.
  DenseMap<StringAttr, SmallVector<Operation *>> users;
  root->walk([&](Operation *op) {
    op->getAttrDictionary().walk([&](SymbolRefAttr symbol) {
      users[symbol.getLeafReference()].push_back(op);
    });
  });
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto branch = dyn_cast<RegionBranchOpInterface>(op))
      addRegionFlows(branch, flows);
    if (auto function = dyn_cast<func::FuncOp>(op); function && op != root)
      addCallFlows(function, users.lookup(function.getSymNameAttr()), flows);
  });
  flows.remove_if([](const auto &flow) {
    return flow.second.empty() ||
           !isa<RankedTensorType>(flow.first->get().getType());
  });
  return flows;
}

std::vector<Junction> relayout::findJunctions(Operation *root) {
  Flows flows = findFlows(root);
  llvm::MapVector<Value, unsigned> numbers;
  for (auto &[operand, values] : flows)
    for (Value value : values)
      numbers.try_emplace(value, numbers.size());

  // Junctions are linked where a value of one is an operand of another. No op
  // lies between those, so their layouts are the same for now.
  llvm::IntEqClasses joined(numbers.size()), linked(numbers.size());
  for (auto &[operand, values] : flows) {
    for (Value value : values) {
      joined.join(numbers[values.front()], numbers[value]);
      linked.join(numbers[values.front()], numbers[value]);
    }
    if (numbers.contains(operand->get()))
      linked.join(numbers[values.front()], numbers[operand->get()]);
  }
  joined.compress();
  linked.compress();

  // What nn ops say of each set of linked junctions. Null if they disagree.
  DenseMap<unsigned, std::optional<Layout>> layouts;
  auto note = [&](Value value, const std::optional<Layout> &layout) {
    auto [entry, isNew] = layouts.try_emplace(linked[numbers[value]], layout);
    if (entry->second != layout)
      entry->second.reset();
  };
  std::vector<Junction> junctions(joined.getNumClasses());
  for (auto &[operand, values] : flows) {
    junctions[joined[numbers[values.front()]]].operands.push_back(operand);
    if (std::optional<Layout> layout = getProducedLayout(operand->get()))
      note(values.front(), layout);
  }
  for (auto [value, number] : numbers) {
    junctions[joined[number]].values.push_back(value);
    for (OpOperand &use : value.getUses())
      if (auto user = dyn_cast<LayoutOpInterface>(use.getOwner());
          user && describesTypes(user, user.getLayouts()))
        note(value, getOperandLayout(use.getOwner(), use.getOperandNumber()));
  }

  std::vector<Junction> free;
  for (Junction &junction : junctions) {
    std::optional<Layout> layout =
        layouts.lookup(linked[numbers[junction.values.front()]]);
    if (!layout)
      continue;
    junction.layout = *layout;
    free.push_back(std::move(junction));
  }
  return free;
}
