//===- Library.h - A compiled part, loaded ----------------------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_PROVIDER_LIBRARY_H
#define RELAYOUT_TOOLS_PROVIDER_LIBRARY_H

#include "tools/provider/MemoryFile.h"

#include <memory>

namespace relayout::provider {

class Library {
public:
  /// Throws unless it loads, and suits this processor.
  explicit Library(MemoryFile file);

  /// A handle has one thread, and borrows the others.
  using Handle = std::unique_ptr<void, void (*)(void *)>;
  Handle createHandle() const;
  /// Throws the calling thread's last error, unless `status` is good.
  void check(int status) const;
  std::string getBytes() const { return image.read(); }

  /// The entry points of these names.
  int (*bind)(void *, const int64_t *const *);
  int (*outputShape)(void *, size_t, int64_t *);
  size_t (*workspaceSize)(void *);
  int (*run)(void *, const void *const *, void *const *, void *);
  int (*borrow)(void *, int);
  void (*serve)(void *, int);
  void (*dismiss)(void *);
  const char *(*error)();

private:
  MemoryFile image;
  std::unique_ptr<void, int (*)(void *)> code;
  int (*create)(int, void **);
  void (*destroy)(void *);
};

} // namespace relayout::provider

#endif // RELAYOUT_TOOLS_PROVIDER_LIBRARY_H
