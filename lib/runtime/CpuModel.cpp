//===- CpuModel.cpp - Running a model on the processor --------------------===//

#include "lib/runtime/CpuModel.h"

#include "lib/runtime/Runtime.h"

#include <cstdlib>
#include <utility>

namespace relayout::runtime {

/// Its reports, the failures seen of each and its sizes follow it in memory.
struct CpuModel {
  const CpuProgram *program;
  Threads *threads;
  double *profile;
  Binding binding;
  IndexReport *reports;
  int64_t *seenFailures;
};

static thread_local Message lastError;

static int fail(int status, const char *cause) {
  std::snprintf(lastError.data(), lastError.size(), "%s", cause);
  return status;
}

RELAYOUT_SUPPORT const char *relayoutCpuError() { return lastError.data(); }

RELAYOUT_SUPPORT int relayoutCpuCreate(const CpuProgram *program, int threads,
                                       CpuModel **handle) {
  if (!handle)
    return fail(kInvalidArgument, "the handle is null");
  *handle = nullptr;
  if (threads < 0 || threads > kMaxThreads)
    return fail(kInvalidArgument, "the number of threads is out of range");
  while (program && !cpuSupports(program->isa))
    program = program->fallback;
  if (!program)
    return fail(kUnsupportedCpu, "this processor lacks the instruction set");

  int64_t checks = program->checks.count;
  auto *model = static_cast<CpuModel *>(std::calloc(
      1, sizeof(CpuModel) + checks * (sizeof(IndexReport) + sizeof(int64_t)) +
             Binding::countBytes(program->sizes)));
  if (!model)
    return fail(kOutOfMemory, "out of memory");
  model->program = program;
  model->reports = reinterpret_cast<IndexReport *>(model + 1);
  model->seenFailures = reinterpret_cast<int64_t *>(model->reports + checks);
  model->binding.start(&program->sizes, model->seenFailures + checks);
  if (int status = relayoutStartThreads(threads, &model->threads)) {
    std::free(model);
    return fail(status, "the system refused to start the threads");
  }
  *handle = model;
  return kSuccess;
}

static int checkBound(const CpuModel *handle) {
  return handle ? handle->binding.checkBound(lastError)
                : fail(kInvalidArgument, "the handle is null");
}

RELAYOUT_SUPPORT int relayoutCpuBind(CpuModel *handle,
                                     const int64_t *const *shapes) {
  return handle ? handle->binding.bind(shapes, lastError) : checkBound(handle);
}

RELAYOUT_SUPPORT int relayoutCpuOutputShape(const CpuModel *handle,
                                            size_t output, int64_t *shape) {
  return handle ? handle->binding.getOutputShape(output, shape, lastError)
                : checkBound(handle);
}

RELAYOUT_SUPPORT size_t relayoutCpuWorkspaceSize(const CpuModel *handle) {
  if (!handle || !handle->binding.isBound)
    return 0;
  const CpuProgram &program = *handle->program;
  const int64_t *sizes = handle->binding.values;
  StandardFloatMode rounding;
  return program.workspace.at(sizes) +
         (relayoutCountThreads(handle->threads) - 1) *
             program.scratch.at(sizes);
}

RELAYOUT_SUPPORT int relayoutCpuRunBatch(CpuModel *handle, size_t batch,
                                         const void *const *inputs,
                                         void *const *outputs,
                                         void *workspace) {
  if (int status = checkBound(handle))
    return status;
  const CpuProgram &program = *handle->program;
  if (batch > INT32_MAX)
    return fail(kInvalidArgument, "the batch is too large");
  if (handle->binding.lacksTensor(batch, inputs, outputs))
    return fail(kInvalidArgument, "a tensor is null");
  if ((!workspace && relayoutCpuWorkspaceSize(handle) > 0) ||
      reinterpret_cast<uintptr_t>(workspace) % kWorkspaceAlignment != 0)
    return fail(kInvalidArgument, "the workspace is null or misaligned");

  if (handle->profile)
    relayoutTimeKernels(handle->threads, handle->profile);
  StandardFloatMode rounding;
  for (int64_t sample = 0; std::cmp_less(sample, batch); ++sample)
    program.run(inputs, outputs, sample, workspace, handle->binding.values,
                handle->reports, handle->threads);
  return program.checks.findFailure(handle->reports, handle->seenFailures,
                                    lastError)
             ? kInvalidArgument
             : kSuccess;
}

RELAYOUT_SUPPORT int relayoutCpuRun(CpuModel *handle, const void *const *inputs,
                                    void *const *outputs, void *workspace) {
  if (int status = checkBound(handle))
    return status;
  return relayoutCpuRunBatch(
      handle, handle->binding.values[handle->program->sizes.samples], inputs,
      outputs, workspace);
}

RELAYOUT_SUPPORT void relayoutCpuDestroy(CpuModel *handle) {
  if (handle)
    relayoutStopThreads(handle->threads);
  std::free(handle);
}

RELAYOUT_SUPPORT int relayoutCpuBorrow(CpuModel *handle, int threads) {
  int status = relayoutBorrowThreads(threads, &handle->threads);
  return status ? fail(status, "the threads cannot be borrowed") : kSuccess;
}

RELAYOUT_SUPPORT void relayoutCpuServe(CpuModel *handle, int thread) {
  relayoutServe(handle->threads, thread);
}

RELAYOUT_SUPPORT void relayoutCpuDismiss(CpuModel *handle) {
  relayoutDismissThreads(handle->threads);
}

RELAYOUT_SUPPORT void relayoutCpuProfile(CpuModel *handle, double *seconds) {
  handle->profile = seconds;
  relayoutTimeKernels(handle->threads, seconds);
}

} // namespace relayout::runtime
