//===- Resources.cpp - The threads and memory of the parts ----------------===//
//
// A whole run is one parallel loop of the host. The first thread to arrive runs
// the part, and the others serve its kernels until it ends. A kernel's work
// goes to whichever threads are there, so one that is late, or busy with a
// concurrent run, delays nothing.
//
// The host does not tell a provider how many threads it has. So the first run
// has room for one on each processor, and later ones for as many as have come.
//
//===----------------------------------------------------------------------===//

#include "tools/provider/Resources.h"

#include "lib/runtime/CpuCount.h"
#include "lib/runtime/Threads.h"

using namespace relayout::provider;

Resources::Workspace::~Workspace() {
  if (pages)
    munmap(pages, size);
}

void *Resources::Workspace::reserve(size_t wanted) {
  if (wanted <= size)
    return pages;
  void *larger = mmap(nullptr, wanted, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (larger == MAP_FAILED)
    fail("cannot allocate a workspace of " + std::to_string(wanted) + " bytes");
  madvise(larger, wanted, MADV_HUGEPAGE);
  if (pages)
    munmap(pages, size);
  size = wanted;
  return pages = larger;
}

Resources::Resources()
    : processors(
          std::min<int>(runtime::countUsableCpus(), runtime::kMaxThreads)) {}

/// Calls `arrive` once on each thread that the host gives, up to `most`, with
/// the number of those before it. Returns their count.
template <typename Arrive>
static int gather(Ort::KernelContext context, int most, const Arrive &arrive) {
  static std::atomic<uint64_t> meetings = 0;
  struct Meeting {
    const Arrive &arrive;
    uint64_t number = ++meetings;
    std::atomic<int> count = 0;
  } meeting{arrive};
  context.ParallelFor(
      [](void *argument, size_t) {
        // A thread that has finished is given the steps that nobody has taken.
        thread_local uint64_t attended = 0;
        auto &own = *static_cast<Meeting *>(argument);
        if (std::exchange(attended, own.number) != own.number)
          own.arrive(own.count++);
      },
      most, /*num_batch=*/0, &meeting);
  return meeting.count;
}

void Resources::run(Ort::KernelContext context, const Library &library,
                    void *handle, const void *const *inputs,
                    void *const *outputs) {
  int known = mostThreads, threads = known ? known : processors;
  library.check(library.borrow(handle, threads));
  std::exception_ptr failure;
  workspaces.lend(std::make_unique<Workspace>, [&](Workspace &workspace) {
    void *memory = workspace.reserve(library.workspaceSize(handle));
    int count =
        gather(context, std::min(2 * threads, processors), [&](int own) {
          if (own > 0) {
            if (own < threads)
              library.serve(handle, own);
            return;
          }
          // No exception may pass through the host, and an error is its
          // thread's.
          try {
            library.check(library.run(handle, inputs, outputs, memory));
          } catch (...) {
            failure = std::current_exception();
          }
          library.dismiss(handle);
        });
    while (count > known && !mostThreads.compare_exchange_weak(known, count)) {
    }
  });
  if (failure)
    std::rethrow_exception(failure);
}
