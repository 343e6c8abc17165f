//===- Threads.cpp - How kernels reach their threads ----------------------===//

#include "lib/runtime/Threads.h"

#include "lib/runtime/CpuCount.h"
#include "lib/runtime/Runtime.h"
#include "lib/runtime/ThreadPool.h"

#include <cstdlib>
#include <new>
#include <utility>

namespace relayout::runtime {

namespace {
/// Gives each moment of the calling thread to the kernel that it last ran.
struct Stopwatch {
  void lap(int64_t next) {
    double time = now();
    seconds[call = next] += time - std::exchange(start, time);
  }

  double *seconds;
  double start;
  int64_t call;
};
} // namespace

struct Threads {
  /// Null within a tile that one thread has to itself.
  ThreadPool *pool;
  Stopwatch *stopwatch;
};

namespace {
struct OwnThreads : Threads {
  OwnThreads(int count, bool borrows)
      : Threads{&own, nullptr}, own(count, borrows) {}

  Stopwatch watch{};
  ThreadPool own;
};
} // namespace

static int getDefaultThreads() {
  // The variable may be a list, whose first entry is for the outermost level.
  const char *given = std::getenv("OMP_NUM_THREADS");
  int64_t count = given ? std::strtoll(given, nullptr, 10) : 0;
  return static_cast<int>(
      std::min<int64_t>(count > 0 ? count : countUsableCpus(), kMaxThreads));
}

static int start(int count, bool borrows, Threads **threads) {
  *threads = nullptr;
  if (count < 0 || count > kMaxThreads)
    return kInvalidArgument;
  void *memory = std::aligned_alloc(alignof(OwnThreads), sizeof(OwnThreads));
  if (!memory)
    return kOutOfMemory;
  *threads =
      new (memory) OwnThreads(count ? count : getDefaultThreads(), borrows);
  if ((*threads)->pool->start())
    return kSuccess;
  relayoutStopThreads(std::exchange(*threads, nullptr));
  return kNoThreads;
}

RELAYOUT_SUPPORT int relayoutStartThreads(int count, Threads **threads) {
  return start(count, /*borrows=*/false, threads);
}

RELAYOUT_SUPPORT int relayoutBorrowThreads(int count, Threads **threads) {
  if (count != relayoutCountThreads(*threads)) {
    Threads *borrowed = nullptr;
    if (int status = start(count, /*borrows=*/true, &borrowed))
      return status;
    relayoutStopThreads(std::exchange(*threads, borrowed));
  }
  (*threads)->pool->admit();
  return kSuccess;
}

RELAYOUT_SUPPORT void relayoutServe(Threads *threads, int thread) {
  FloatMode hosts = getFloatMode();
  threads->pool->serve(thread);
  setFloatMode(hosts);
}

RELAYOUT_SUPPORT void relayoutDismissThreads(Threads *threads) {
  threads->pool->dismiss();
}

RELAYOUT_SUPPORT int relayoutCountThreads(const Threads *threads) {
  return threads && threads->pool ? threads->pool->getSize() : 1;
}

RELAYOUT_SUPPORT void relayoutStopThreads(Threads *threads) {
  if (threads)
    static_cast<OwnThreads *>(threads)->~OwnThreads();
  std::free(threads);
}

RELAYOUT_SUPPORT void relayoutTimeKernels(Threads *threads, double *seconds) {
  Stopwatch &watch = static_cast<OwnThreads *>(threads)->watch;
  watch = {seconds, now(), 0};
  threads->stopwatch = seconds ? &watch : nullptr;
}

template <typename Body>
static void share(ThreadPool &pool, int64_t parts, const Body &body) {
  pool.run([](const void *self, int64_t part,
              int thread) { (*static_cast<const Body *>(self))(part, thread); },
           &body, parts);
}

RELAYOUT_SUPPORT void relayoutRunKernel(Threads *threads, Kernel *kernel,
                                        const void *arguments, int64_t call) {
  // More parts even out threads of different speeds, and each costs a call.
  constexpr int64_t kPartsForEachThread = 8;
  if (int count = relayoutCountThreads(threads); count == 1) {
    kernel(arguments, 0, 1);
  } else {
    int64_t parts = count * kPartsForEachThread;
    share(*threads->pool, parts,
          [=](int64_t part, int) { kernel(arguments, part, parts); });
  }
  if (threads && threads->stopwatch)
    threads->stopwatch->lap(call);
}

/// A tile is one part, so its kernels need no waiting between them. Those that
/// do not divide among the threads are instead shared kernel by kernel.
RELAYOUT_SUPPORT void relayoutRunTiles(Threads *threads, Tiles *tiles,
                                       const void *arguments, int64_t count) {
  int size = relayoutCountThreads(threads);
  int64_t whole = size == 1 ? 0 : count - count % size;
  tiles(arguments, whole, count, 0, threads);
  if (whole == 0)
    return;
  Threads alone{nullptr, threads->stopwatch};
  share(*threads->pool, whole, [=, &alone](int64_t tile, int thread) {
    tiles(arguments, tile, tile + 1, thread, thread == 0 ? &alone : nullptr);
  });
  if (Stopwatch *stopwatch = threads->stopwatch)
    stopwatch->lap(stopwatch->call);
}

} // namespace relayout::runtime
