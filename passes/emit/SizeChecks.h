//===- SizeChecks.h - What binding checks, and what it says -----*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_SIZECHECKS_H
#define RELAYOUT_PASSES_EMIT_SIZECHECKS_H

#include "dialects/nn/SizeAnalysis.h"
#include "passes/emit/Signature.h"

namespace relayout {

/// The checks for a signature that is otherwise complete. The analysis must
/// know all the model's sizes, and `symbols` says what each of its own counts
/// as once the samples are known to be as many.
std::vector<Signature::Check> listChecks(const Model &model,
                                         const Signature &signature,
                                         nn::SizeAnalysis &analysis,
                                         const Sizes &symbols);

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_SIZECHECKS_H
