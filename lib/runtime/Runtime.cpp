//===- Runtime.cpp - Run-time support of compiled models ------------------===//

#include "lib/runtime/Runtime.h"

#include "lib/runtime/Common.h"
#include "lib/runtime/Cpu.h"
#include "lib/runtime/CpuCount.h"
#include "lib/runtime/ThreadPool.h"

#include <atomic>
#include <cstdlib>
#include <new>
#include <utility>
#include <xmmintrin.h>

namespace relayout::runtime {

struct Model {
  const Program *program;
  int64_t scratchBytes;
  ThreadPool pool;
  double *profile;
};

struct Run {
  const Program *program;
  int threads;
  int64_t batch;
  const void *const *inputs;
  void *const *outputs;
  void *workspace;
  double *profile;
  double lapStart;
  /// The kernel of a tile that was last timed, counted from `profile`.
  int64_t stage;
  std::atomic<int64_t> arrivals;
};

static void runShare(void *shared, int thread) {
  Run &run = *static_cast<Run *>(shared);
  // Denormals are read and written as zero, since they can be far slower.
  constexpr unsigned kMaskedExceptionsAndNoDenormals = 0x9fc0;
  unsigned callersMode = _mm_getcsr();
  _mm_setcsr(kMaskedExceptionsAndNoDenormals);
  for (int64_t sample = 0; sample < run.batch; ++sample)
    run.program->run(run.inputs, run.outputs, sample, run.workspace, &run,
                     thread, run.threads);
  _mm_setcsr(callersMode);
}

static int getDefaultThreads() {
  // The variable may be a list, whose first entry is for the outermost level.
  const char *given = std::getenv("OMP_NUM_THREADS");
  int64_t count = given ? std::strtoll(given, nullptr, 10) : 0;
  return static_cast<int>(
      std::min<int64_t>(count > 0 ? count : countUsableCpus(), kMaxThreads));
}

RELAYOUT_SUPPORT int relayoutCreate(const Program *program, int threads,
                                    Model **handle) {
  return relayoutCreateWithScratch(program, 0, threads, handle);
}

RELAYOUT_SUPPORT int relayoutCreateWithScratch(const Program *program,
                                               int64_t scratchBytes,
                                               int threads, Model **handle) {
  if (!handle)
    return kInvalidArgument;
  *handle = nullptr;
  if (threads < 0 || threads > kMaxThreads)
    return kInvalidArgument;
  if (!cpuSupports(static_cast<Isa>(program->isa)))
    return kUnsupportedCpu;
  void *memory = std::malloc(sizeof(Model));
  if (!memory)
    return kOutOfMemory;
  auto *model = new (memory)
      Model{program, scratchBytes,
            ThreadPool(threads ? threads : getDefaultThreads()), nullptr};
  // Start the threads now, so that the first run does not.
  if (!model->pool.run([](void *, int) {}, nullptr)) {
    relayoutDestroy(model);
    return kNoThreads;
  }
  *handle = model;
  return kSuccess;
}

RELAYOUT_SUPPORT size_t relayoutWorkspaceSize(const Model *handle) {
  return handle ? handle->program->workspaceBytes +
                      (handle->pool.getSize() - 1) * handle->scratchBytes
                : 0;
}

RELAYOUT_SUPPORT int relayoutRun(Model *handle, size_t batch,
                                 const void *const *inputs,
                                 void *const *outputs, void *workspace) {
  if (!handle || batch > INT32_MAX)
    return kInvalidArgument;
  const Program *program = handle->program;
  if (hasNull(inputs, program->inputs) || hasNull(outputs, program->outputs) ||
      (program->workspaceBytes && !workspace) ||
      reinterpret_cast<uintptr_t>(workspace) % kWorkspaceAlignment != 0)
    return kInvalidArgument;

  Run run{program,
          handle->pool.getSize(),
          static_cast<int64_t>(batch),
          inputs,
          outputs,
          workspace,
          handle->profile,
          handle->profile ? now() : 0,
          0,
          0};
  return handle->pool.run(runShare, &run) ? kSuccess : kNoThreads;
}

RELAYOUT_SUPPORT void relayoutDestroy(Model *handle) {
  if (handle)
    handle->~Model();
  std::free(handle);
}

RELAYOUT_SUPPORT void relayoutProfile(Model *handle, double *seconds) {
  handle->profile = seconds;
}

static void waitForAll(Run &run, int64_t threads) {
  // Kernels can take microseconds, which is less than sleeping and waking do.
  // The count only grows, so needs no reset.
  int64_t arrival = run.arrivals.fetch_add(1, std::memory_order_acq_rel);
  int64_t goal = (arrival / threads + 1) * threads;
  spinUntil(
      [&] { return run.arrivals.load(std::memory_order_acquire) >= goal; });
}

static void recordLap(Run &run) {
  double time = now();
  run.profile[run.stage] += time - std::exchange(run.lapStart, time);
}

RELAYOUT_SUPPORT void relayoutBarrier(Run *run, int64_t thread,
                                      int64_t threads) {
  waitForAll(*run, threads);
  if (thread == 0 && run->profile) {
    recordLap(*run);
    run->profile += std::exchange(run->stage, 0) + 1;
  }
}

RELAYOUT_SUPPORT void relayoutFinishStage(Run *run, int64_t thread,
                                          int64_t team, int64_t stage) {
  if (team > 1)
    waitForAll(*run, team);
  if (thread == 0 && run->profile) {
    run->stage = stage;
    recordLap(*run);
  }
}

} // namespace relayout::runtime
