//===- ThreadPool.h - The threads of one model ------------------*- C++ -*-===//
//
// A job has numbered parts, and whichever thread is running takes them. Each
// thread starts on its own run of parts, so that it tends to read what it wrote
// in the job before. It then takes what is left of the others', from the end.
// With 12 parts, while another process has the core of thread 2:
//
//   thread 0   0  1  2  3   11  9
//   thread 1   4  5  6  7   10  8
//   thread 2
//
// So a job waits only for threads that hold a part. One that holds none never
// touches the job, which may be over long before that thread runs again.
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

namespace relayout::runtime {

inline constexpr size_t kCacheLineBytes = 64;

/// Where threads wait for a condition that another thread will make true.
class RELAYOUT_SUPPORT_CLASS Doorbell {
public:
  template <typename Condition>
  void waitUntil(const Condition &holds);
  /// Follows each change that may make the condition true.
  void ring();

private:
  alignas(kCacheLineBytes) std::atomic<bool> hasSleepers = false;
  /// The word that they sleep on.
  std::atomic<uint32_t> rings = 0;
};

class RELAYOUT_SUPPORT_CLASS ThreadPool {
public:
  using Job = void (*)(const void *argument, int64_t part, int thread);

  /// `size` counts the calling thread. A pool that `borrows` starts no workers.
  ThreadPool(int size, bool borrows);
  ~ThreadPool();
  ThreadPool(const ThreadPool &) = delete;
  ThreadPool &operator=(const ThreadPool &) = delete;

  int getSize() const { return size; }

  /// Whether the system gave it all its threads. It works with fewer too.
  bool start();
  /// Runs `job` once for each of its `parts`. The caller is thread 0.
  void run(Job job, const void *argument, int64_t parts);

  /// Between `admit` and `dismiss`, a host may lend each of its threads from 1
  /// on by calling `serve`, which returns at the dismissal. Any may stay away.
  void admit();
  void serve(int thread);
  void dismiss();

  /// What the process does to all pools.
  static void stopAll();
  static void forgetAllThreads();

private:
  struct Member;

  void stop();
  void takeParts(int thread);

  const int size;
  const bool borrows;
  /// One for each thread. Null while the pool is stopped.
  Member *members = nullptr;
  int workerCount = 0;
  /// Held for the whole of a job.
  pthread_mutex_t busy = PTHREAD_MUTEX_INITIALIZER;
  ThreadPool *nextPool;
  std::atomic<bool> isStopping = false;

  /// A worker reads these only while it holds a part.
  alignas(kCacheLineBytes) Job job = nullptr;
  const void *argument = nullptr;
  FloatMode floatMode = 0;

  alignas(kCacheLineBytes) std::atomic<int64_t> unfinished = 0;
  Doorbell forWorkers, forCaller;
};

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_THREADPOOL_H
