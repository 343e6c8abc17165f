//===- Resources.h - The threads and memory of the parts --------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_PROVIDER_RESOURCES_H
#define RELAYOUT_TOOLS_PROVIDER_RESOURCES_H

#include "tools/provider/Library.h"

#include <atomic>
#include <mutex>

namespace relayout::provider {

/// Lends an object to each concurrent run.
template <typename T>
class Pool {
public:
  /// Calls `use` with one that is idle, or else with the one that `make` gives.
  template <typename Make, typename Use>
  void lend(const Make &make, const Use &use) {
    std::unique_lock lock(mutex);
    std::unique_ptr<T> own;
    if (!idle.empty()) {
      own = std::move(idle.back());
      idle.pop_back();
    }
    lock.unlock();
    if (!own)
      own = make();
    use(*own);
    lock.lock();
    idle.push_back(std::move(own));
  }

private:
  std::mutex mutex;
  std::vector<std::unique_ptr<T>> idle;
};

/// Runs compiled code on the host's own threads, so that none competes with
/// them. All parts share their workspaces.
class Resources {
public:
  Resources();

  /// Requires a handle whose sizes are bound.
  void run(Ort::KernelContext context, const Library &library, void *handle,
           const void *const *inputs, void *const *outputs);

private:
  class Workspace {
  public:
    Workspace() = default;
    Workspace(const Workspace &) = delete;
    ~Workspace();
    void *reserve(size_t wanted);

  private:
    void *pages = nullptr;
    size_t size = 0;
  };

  Pool<Workspace> workspaces;
  const int processors;
  /// The most threads that have come to one run. It is 0 before the first.
  std::atomic<int> mostThreads = 0;
};

} // namespace relayout::provider

#endif // RELAYOUT_TOOLS_PROVIDER_RESOURCES_H
