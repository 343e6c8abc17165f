//===- Compiler.h - Calling the relayout program ----------------*- C++ -*-===//
//
// It runs apart, so that its LLVM and protobuf never meet the host's, and so
// that a fault in it costs only one part.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_TOOLS_PROVIDER_COMPILER_H
#define RELAYOUT_TOOLS_PROVIDER_COMPILER_H

#include "tools/provider/MemoryFile.h"

namespace relayout::provider {

/// Runs the program that was installed with this library, and returns what it
/// prints. If it fails, this throws its errors.
MemoryFile runCompiler(std::vector<std::string> arguments);

} // namespace relayout::provider

#endif // RELAYOUT_TOOLS_PROVIDER_COMPILER_H
