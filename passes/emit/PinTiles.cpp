//===- PinTiles.cpp - Keeping register tiles as they were made ------------===//

#include "passes/emit/PinTiles.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

/// Makes addresses that differ by constants share one pointer. In a deep nest,
/// loop strength reduction gives each its own register, unless it cannot see
/// past that pointer.
static void shareBases(BasicBlock &block) {
  DenseMap<std::tuple<Value *, Value *, Type *>, Value *> bases;
  for (Instruction &instruction : make_early_inc_range(block)) {
    auto *address = dyn_cast<GetElementPtrInst>(&instruction);
    if (!address || address->getNumIndices() != 1 ||
        address->getType()->isVectorTy() || address->hasAllConstantIndices())
      continue;
    Value *index = address->getOperand(1), *variable = nullptr;
    int64_t offset = 0;
    for (const APInt *term = nullptr;
         match(index, m_Add(m_Value(variable), m_APInt(term)));
         index = variable)
      offset += term->getSExtValue();

    IRBuilder<> b(address);
    Type *element = address->getSourceElementType();
    Value *buffer = address->getPointerOperand();
    Value *&base = bases[{buffer, index, element}];
    if (!base)
      base = b.CreateFreeze(b.CreateGEP(element, buffer, index));
    address->replaceAllUsesWith(b.CreateGEP(element, base, b.getInt64(offset)));
    address->eraseFromParent();
  }
}

/// Instruction selection moves loads of neighbouring vectors together, so that
/// the weights of several steps are live at once. It leaves volatile ones.
static void keepLoadsInPlace(BasicBlock &block) {
  for (Instruction &instruction : block)
    if (auto *load = dyn_cast<LoadInst>(&instruction);
        load && load->getType()->isVectorTy())
      load->setVolatile(true);
}

void relayout::pinTiles(Module &module) {
  for (Function &function : module) {
    for (BasicBlock &block : function) {
      shareBases(block);
      // The steps of a reduction store nothing.
      if (none_of(block, IsaPred<StoreInst>))
        keepLoadsInPlace(block);
    }
  }
}
