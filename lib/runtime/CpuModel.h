//===- CpuModel.h - Run-time support of models for processors ---*- C++ -*-===//

#ifndef RELAYOUT_LIB_RUNTIME_CPUMODEL_H
#define RELAYOUT_LIB_RUNTIME_CPUMODEL_H

#include "lib/runtime/IndexChecks.h"
#include "lib/runtime/Threads.h"

namespace relayout::runtime {

struct CpuModel;

/// An amount of memory, which is fixed unless there is a function to count it.
struct Bytes {
  int64_t at(const int64_t *sizes) const {
    return count ? count(sizes) : fixed;
  }

  int64_t fixed;
  int64_t (*count)(const int64_t *sizes);
};

/// What the compiler records about a model. Every field takes 8 bytes.
struct CpuProgram {
  /// Runs a slice of the batch, from the sample `first`. `sizes` has the values
  /// of the table's steps for that slice.
  void (*run)(const void *const *inputs, void *const *outputs, int64_t first,
              void *workspace, const int64_t *sizes, IndexReport *reports,
              Threads *threads);
  int64_t isa;
  /// The workspace on one thread, and what each further thread adds.
  Bytes workspace, scratch;
  SizeTable sizes;
  IndexChecks checks;
  /// What to run if the processor lacks the instruction set, or null.
  const CpuProgram *fallback;
};

/// The entry points of a model.
extern "C" {
int relayoutCpuCreate(const CpuProgram *program, int threads,
                      CpuModel **handle);
int relayoutCpuBind(CpuModel *handle, const int64_t *const *shapes);
int relayoutCpuOutputShape(const CpuModel *handle, size_t output,
                           int64_t *shape);
size_t relayoutCpuWorkspaceSize(const CpuModel *handle);
int relayoutCpuRun(CpuModel *handle, const void *const *inputs,
                   void *const *outputs, void *workspace);
int relayoutCpuRunBatch(CpuModel *handle, size_t batch,
                        const void *const *inputs, void *const *outputs,
                        void *workspace);
void relayoutCpuDestroy(CpuModel *handle);
/// Makes later runs add the seconds of kernel `i` to `seconds[i]`.
void relayoutCpuProfile(CpuModel *handle, double *seconds);
/// For a handle of one thread, these run it on the threads of its host, as
/// `relayoutBorrowThreads` describes.
int relayoutCpuBorrow(CpuModel *handle, int threads);
void relayoutCpuServe(CpuModel *handle, int thread);
void relayoutCpuDismiss(CpuModel *handle);
/// The cause of this thread's last failure.
const char *relayoutCpuError();
}

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_CPUMODEL_H
