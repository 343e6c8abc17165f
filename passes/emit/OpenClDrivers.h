//===- OpenClDrivers.h - Keeping a driver's LLVM from ours ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_OPENCLDRIVERS_H
#define RELAYOUT_PASSES_EMIT_OPENCLDRIVERS_H

namespace relayout {

/// Loads the installed OpenCL drivers before the loader does, so that each
/// prefers its own symbols to those of this process. Most hold an LLVM of their
/// own, which would otherwise call into ours.
void isolateOpenClDrivers();

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_OPENCLDRIVERS_H
