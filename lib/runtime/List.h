//===- List.h - A growing array without the C++ library ---------*- C++ -*-===//

#ifndef RELAYOUT_LIB_RUNTIME_LIST_H
#define RELAYOUT_LIB_RUNTIME_LIST_H

#include <cstdint>
#include <cstdlib>

namespace relayout::runtime {

/// For elements that can be copied as bytes. Running out of memory is
/// remembered, so that a run of additions needs one check.
template <typename T>
class __attribute__((visibility("hidden"))) List {
public:
  List() = default;
  List(const List &) = delete;
  List &operator=(const List &) = delete;
  ~List() { std::free(static_cast<void *>(items)); }

  void add(const T &item) {
    if (count == capacity) {
      int64_t more = 2 * capacity + 16;
      void *moved = std::realloc(static_cast<void *>(items), more * sizeof(T));
      if (!moved) {
        hasLoss = true;
        return;
      }
      items = static_cast<T *>(moved);
      capacity = more;
    }
    items[count++] = item;
  }
  void fill(int64_t size, const T &item) {
    clear();
    for (int64_t i = 0; i < size; ++i)
      add(item);
  }
  void clear() {
    count = 0;
    hasLoss = false;
  }

  /// Whether it has all that was added.
  bool isWhole() const { return !hasLoss; }
  int64_t size() const { return count; }
  T *begin() const { return items; }
  T *end() const { return items + count; }
  T &operator[](int64_t index) const { return items[index]; }

private:
  T *items = nullptr;
  int64_t count = 0, capacity = 0;
  bool hasLoss = false;
};

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_LIST_H
