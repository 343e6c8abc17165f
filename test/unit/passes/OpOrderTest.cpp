//===- OpOrderTest.cpp - The order of ops in a changing block -------------===//

#include "passes/support/OpOrder.h"

#include "mlir/IR/BuiltinOps.h"

#include <gtest/gtest.h>
#include <random>

using namespace mlir;
using namespace relayout;

TEST(OpOrder, FollowsInsertionsMovesAndErasures) {
  MLIRContext context;
  IRRewriter rewriter(&context);
  Location loc = rewriter.getUnknownLoc();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  Block &block = *module->getBody();
  rewriter.setInsertionPointToEnd(&block);
  for (int i = 0; i < 20; ++i)
    ModuleOp::create(rewriter, loc);

  OpOrder order(*module);
  rewriter.setListener(&order);
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  auto pick = [&] {
    auto size = static_cast<int>(block.getOperations().size());
    return &*std::next(block.begin(),
                       std::uniform_int_distribution(0, size - 1)(random));
  };
  for (int step = 0; step < 50; ++step) {
    rewriter.setInsertionPointAfter(pick());
    ModuleOp::create(rewriter, loc);
    Operation *moved = pick(), *anchor = pick();
    if (moved != anchor)
      rewriter.moveOpBefore(moved, anchor);
    rewriter.eraseOp(pick());
    for (auto [i, a] : llvm::enumerate(block))
      for (auto [j, b] : llvm::enumerate(block))
        ASSERT_EQ(order.isBefore(&a, &b), i < j) << "at step " << step;
  }
}
