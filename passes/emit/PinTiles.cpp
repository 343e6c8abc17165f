//===- PinTiles.cpp - Keeping register tiles as they were made ------------===//

#include "passes/emit/PinTiles.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {
/// An address that lies `offset` elements past those of the others in its set.
struct Address {
  GetElementPtrInst *instruction;
  int64_t offset;
};
} // namespace

/// Whether a load can add `elements` to a pointer by itself.
static bool reaches(const TargetTransformInfo &target, const Address &address,
                    int64_t elements) {
  GetElementPtrInst *gep = address.instruction;
  Type *element = gep->getSourceElementType();
  Instruction *user = gep->use_empty() ? nullptr : gep->user_back();
  Type *type = isa_and_present<LoadInst, StoreInst>(user)
                   ? getLoadStoreType(user)
                   : element;
  auto bytes =
      static_cast<int64_t>(gep->getDataLayout().getTypeAllocSize(element));
  return target.isLegalAddressingMode(type, nullptr, elements * bytes,
                                      /*HasBaseReg=*/true, /*Scale=*/0);
}

/// Makes addresses that differ by constants share one pointer, or a few if a
/// load's own offset is short. In a deep nest, loop strength reduction gives
/// each its own register, unless it cannot see past that pointer.
static void shareBases(BasicBlock &block, const TargetTransformInfo &target) {
  MapVector<std::tuple<Value *, Value *, Type *>, SmallVector<Address>> sets;
  for (Instruction &instruction : block) {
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
    sets[{address->getPointerOperand(), index, address->getSourceElementType()}]
        .push_back({address, offset});
  }

  for (auto &[key, addresses] : sets) {
    Type *element = std::get<Type *>(key);
    GetElementPtrInst *first = addresses.front().instruction;
    IRBuilder<> top(first);
    Value *start = top.CreateFreeze(
        top.CreateGEP(element, first->getPointerOperand(), std::get<1>(key)));
    std::ranges::sort(addresses, {}, &Address::offset);
    Value *base = start;
    int64_t origin = 0;
    for (const Address &address : addresses) {
      if (!reaches(target, address, address.offset - origin)) {
        origin = address.offset;
        base = top.CreateFreeze(
            top.CreateGEP(element, start, top.getInt64(origin)));
      }
      IRBuilder<> b(address.instruction);
      address.instruction->replaceAllUsesWith(
          b.CreateGEP(element, base, b.getInt64(address.offset - origin)));
    }
    for (const Address &address : addresses)
      address.instruction->eraseFromParent();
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

void relayout::pinTiles(Module &module, const TargetMachine &machine) {
  for (Function &function : module) {
    TargetTransformInfo target = machine.getTargetTransformInfo(function);
    for (BasicBlock &block : function) {
      shareBases(block, target);
      // The steps of a reduction store nothing.
      if (none_of(block, IsaPred<StoreInst>))
        keepLoadsInPlace(block);
    }
  }
}
