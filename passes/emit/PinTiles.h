//===- PinTiles.h - Keeping register tiles as they were made ----*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_PINTILES_H
#define RELAYOUT_PASSES_EMIT_PINTILES_H

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace relayout {

/// Stops LLVM's code generator from spending registers that a tile has no room
/// for. It must be the last change to the IR.
void pinTiles(llvm::Module &module, const llvm::TargetMachine &machine);

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_PINTILES_H
