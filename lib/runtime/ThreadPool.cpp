//===- ThreadPool.cpp - The threads of one model --------------------------===//

#include "lib/runtime/ThreadPool.h"

#include <climits>
#include <csignal>
#include <cstdlib>
#include <linux/futex.h>
#include <new>
#include <optional>
#include <sys/syscall.h>
#include <unistd.h>
#include <utility>

using namespace relayout::runtime;

//===----------------------------------------------------------------------===//
// Waiting
//===----------------------------------------------------------------------===//

/// It spins first, as a kernel can take less time than waking a thread does. It
/// never yields: that gives a busy neighbour a whole time slice, where a thread
/// that slept gets its core back as soon as it is woken.
template <typename Condition>
void Doorbell::waitUntil(const Condition &holds) {
  constexpr double kAwakeSeconds = 200e-6;
  constexpr int kSpinsForEachLook = 64;
  std::optional<double> bedtime;
  while (!bedtime || now() < *bedtime) {
    for (int spins = 0; spins < kSpinsForEachLook; ++spins) {
      if (holds())
        return;
      pauseSpinning();
    }
    if (!bedtime)
      bedtime = now() + kAwakeSeconds;
  }
  uint32_t seen = rings;
  hasSleepers = true;
  if (!holds())
    syscall(SYS_futex, &rings, FUTEX_WAIT_PRIVATE, seen, nullptr);
}

RELAYOUT_SUPPORT void Doorbell::ring() {
  if (!hasSleepers || !hasSleepers.exchange(false))
    return;
  ++rings;
  syscall(SYS_futex, &rings, FUTEX_WAKE_PRIVATE, INT_MAX);
}

//===----------------------------------------------------------------------===//
// Taking parts
//===----------------------------------------------------------------------===//

namespace {
/// The parts from `first` to before `end`.
struct alignas(uint64_t) Parts {
  uint32_t first, end;
};
} // namespace

struct alignas(kCacheLineBytes) ThreadPool::Member {
  bool hasParts() const {
    Parts parts = untaken;
    return parts.first < parts.end;
  }
  std::optional<uint32_t> take(bool isOwner) {
    for (Parts parts = untaken; parts.first < parts.end;) {
      Parts rest = parts;
      uint32_t part = isOwner ? rest.first++ : --rest.end;
      if (untaken.compare_exchange_weak(parts, rest))
        return part;
    }
    return std::nullopt;
  }

  std::atomic<Parts> untaken;
  ThreadPool *pool;
  pthread_t thread;
};

RELAYOUT_SUPPORT void ThreadPool::takeParts(int thread) {
  for (int step = 0; step < size && (step == 0 || unfinished > 0); ++step) {
    Member &member = members[(thread + step) % size];
    int64_t done = 0;
    for (; std::optional<uint32_t> part = member.take(step == 0); ++done) {
      if (done == 0)
        setFloatMode(floatMode);
      job(argument, *part, thread);
    }
    if (done > 0 && unfinished.fetch_sub(done) == done && thread != 0)
      forCaller.ring();
  }
}

RELAYOUT_SUPPORT void ThreadPool::serve(int thread) {
  while (!isStopping) {
    forWorkers.waitUntil(
        [&] { return members[thread].hasParts() || isStopping; });
    takeParts(thread);
  }
}

RELAYOUT_SUPPORT void ThreadPool::run(Job next, const void *nextArgument,
                                      int64_t parts) {
  pthread_mutex_lock(&busy);
  if (!members)
    start();
  if (!members || (workerCount == 0 && !borrows)) {
    for (int64_t part = 0; part < parts; ++part)
      next(nextArgument, part, 0);
  } else {
    job = next;
    argument = nextArgument;
    floatMode = getFloatMode();
    unfinished.store(parts, std::memory_order_relaxed);
    auto getFirst = [&](int thread) {
      return static_cast<uint32_t>(thread * parts / size);
    };
    for (int thread = size; thread-- > 0;)
      members[thread].untaken.store({getFirst(thread), getFirst(thread + 1)},
                                    std::memory_order_release);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    forWorkers.ring();
    takeParts(0);
    while (unfinished > 0)
      forCaller.waitUntil([&] { return unfinished == 0; });
  }
  pthread_mutex_unlock(&busy);
}

//===----------------------------------------------------------------------===//
// Starting and stopping
//===----------------------------------------------------------------------===//

static pthread_mutex_t poolsLock = PTHREAD_MUTEX_INITIALIZER;
static ThreadPool *firstPool = nullptr;

static void lockPools() { pthread_mutex_lock(&poolsLock); }
static void unlockPools() { pthread_mutex_unlock(&poolsLock); }

/// The C library drops these handlers when it unloads this code.
static void watchForks() {
  pthread_atfork(lockPools, unlockPools, ThreadPool::forgetAllThreads);
}

__attribute__((destructor)) static void onUnload() { ThreadPool::stopAll(); }

RELAYOUT_SUPPORT ThreadPool::ThreadPool(int size, bool borrows)
    : size(size), borrows(borrows) {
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
    if (pool->borrows || pthread_mutex_trylock(&pool->busy) != 0)
      continue;
    pool->stop();
    pthread_mutex_unlock(&pool->busy);
  }
  unlockPools();
}

RELAYOUT_SUPPORT void ThreadPool::forgetAllThreads() {
  for (ThreadPool *pool = firstPool; pool; pool = pool->nextPool) {
    pool->workerCount = 0;
    pool->stop();
    pthread_mutex_init(&pool->busy, nullptr);
  }
  unlockPools();
}

RELAYOUT_SUPPORT bool ThreadPool::start() {
  members = static_cast<Member *>(
      std::aligned_alloc(alignof(Member), size * sizeof(Member)));
  if (!members)
    return false;
  for (int thread = 0; thread < size; ++thread)
    new (&members[thread]) Member{{}, this, {}};
  if (borrows)
    return true;
  auto body = [](void *self) -> void * {
    auto *member = static_cast<Member *>(self);
    member->pool->serve(static_cast<int>(member - member->pool->members));
    return nullptr;
  };

  // A thread inherits its mask, and the program's handlers are not ours to run.
  sigset_t all, callers;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &callers);
  for (; workerCount < size - 1; ++workerCount) {
    Member &worker = members[workerCount + 1];
    if (pthread_create(&worker.thread, nullptr, body, &worker) != 0)
      break;
  }
  pthread_sigmask(SIG_SETMASK, &callers, nullptr);
  return workerCount == size - 1;
}

RELAYOUT_SUPPORT void ThreadPool::admit() { isStopping = !members && !start(); }

RELAYOUT_SUPPORT void ThreadPool::dismiss() {
  isStopping = true;
  forWorkers.ring();
}

RELAYOUT_SUPPORT void ThreadPool::stop() {
  dismiss();
  for (; workerCount > 0; --workerCount)
    pthread_join(members[workerCount].thread, nullptr);
  isStopping = false;
  std::free(std::exchange(members, nullptr));
}
