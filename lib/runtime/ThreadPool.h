//===- ThreadPool.h - The threads of one model ------------------*- C++ -*-===//
//
// A model lives in someone else's process, which may fork or unload it at any
// time between calls. So a pool is either started or stopped, and starts again
// whenever it is needed: a forked child finds every pool stopped, and unloading
// the library stops them all. Workers take no signals, and sleep when idle.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_LIB_RUNTIME_THREADPOOL_H
#define RELAYOUT_LIB_RUNTIME_THREADPOOL_H

#include "lib/runtime/Common.h"

#include <atomic>
#include <pthread.h>
#include <sched.h>

namespace relayout::runtime {

class __attribute__((visibility("hidden"))) ThreadPool {
public:
  using Job = void (*)(void *argument, int thread);

  /// `size` counts the calling thread.
  explicit ThreadPool(int size);
  ~ThreadPool();
  ThreadPool(const ThreadPool &) = delete;
  ThreadPool &operator=(const ThreadPool &) = delete;

  int getSize() const { return size; }

  /// Runs `job` on every thread, with the caller as thread 0, and waits for
  /// them. Returns false, having run nothing, if the threads cannot be started.
  bool run(Job job, void *argument);

  /// What the process does to all pools.
  static void stopAll();
  static void forgetAllThreads();

private:
  struct Worker;

  bool start();
  void stop();
  void post(Job next, void *nextArgument);
  void work(int thread, uint32_t seen);

  const int size;
  Worker *workers = nullptr;
  /// 0 while the pool is stopped.
  int workerCount = 0;
  /// Held for the whole of a job.
  pthread_mutex_t busy = PTHREAD_MUTEX_INITIALIZER;

  /// A null job ends the workers.
  Job job = nullptr;
  void *argument = nullptr;
  /// The jobs so far, which is the word that workers sleep on.
  std::atomic<uint32_t> posted = 0;
  std::atomic<int> sleepers = 0, unfinished = 0;

  ThreadPool *nextPool;
};

/// Waits for another thread of the same job, which is expected soon.
template <typename Condition>
void spinUntil(const Condition &isDone) {
  constexpr int kSpinsBeforeYield = 2000;
  for (int spins = 0; spins < kSpinsBeforeYield; ++spins) {
    if (isDone())
      return;
    __builtin_ia32_pause();
  }
  while (!isDone())
    sched_yield();
}

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_THREADPOOL_H
