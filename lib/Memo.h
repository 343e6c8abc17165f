//===- Memo.h - Results that threads share ----------------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_MEMO_H
#define RELAYOUT_LIB_MEMO_H

#include <map>
#include <mutex>

namespace relayout {

/// Remembers what a pure function gave. It forgets all once it is large, so it
/// may live as long as the process.
template <typename Key, typename Result>
class Memo {
public:
  /// `compute` may itself ask for other results.
  template <typename Compute>
  Result get(Key key, Compute compute) {
    constexpr size_t kMaxResults = 20000;
    std::unique_lock lock(mutex);
    if (auto entry = results.find(key); entry != results.end())
      return entry->second;
    lock.unlock();
    Result result = compute();
    lock.lock();
    if (results.size() >= kMaxResults)
      results.clear();
    return results[std::move(key)] = std::move(result);
  }

private:
  std::map<Key, Result> results;
  std::mutex mutex;
};

} // namespace relayout

#endif // RELAYOUT_LIB_MEMO_H
