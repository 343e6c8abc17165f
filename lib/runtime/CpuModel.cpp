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
  /// For the bound sizes.
  int64_t batch, mostSamples;
  int64_t workspaceBytes, scratchBytes;
};

static thread_local Message lastError;

static int fail(int status, const char *cause) {
  std::snprintf(lastError.data(), lastError.size(), "%s", cause);
  return status;
}

RELAYOUT_SUPPORT const char *relayoutCpuError() { return lastError.data(); }

/// The workspace holds the largest slice, so it is the same for every batch.
static void planSlices(CpuModel &model) {
  const CpuProgram &program = *model.program;
  Binding &binding = model.binding;
  StandardFloatMode rounding;
  model.batch = binding.findBatch();
  model.mostSamples = binding.fitSlice(INT64_MAX, [&](const int64_t *sizes) {
    return program.workspace.at(sizes);
  });
  auto findMost = [&](const Bytes &bytes) {
    return std::max(bytes.at(binding.select(model.mostSamples)),
                    model.batch == kWhole ? bytes.at(binding.values) : 0);
  };
  model.workspaceBytes = findMost(program.workspace);
  model.scratchBytes = findMost(program.scratch);
}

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
  if (model->binding.isBound)
    planSlices(*model);
  *handle = model;
  return kSuccess;
}

static int checkBound(const CpuModel *handle) {
  return handle ? handle->binding.checkBound(lastError)
                : fail(kInvalidArgument, "the handle is null");
}

RELAYOUT_SUPPORT int relayoutCpuBind(CpuModel *handle,
                                     const int64_t *const *shapes) {
  int status =
      handle ? handle->binding.bind(shapes, lastError) : checkBound(handle);
  if (status == kSuccess)
    planSlices(*handle);
  return status;
}

RELAYOUT_SUPPORT int relayoutCpuOutputShape(const CpuModel *handle,
                                            size_t output, int64_t *shape) {
  return handle ? handle->binding.getOutputShape(output, shape, lastError)
                : checkBound(handle);
}

RELAYOUT_SUPPORT size_t relayoutCpuWorkspaceSize(const CpuModel *handle) {
  // A host may lend another number of threads after binding.
  return handle ? handle->workspaceBytes +
                      (relayoutCountThreads(handle->threads) - 1) *
                          handle->scratchBytes
                : 0;
}

static int run(CpuModel *handle, int64_t batch, const void *const *inputs,
               void *const *outputs, void *workspace) {
  const CpuProgram &program = *handle->program;
  if (handle->binding.lacksTensor(batch, inputs, outputs))
    return fail(kInvalidArgument, "a tensor is null");
  if ((!workspace && handle->workspaceBytes > 0) ||
      reinterpret_cast<uintptr_t>(workspace) % kWorkspaceAlignment != 0)
    return fail(kInvalidArgument, "the workspace is null or misaligned");

  if (handle->profile)
    relayoutTimeKernels(handle->threads, handle->profile);
  StandardFloatMode rounding;
  forEachSlice(batch, handle->mostSamples, [&](int64_t first, int64_t samples) {
    program.run(inputs, outputs, first, workspace,
                handle->binding.select(samples), handle->reports,
                handle->threads);
    return kSuccess;
  });
  return program.checks.findFailure(handle->reports, handle->seenFailures,
                                    lastError)
             ? kInvalidArgument
             : kSuccess;
}

RELAYOUT_SUPPORT int relayoutCpuRun(CpuModel *handle, const void *const *inputs,
                                    void *const *outputs, void *workspace) {
  if (int status = checkBound(handle))
    return status;
  return run(handle, handle->batch, inputs, outputs, workspace);
}

RELAYOUT_SUPPORT int relayoutCpuRunBatch(CpuModel *handle, size_t batch,
                                         const void *const *inputs,
                                         void *const *outputs,
                                         void *workspace) {
  if (int status = checkBound(handle))
    return status;
  return batch > INT32_MAX ? fail(kInvalidArgument, "the batch is too large")
                           : run(handle, static_cast<int64_t>(batch), inputs,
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
