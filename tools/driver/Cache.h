//===- Cache.h - Compiling each model once ----------------------*- C++ -*-===//
//
// The Python package and the provider both get their libraries here. A key
// covers only what the compiler has already read, so no file that changes
// meanwhile can put one model's code under another's key.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_TOOLS_DRIVER_CACHE_H
#define RELAYOUT_TOOLS_DRIVER_CACHE_H

#include "passes/emit/Compiler.h"
#include "tools/driver/Store.h"

namespace relayout {

class Cache {
public:
  /// `flags` must spell out all of `options` but the records and the threads.
  Cache(Store store, CompileOptions options, llvm::StringRef flags);

  /// The key of a model that a file holds whole, and that of any model.
  std::string makeKey(llvm::StringRef file) const;
  std::string makeKey(const Model &model) const;

  /// The library for a key, or null.
  std::unique_ptr<llvm::MemoryBuffer> find(llvm::StringRef key) const {
    return store.read(key);
  }
  /// The same, but it compiles the model unless another process has done so.
  /// Errors have been printed.
  std::unique_ptr<llvm::MemoryBuffer> get(llvm::StringRef key,
                                          Model model) const;

private:
  std::string readRecords() const;

  Store store;
  CompileOptions options;
  std::string records;
  /// All that decides the code, apart from the model.
  std::string setting;
};

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_CACHE_H
