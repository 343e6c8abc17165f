//===- KernelEmitter.h - A kernel description as x86 loops ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_X86_KERNELEMITTER_H
#define RELAYOUT_PASSES_X86_KERNELEMITTER_H

#include "lib/schedule/Schedule.h"
#include "passes/kernel/Kernel.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace relayout {

/// Builds a function, not yet in any module, that runs one thread's share of
/// `kernel`. It takes the kernel's buffers, the thread's number and their
/// count.
mlir::func::FuncOp emitKernel(const Kernel &kernel, const Schedule &schedule,
                              llvm::StringRef name, mlir::Location loc);

} // namespace relayout

#endif // RELAYOUT_PASSES_X86_KERNELEMITTER_H
