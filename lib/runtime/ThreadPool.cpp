//===- ThreadPool.cpp - The threads of one model --------------------------===//

#include "lib/runtime/ThreadPool.h"

#include <climits>
#include <csignal>
#include <cstdlib>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utility>

using namespace relayout::runtime;

struct ThreadPool::Worker {
  ThreadPool *pool;
  int number;
  uint32_t seen;
  pthread_t thread;
};

static pthread_mutex_t poolsLock = PTHREAD_MUTEX_INITIALIZER;
static ThreadPool *firstPool = nullptr;

static void lockPools() { pthread_mutex_lock(&poolsLock); }
static void unlockPools() { pthread_mutex_unlock(&poolsLock); }

/// The C library drops these handlers when it unloads this code.
static void watchForks() {
  pthread_atfork(lockPools, unlockPools, ThreadPool::forgetAllThreads);
}

__attribute__((destructor)) static void onUnload() { ThreadPool::stopAll(); }

RELAYOUT_SUPPORT ThreadPool::ThreadPool(int size) : size(size) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watchForks);
  lockPools();
  nextPool = firstPool;
  firstPool = this;
  unlockPools();
}

RELAYOUT_SUPPORT ThreadPool::~ThreadPool() {
  lockPools();
  ThreadPool **link = &firstPool;
  while (*link != this)
    link = &(*link)->nextPool;
  *link = nextPool;
  unlockPools();
  stop();
}

RELAYOUT_SUPPORT void ThreadPool::stopAll() {
  lockPools();
  // A pool is busy here only if the process exits during a run.
  for (ThreadPool *pool = firstPool; pool; pool = pool->nextPool) {
    if (pthread_mutex_trylock(&pool->busy) != 0)
      continue;
    pool->stop();
    pthread_mutex_unlock(&pool->busy);
  }
  unlockPools();
}

RELAYOUT_SUPPORT void ThreadPool::forgetAllThreads() {
  for (ThreadPool *pool = firstPool; pool; pool = pool->nextPool) {
    pool->workerCount = 0;
    pool->sleepers = 0;
    pthread_mutex_init(&pool->busy, nullptr);
  }
  unlockPools();
}

RELAYOUT_SUPPORT void ThreadPool::post(Job next, void *nextArgument) {
  job = next;
  argument = nextArgument;
  unfinished = workerCount;
  ++posted;
  if (sleepers > 0)
    syscall(SYS_futex, &posted, FUTEX_WAKE_PRIVATE, INT_MAX);
}

RELAYOUT_SUPPORT void ThreadPool::work(int thread, uint32_t seen) {
  // Waking takes tens of microseconds, which a call that follows at once saves.
  constexpr double kAwakeSeconds = 200e-6;
  for (;; ++seen) {
    double bedtime = now() + kAwakeSeconds;
    spinUntil([&] { return posted != seen || now() > bedtime; });
    while (posted == seen) {
      ++sleepers;
      syscall(SYS_futex, &posted, FUTEX_WAIT_PRIVATE, seen, nullptr);
      --sleepers;
    }
    if (!job)
      return;
    job(argument, thread);
    --unfinished;
  }
}

RELAYOUT_SUPPORT bool ThreadPool::start() {
  if (!workers)
    workers = static_cast<Worker *>(std::calloc(size, sizeof(Worker)));
  auto body = [](void *self) -> void * {
    auto *worker = static_cast<Worker *>(self);
    worker->pool->work(worker->number, worker->seen);
    return nullptr;
  };

  // A thread inherits its mask, and the program's handlers are not ours to run.
  sigset_t all, callers;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &callers);
  for (; workers && workerCount < size - 1; ++workerCount) {
    Worker &worker = workers[workerCount];
    worker = {this, workerCount + 1, posted, {}};
    if (pthread_create(&worker.thread, nullptr, body, &worker) != 0)
      break;
  }
  pthread_sigmask(SIG_SETMASK, &callers, nullptr);

  if (workerCount == size - 1)
    return true;
  stop();
  return false;
}

RELAYOUT_SUPPORT void ThreadPool::stop() {
  post(nullptr, nullptr);
  for (; workerCount > 0; --workerCount)
    pthread_join(workers[workerCount - 1].thread, nullptr);
  std::free(std::exchange(workers, nullptr));
}

RELAYOUT_SUPPORT bool ThreadPool::run(Job next, void *nextArgument) {
  if (size == 1) {
    next(nextArgument, 0);
    return true;
  }
  pthread_mutex_lock(&busy);
  bool isStarted = workerCount > 0 || start();
  if (isStarted) {
    post(next, nextArgument);
    next(nextArgument, 0);
    spinUntil([&] { return unfinished == 0; });
  }
  pthread_mutex_unlock(&busy);
  return isStarted;
}
