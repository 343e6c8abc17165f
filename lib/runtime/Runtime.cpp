//===- Runtime.cpp - Run-time support of compiled models ------------------===//

#include "lib/runtime/Runtime.h"

#include "lib/runtime/Common.h"
#include "lib/runtime/Cpu.h"

#include <atomic>
#include <cstdlib>
#include <sched.h>
#include <xmmintrin.h>

// OpenMP is called through the GNU entry points, which both libgomp and libomp
// export, so that a model links with whichever its program already uses.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void GOMP_parallel(void (*body)(void *), void *data, unsigned threads,
                   unsigned flags);
int omp_get_max_threads();
int omp_get_num_threads();
int omp_get_thread_num();
}
// NOLINTEND(readability-identifier-naming)

namespace relayout::runtime {

struct Model {
  const Program *program;
  int threads;
  double *profile;
};

struct Team {
  const Program *program;
  int64_t batch;
  const void *const *inputs;
  void *const *outputs;
  void *workspace;
  double *profile;
  double lapStart;
  std::atomic<int64_t> arrivals;
};

static void runShare(Team &team, int thread, int threads) {
  // Denormals are read and written as zero, since they can be far slower.
  constexpr unsigned kMaskedExceptionsAndNoDenormals = 0x9fc0;
  unsigned callersMode = _mm_getcsr();
  _mm_setcsr(kMaskedExceptionsAndNoDenormals);
  for (int64_t sample = 0; sample < team.batch; ++sample)
    team.program->run(team.inputs, team.outputs, sample, team.workspace, &team,
                      thread, threads);
  _mm_setcsr(callersMode);
}

RELAYOUT_SUPPORT int relayoutCreate(const Program *program, int threads,
                                    Model **handle) {
  if (!handle)
    return kInvalidArgument;
  *handle = nullptr;
  if (threads < 0 || threads > kMaxThreads)
    return kInvalidArgument;
  if (!cpuSupports(static_cast<Isa>(program->isa)))
    return kUnsupportedCpu;
  auto *model = static_cast<Model *>(std::malloc(sizeof(Model)));
  if (!model)
    return kOutOfMemory;
  *model = {program, threads ? threads : omp_get_max_threads(), nullptr};
  // Start the threads now, so that the first run does not.
  if (model->threads > 1)
    GOMP_parallel([](void *) {}, nullptr, model->threads, 0);
  *handle = model;
  return kSuccess;
}

RELAYOUT_SUPPORT size_t relayoutWorkspaceSize(const Model *handle) {
  return handle ? handle->program->workspaceBytes : 0;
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

  Team team{
      program,         static_cast<int64_t>(batch), inputs, outputs, workspace,
      handle->profile, handle->profile ? now() : 0, 0};
  if (handle->threads == 1) {
    runShare(team, 0, 1);
    return kSuccess;
  }
  GOMP_parallel(
      [](void *shared) {
        runShare(*static_cast<Team *>(shared), omp_get_thread_num(),
                 omp_get_num_threads());
      },
      &team, handle->threads, 0);
  return kSuccess;
}

RELAYOUT_SUPPORT void relayoutDestroy(Model *handle) { std::free(handle); }

RELAYOUT_SUPPORT void relayoutProfile(Model *handle, double *seconds) {
  handle->profile = seconds;
}

RELAYOUT_SUPPORT void relayoutBarrier(Team *team, int64_t thread,
                                      int64_t threads) {
  // Kernels can take microseconds, which is less than OpenMP's own barrier
  // spends in the operating system. The count only grows, so needs no reset.
  constexpr int kSpinsBeforeYield = 2000;
  int64_t arrival = team->arrivals.fetch_add(1, std::memory_order_acq_rel);
  int64_t goal = (arrival / threads + 1) * threads;
  int spins = 0;
  while (team->arrivals.load(std::memory_order_acquire) < goal) {
    if (spins == kSpinsBeforeYield) {
      sched_yield();
    } else {
      ++spins;
      _mm_pause();
    }
  }
  if (thread == 0 && team->profile) {
    double time = now();
    *team->profile++ += time - team->lapStart;
    team->lapStart = time;
  }
}

} // namespace relayout::runtime
