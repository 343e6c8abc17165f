//===- LowerCalls.cpp - One thread's share of a function ------------------===//
//
// Every thread calls every kernel for its own share, and a barrier follows.
// Tiles are instead dealt out whole, and need no barrier between their stages.
// Those left over are shared like any kernel. With 7 tiles on 3 threads:
//
//   thread 0   a third of tile 6   tile 0   tile 1
//   thread 1   a third of tile 6   tile 2   tile 3
//   thread 2   a third of tile 6   tile 4   tile 5
//
//===----------------------------------------------------------------------===//

#include "passes/cpu/LowerCalls.h"

#include "dialects/kernel/Kernel.h"
#include "lib/Support.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

namespace {
class CallLowering {
public:
  CallLowering(func::FuncOp function, SymbolTable &symbols);

  void run();

private:
  Value constant(int64_t value) {
    return arith::ConstantIndexOp::create(b, value);
  }
  void callRuntime(StringRef name, ValueRange operands);
  void lower(CallOp call, Value member, Value team);
  void lowerStages(scf::ForOp loop, Value member, Value team);
  void lower(TilesOp tiles);

  func::FuncOp function;
  SymbolTable &symbols;
  ImplicitLocOpBuilder b;
  Value state, thread, threads;
};
} // namespace

CallLowering::CallLowering(func::FuncOp function, SymbolTable &symbols)
    : function(function), symbols(symbols), b(function.getLoc(), function) {
  auto append = [&](Type type) {
    std::ignore = function.insertArgument(function.getNumArguments(), type, {},
                                          function.getLoc());
    return function.getArguments().back();
  };
  state = append(b.getType<LLVM::LLVMPointerType>());
  thread = append(b.getIndexType());
  threads = append(b.getIndexType());
}

void CallLowering::callRuntime(StringRef name, ValueRange operands) {
  auto callee = symbols.lookup<func::FuncOp>(name);
  if (!callee) {
    callee = func::FuncOp::create(function.getLoc(), name,
                                  b.getFunctionType(operands.getTypes(), {}));
    callee.setPrivate();
    symbols.insert(callee, function->getIterator());
  }
  func::CallOp::create(b, callee, operands);
}

/// Leaves the builder after the new call.
void CallLowering::lower(CallOp call, Value member, Value team) {
  b.setInsertionPointAfter(call);
  b.setLoc(call.getLoc());
  SmallVector<Value> operands = call.getInputs();
  operands.append({member, team});
  func::CallOp::create(b, call.getCallee(), TypeRange(), operands);
  call.erase();
}

/// Leaves the builder after the loop.
void CallLowering::lowerStages(scf::ForOp loop, Value member, Value team) {
  for (auto [number, call] :
       llvm::enumerate(llvm::to_vector(loop.getOps<CallOp>()))) {
    lower(call, member, team);
    callRuntime("relayoutFinishStage",
                {state, thread, team, constant(static_cast<int64_t>(number))});
  }
  b.setInsertionPointAfter(loop);
}

/// Leaves the builder after the new loop.
void CallLowering::lower(TilesOp tiles) {
  b.setInsertionPoint(tiles);
  b.setLoc(tiles.getLoc());
  Value zero = constant(0), one = constant(1),
        count = constant(product(tiles.getCounts()));
  Value own = arith::DivUIOp::create(b, count, threads);
  Value shared = arith::RemUIOp::create(b, count, threads);
  // Shared tiles take the steps below 0.
  auto loop =
      scf::ForOp::create(b, arith::SubIOp::create(b, zero, shared), own, one);
  b.setInsertionPointToStart(loop.getBody());
  Value step = loop.getInductionVar();
  Value isShared =
      arith::CmpIOp::create(b, arith::CmpIPredicate::slt, step, zero);
  auto choose = [&](Value ifShared, Value ifOwn) -> Value {
    return arith::SelectOp::create(b, isShared, ifShared, ifOwn);
  };
  Value tile = arith::AddIOp::create(
      b, choose(count, arith::MulIOp::create(b, thread, own)), step);
  Value member = choose(thread, zero), team = choose(threads, one);

  tiles.getSlot().replaceAllUsesWith(choose(zero, thread));
  for (auto [index, extent] :
       llvm::reverse(llvm::zip(tiles.getIndices(), tiles.getCounts()))) {
    Value size = constant(extent);
    index.replaceAllUsesWith(arith::RemUIOp::create(b, tile, size));
    tile = arith::DivUIOp::create(b, tile, size);
  }
  loop.getBody()->getOperations().splice(b.getInsertionPoint(),
                                         tiles.getBody()->getOperations());
  tiles.erase();
  lowerStages(loop, member, team);
}

void CallLowering::run() {
  for (Operation &op : llvm::make_early_inc_range(function.getOps())) {
    if (auto call = dyn_cast<CallOp>(op))
      lower(call, thread, threads);
    else if (auto tiles = dyn_cast<TilesOp>(op))
      lower(tiles);
    else if (auto steps = dyn_cast<scf::ForOp>(op))
      lowerStages(steps, thread, threads);
    else
      continue;
    callRuntime("relayoutBarrier", {state, thread, threads});
  }
}

void relayout::lowerCalls(func::FuncOp function, SymbolTable &symbols) {
  CallLowering(function, symbols).run();
}
