//===- Runtime.cpp - Run-time support of compiled models ------------------===//

#include "lib/runtime/Runtime.h"

#include "lib/runtime/Common.h"
#include "lib/runtime/Cpu.h"
#include "lib/runtime/CpuCount.h"
#include "lib/runtime/ThreadPool.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <utility>
#include <xmmintrin.h>

namespace relayout::runtime {

struct Model {
  const Program *program;
  ThreadPool pool;
  double *profile;
  /// Null unless `relayoutSizedCreate` made it.
  const SizedProgram *sized;
  Binding binding;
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
  std::atomic<int64_t> arrivals;
  /// The kernel of a tile that was last timed, counted from `profile`.
  int64_t stage;
  const int64_t *sizes;
};

static thread_local Message lastError;

static int fail(Status status, const char *cause) {
  std::snprintf(lastError.data(), lastError.size(), "%s", cause);
  return status;
}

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

static int create(const Program *program, const SizedProgram *sized,
                  int threads, Model **handle) {
  if (!handle)
    return fail(kInvalidArgument, "the handle is null");
  *handle = nullptr;
  if (threads < 0 || threads > kMaxThreads)
    return fail(kInvalidArgument, "the number of threads is out of range");
  if (!cpuSupports(static_cast<Isa>(program->isa)))
    return fail(kUnsupportedCpu, "this processor lacks the instruction set");
  void *memory = std::malloc(sizeof(Model) +
                             (sized ? Binding::countBytes(sized->sizes) : 0));
  if (!memory)
    return fail(kOutOfMemory, "out of memory");
  auto *model =
      new (memory) Model{program,
                         ThreadPool(threads ? threads : getDefaultThreads()),
                         nullptr,
                         sized,
                         {}};
  if (sized)
    model->binding.start(&sized->sizes, model + 1);
  // Start the threads now, so that the first run does not.
  if (!model->pool.run([](void *, int) {}, nullptr)) {
    relayoutDestroy(model);
    return fail(kNoThreads, "the system refused to start the threads");
  }
  *handle = model;
  return kSuccess;
}

static int runSamples(Model *handle, size_t batch, const void *const *inputs,
                      void *const *outputs, void *workspace, size_t bytes,
                      const int64_t *sizes) {
  if (!handle || batch > INT32_MAX)
    return fail(kInvalidArgument,
                "the handle is null, or the batch is too large");
  const Program *program = handle->program;
  if (hasNull(inputs, program->inputs) || hasNull(outputs, program->outputs))
    return fail(kInvalidArgument, "a tensor is null");
  if ((bytes && !workspace) ||
      reinterpret_cast<uintptr_t>(workspace) % kWorkspaceAlignment != 0)
    return fail(kInvalidArgument, "the workspace is null or misaligned");

  Run run{program,
          handle->pool.getSize(),
          static_cast<int64_t>(batch),
          inputs,
          outputs,
          workspace,
          handle->profile,
          handle->profile ? now() : 0,
          0,
          0,
          sizes};
  return handle->pool.run(runShare, &run)
             ? kSuccess
             : fail(kNoThreads, "the system refused to start the threads");
}

RELAYOUT_SUPPORT int relayoutCreate(const Program *program, int threads,
                                    Model **handle) {
  return create(program, nullptr, threads, handle);
}

RELAYOUT_SUPPORT size_t relayoutWorkspaceSize(const Model *handle) {
  return handle ? handle->program->workspaceBytes : 0;
}

RELAYOUT_SUPPORT int relayoutRun(Model *handle, size_t batch,
                                 const void *const *inputs,
                                 void *const *outputs, void *workspace) {
  return runSamples(handle, batch, inputs, outputs, workspace,
                    relayoutWorkspaceSize(handle), nullptr);
}

RELAYOUT_SUPPORT int relayoutSizedCreate(const SizedProgram *program,
                                         int threads, Model **handle) {
  if (program->fallback && !cpuSupports(static_cast<Isa>(program->program.isa)))
    program = program->fallback;
  return create(&program->program, program, threads, handle);
}

static int checkBound(const Model *handle) {
  return handle ? handle->binding.checkBound(lastError)
                : fail(kInvalidArgument, "the handle is null");
}

RELAYOUT_SUPPORT int relayoutSizedBind(Model *handle,
                                       const int64_t *const *shapes) {
  return handle ? handle->binding.bind(shapes, lastError) : checkBound(handle);
}

RELAYOUT_SUPPORT int relayoutSizedOutputShape(const Model *handle,
                                              size_t output, int64_t *shape) {
  return handle ? handle->binding.getOutputShape(output, shape, lastError)
                : checkBound(handle);
}

RELAYOUT_SUPPORT size_t relayoutSizedWorkspaceSize(const Model *handle) {
  if (!handle || !handle->binding.isBound)
    return 0;
  const SizedProgram &sized = *handle->sized;
  return (sized.countWorkspaceBytes
              ? sized.countWorkspaceBytes(handle->binding.values)
              : sized.program.workspaceBytes) +
         (handle->pool.getSize() - 1) * sized.scratchBytes;
}

RELAYOUT_SUPPORT int relayoutSizedRunBatch(Model *handle, size_t batch,
                                           const void *const *inputs,
                                           void *const *outputs,
                                           void *workspace) {
  if (int status = checkBound(handle))
    return status;
  return runSamples(handle, batch, inputs, outputs, workspace,
                    handle->program->workspaceBytes, handle->binding.values);
}

RELAYOUT_SUPPORT int relayoutSizedRun(Model *handle, const void *const *inputs,
                                      void *const *outputs, void *workspace) {
  if (int status = checkBound(handle))
    return status;
  return relayoutSizedRunBatch(
      handle, handle->binding.values[handle->sized->sizes.samples], inputs,
      outputs, workspace);
}

RELAYOUT_SUPPORT const char *relayoutSizedError() { return lastError.data(); }

RELAYOUT_SUPPORT const int64_t *relayoutGetSizes(const Run *run) {
  return run->sizes;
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
