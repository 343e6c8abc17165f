//===- PinTiles.h - Keeping register tiles as they were made ----*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_PINTILES_H
#define RELAYOUT_PASSES_EMIT_PINTILES_H

#include "llvm/IR/Module.h"

namespace relayout {

/// Stops LLVM's code generator from spending registers that a tile has no room
/// for. It must be the last change to the IR.
void pinTiles(llvm::Module &module);

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_PINTILES_H
