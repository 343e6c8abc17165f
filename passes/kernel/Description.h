//===- Description.h - When two stages are the same -------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_DESCRIPTION_H
#define RELAYOUT_PASSES_KERNEL_DESCRIPTION_H

#include "dialects/kernel/StageAnalysis.h"

namespace relayout::kernel {

/// Text that is equal for stages that compute the same from equal buffers.
/// Stored tuning records are found by its digest, so it is a fixed format, and
/// must not follow changes to the dialect's assembly.
std::string describe(const StageAnalysis &stage);

/// The key of the tuning records for a stage with this description.
std::string getWorkloadKey(llvm::StringRef description);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_DESCRIPTION_H
