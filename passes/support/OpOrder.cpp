//===- OpOrder.cpp - The order of ops in a changing block -----------------===//

#include "passes/support/OpOrder.h"

#include "mlir/IR/Dominance.h"

using namespace mlir;
using namespace relayout;

OpOrder::OpOrder(Operation *root) {
  root->walk([&](Operation *op) { numbers.try_emplace(op, numbers.size()); });
}

bool OpOrder::isBefore(Operation *a, Operation *b) const {
  auto lhs = numbers.find(a), rhs = numbers.find(b);
  if (lhs == numbers.end() || rhs == numbers.end())
    return a->isBeforeInBlock(b);
  if (lhs->second != rhs->second)
    return lhs->second < rhs->second;
  for (Operation *op = a->getNextNode();
       op && numbers.lookup_or(op, lhs->second) == lhs->second;
       op = op->getNextNode())
    if (op == b)
      return true;
  return false;
}

bool OpOrder::dominates(Value value, Operation *op) const {
  Operation *producer = value.getDefiningOp();
  if (producer && producer->getBlock() == op->getBlock())
    return isBefore(producer, op);
  return DominanceInfo().properlyDominates(value, op);
}

void OpOrder::notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) {
  numbers.erase(op);
  if (auto next = numbers.find(op->getNextNode()); next != numbers.end())
    numbers.insert({op, next->second});
}

void OpOrder::notifyOperationErased(Operation *op) { numbers.erase(op); }
