//===- Runtime.h - Run-time support of compiled models ----------*- C++ -*-===//
//
// These functions are linked into each model for x86, and are installed as
// Relayout::Runtime. They need only the C library. Generated code calls them by
// name, so docs/embedding.md states them as an interface.
//
// Models from several releases may share one copy of each function. So one that
// has been released keeps its meaning, and structures grow only at their ends.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_LIB_RUNTIME_RUNTIME_H
#define RELAYOUT_LIB_RUNTIME_RUNTIME_H

#include "lib/runtime/Binding.h"

namespace relayout::runtime {

enum Status : uint8_t {
  kSuccess = 0,
  kInvalidArgument = 1,
  kUnsupportedCpu = 2,
  kOutOfMemory = 3,
  kNoDriver = 4,
  kNoDevice = 5,
  kDeviceFailure = 6,
  kNoThreads = 7,
};

inline constexpr int64_t kWorkspaceAlignment = 64;
/// Kernels may read this far past the end of a weight or of a workspace buffer.
inline constexpr int64_t kSlackBytes = 256;
inline constexpr int kMaxThreads = 1024;

/// What the threads share during one call of `relayoutRun`.
struct Run;

/// What the compiler records about a model. Every field takes 8 bytes.
struct Program {
  /// Runs one thread's share of each kernel for one sample of the batch, with a
  /// barrier after each.
  void (*run)(const void *const *inputs, void *const *outputs, int64_t sample,
              void *workspace, Run *run, int64_t thread, int64_t threads);
  int64_t isa;
  int64_t inputs;
  int64_t outputs;
  int64_t workspaceBytes;
};

/// What it records beside that, about sizes.
struct SizedProgram {
  Program program;
  SizeTable sizes;
  /// The workspace on one thread for the values of the table's steps. If this
  /// is null, it is that of `program`.
  int64_t (*countWorkspaceBytes)(const int64_t *values);
  /// What each further thread adds.
  int64_t scratchBytes;
  /// What to run if the processor lacks the instruction set, or null.
  const SizedProgram *fallback;
};

struct Model;

extern "C" {
int relayoutCreate(const Program *program, int threads, Model **handle);
size_t relayoutWorkspaceSize(const Model *handle);
int relayoutRun(Model *handle, size_t batch, const void *const *inputs,
                void *const *outputs, void *workspace);
void relayoutDestroy(Model *handle);
/// Makes later runs of one sample add the seconds of kernel `i` to
/// `seconds[i]`.
void relayoutProfile(Model *handle, double *seconds);
void relayoutBarrier(Run *run, int64_t thread, int64_t threads);
/// Follows kernel number `stage` of a tile that `team` threads work on, which
/// is one or all, or of a step of a loop. A barrier follows the last of those.
void relayoutFinishStage(Run *run, int64_t thread, int64_t team, int64_t stage);

// These are for a `SizedProgram`.
int relayoutSizedCreate(const SizedProgram *program, int threads,
                        Model **handle);
int relayoutSizedBind(Model *handle, const int64_t *const *shapes);
int relayoutSizedOutputShape(const Model *handle, size_t output,
                             int64_t *shape);
size_t relayoutSizedWorkspaceSize(const Model *handle);
int relayoutSizedRun(Model *handle, const void *const *inputs,
                     void *const *outputs, void *workspace);
int relayoutSizedRunBatch(Model *handle, size_t batch,
                          const void *const *inputs, void *const *outputs,
                          void *workspace);
/// The cause of this thread's last failure in one of them.
const char *relayoutSizedError();
/// The values of the table's steps, during a run.
const int64_t *relayoutGetSizes(const Run *run);
}

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_RUNTIME_H
