//===- LowerCalls.cpp - Calls that threads can share ----------------------===//
//
// The result is a right program for one thread. Each kernel is called for part
// 0 of 1, and the tiles of a `kernel.tiles` become a function that is called
// for all of them. Those calls are marked, and `shareCalls` later hands them to
// the run-time support.
//
//===----------------------------------------------------------------------===//

#include "passes/cpu/LowerCalls.h"

#include "dialects/kernel/Kernel.h"
#include "lib/Support.h"
#include "passes/kernel/Functions.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

static Value constant(ImplicitLocOpBuilder &b, int64_t value) {
  return arith::ConstantIndexOp::create(b, value);
}

static void lower(CallOp call, int64_t number) {
  ImplicitLocOpBuilder b(call.getLoc(), call);
  SmallVector<Value> operands = call.getInputs();
  operands.append({constant(b, 0), constant(b, 1)});
  func::CallOp::create(b, call.getCallee(), TypeRange(), operands)
      ->setDiscardableAttr(kKernelCallAttr, b.getI64IntegerAttr(number));
  call.erase();
}

/// Makes the body of `tiles` find its indices from one more argument, which
/// numbers all tiles. Returns how many there are.
static Value numberTiles(ImplicitLocOpBuilder &b, TilesOp tiles) {
  Symbols symbols{tiles.getSizes()};
  auto inside = ImplicitLocOpBuilder::atBlockBegin(b.getLoc(), tiles.getBody());
  SmallVector<Value> indices(tiles.getIndices());
  Value tile =
      tiles.getBody()->insertArgument(0U, b.getIndexType(), b.getLoc());
  for (auto [index, count] :
       llvm::reverse(llvm::zip(indices, tiles.getCounts()))) {
    Value size = symbols.build(b, count);
    index.replaceAllUsesWith(arith::RemUIOp::create(inside, tile, size));
    tile = arith::DivUIOp::create(inside, tile, size);
  }
  return symbols.build(b, product(tiles.getCounts()));
}

/// Fills `function`, whose arguments are the values in `used`, the first tile,
/// the end, the slot and the threads.
static void moveTiles(TilesOp tiles, ValueRange used, func::FuncOp function) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(tiles.getLoc(),
                                            function.addEntryBlock());
  for (auto [value, argument] : llvm::zip(used, function.getArguments()))
    replaceAllUsesInRegionWith(value, argument, tiles.getRegion());
  visitUsedValuesDefinedAbove(tiles->getRegions(), [&](OpOperand *use) {
    if (Operation *known = use->get().getDefiningOp())
      use->set(b.clone(*known)->getResult(0));
  });
  ValueRange own = function.getArguments().drop_front(used.size());
  auto loop = scf::ForOp::create(b, own[0], own[1], constant(b, 1));
  func::ReturnOp::create(b);

  b.setInsertionPointToStart(loop.getBody());
  tiles.getSlot().replaceAllUsesWith(own[2]);
  tiles.getIndices().front().replaceAllUsesWith(loop.getInductionVar());
  loop.getBody()->getOperations().splice(b.getInsertionPoint(),
                                         tiles.getBody()->getOperations());
}

static void lower(TilesOp tiles, const Twine &name, SymbolTable &symbols) {
  auto caller = cast<func::FuncOp>(tiles->getParentOp());
  ImplicitLocOpBuilder b(tiles.getLoc(), tiles);
  Value count = numberTiles(b, tiles);
  SetVector<Value> used;
  getUsedValuesDefinedAbove(tiles->getRegions(), used);
  used.remove_if([](Value value) { return matchPattern(value, m_Constant()); });
  SmallVector<Value> operands(used.getArrayRef());
  operands.append(
      {constant(b, 0), count, constant(b, 0), caller.getArguments().back()});

  auto function = func::FuncOp::create(
      b.getLoc(), name.str(),
      b.getFunctionType(ValueRange(operands).getTypes(), {}));
  function.setPrivate();
  symbols.insert(function, caller->getIterator());
  moveTiles(tiles, used.getArrayRef(), function);
  func::CallOp::create(b, function, operands)
      ->setDiscardableAttr(kTilesCallAttr, b.getUnitAttr());
  tiles.erase();
}

void relayout::lowerCalls(func::FuncOp function, SymbolTable &symbols) {
  std::ignore = function.insertArgument(
      function.getNumArguments(),
      LLVM::LLVMPointerType::get(function.getContext()), {}, function.getLoc());
  for (auto [number, call] : llvm::enumerate(findCalls(function)))
    lower(call, static_cast<int64_t>(number));
  for (auto [number, tiles] :
       llvm::enumerate(llvm::to_vector(function.getOps<TilesOp>())))
    lower(tiles, function.getName() + "_tiles" + Twine(number), symbols);
}
