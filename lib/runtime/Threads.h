//===- Threads.h - How kernels reach their threads --------------*- C++ -*-===//
//
// Generated code calls these by name, and so docs/embedding.md states them as
// an interface. Null threads stand for the caller alone.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_LIB_RUNTIME_THREADS_H
#define RELAYOUT_LIB_RUNTIME_THREADS_H

#include <cstdint>

namespace relayout::runtime {

struct Threads;

inline constexpr int kMaxThreads = 1024;

/// Computes one of `parts` about equal parts of a kernel's result.
using Kernel = void(const void *arguments, int64_t part, int64_t parts);
/// Runs the kernels of the tiles from `first` to before `end`, in the scratch
/// at `slot`.
using Tiles = void(const void *arguments, int64_t first, int64_t end,
                   int64_t slot, Threads *threads);

extern "C" {
/// Returns a `Status`. With a `count` of 0 it takes as many as can run at once.
int relayoutStartThreads(int count, Threads **threads);
int relayoutCountThreads(const Threads *threads);
void relayoutStopThreads(Threads *threads);
/// Makes later kernels add their time to their entry of `seconds`.
void relayoutTimeKernels(Threads *threads, double *seconds);

/// Replaces `*threads`, unless they are as asked for, by `count` that the host
/// lends. Until they are dismissed, each but the first may call
/// `relayoutServe`.
int relayoutBorrowThreads(int count, Threads **threads);
void relayoutServe(Threads *threads, int thread);
void relayoutDismissThreads(Threads *threads);

/// `call` is its entry in a profile.
void relayoutRunKernel(Threads *threads, Kernel *kernel, const void *arguments,
                       int64_t call);
void relayoutRunTiles(Threads *threads, Tiles *tiles, const void *arguments,
                      int64_t count);
}

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_THREADS_H
