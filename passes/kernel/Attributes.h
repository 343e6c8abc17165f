//===- Attributes.h - What generated code says about itself -----*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_ATTRIBUTES_H
#define RELAYOUT_PASSES_KERNEL_ATTRIBUTES_H

#include "llvm/ADT/StringRef.h"

namespace relayout {

/// On a function that calls kernels: the bytes of its workspace.
inline constexpr llvm::StringLiteral kWorkspaceAttr = "nn.workspace";
/// On a kernel: its loops and schedule as text, its floating-point operations
/// with padding counted, and its estimated cycles.
inline constexpr llvm::StringLiteral kScheduleAttr = "nn.schedule";
inline constexpr llvm::StringLiteral kFlopsAttr = "nn.flops";
inline constexpr llvm::StringLiteral kCyclesAttr = "nn.cycles";
/// On a kernel: the key of its tuning records, and a unit attribute if its
/// schedule comes from one.
inline constexpr llvm::StringLiteral kWorkloadAttr = "nn.workload";
inline constexpr llvm::StringLiteral kTunedAttr = "nn.tuned";
/// On a kernel that only moves data: the bytes that it writes.
inline constexpr llvm::StringLiteral kCopiesAttr = "nn.copies";

} // namespace relayout

#endif // RELAYOUT_PASSES_KERNEL_ATTRIBUTES_H
