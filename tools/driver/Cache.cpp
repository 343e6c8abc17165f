//===- Cache.cpp - Compiling each model once ------------------------------===//

#include "tools/driver/Cache.h"

#include "tools/driver/Diagnostics.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/xxhash.h"

#include <fstream>

using namespace mlir;
using namespace relayout;
using llvm::MemoryBuffer;

namespace {
class KeyStream : public llvm::raw_ostream {
public:
  explicit KeyStream(StringRef setting) : raw_ostream(/*unbuffered=*/true) {
    *this << setting.size() << ' ' << setting;
  }
  std::string finish() {
    return llvm::toHex(hasher.final<Store::kKeyLength / 2>(),
                       /*LowerCase=*/true);
  }

private:
  void write_impl(const char *data, size_t size) override {
    hasher.update(StringRef(data, size));
    position += size;
  }
  uint64_t current_pos() const override { return position; }

  llvm::BLAKE3 hasher;
  uint64_t position = 0;
};
} // namespace

static std::string describeCompiler() {
  auto program = MemoryBuffer::getFile("/proc/self/exe", /*IsText=*/false,
                                       /*RequiresNullTerminator=*/false);
  return absl::StrCat(LLVM_VERSION_STRING, " ",
                      program ? llvm::xxh3_64bits((*program)->getBuffer()) : 0);
}

/// The target `host` follows its instructions and its caches.
static std::string describeProcessor() {
  std::ifstream file("/proc/cpuinfo");
  std::string text;
  for (std::string line; std::getline(file, line) && !line.empty();)
    if (llvm::is_contained(
            {"model name", "cache size", "flags", "CPU part", "Features"},
            StringRef(line).split(':').first.trim()))
      text += line;
  return text;
}

Cache::Cache(Store store, CompileOptions given, StringRef flags)
    : store(std::move(store)), options(std::move(given)),
      records(readRecords()) {
  // The thread count only chooses among records.
  setting = absl::StrCat(describeCompiler(), "\n", flags.str(), "\n",
                         options.target == "host" ? describeProcessor() : "",
                         "\n", options.records.empty() ? 0 : options.threads,
                         "\n", records);
}

std::string Cache::readRecords() const {
  auto file = MemoryBuffer::getFile(options.records);
  return file ? "records " + (*file)->getBuffer().str() : "";
}

std::string Cache::makeKey(StringRef file) const {
  KeyStream key(setting);
  key << "file " << file;
  return key.finish();
}

std::string Cache::makeKey(const Model &model) const {
  KeyStream key(setting);
  key << "module ";
  std::ignore = writeBytecodeToFile(*model.module, key);
  return key.finish();
}

std::unique_ptr<MemoryBuffer> Cache::get(StringRef key, Model model) const {
  std::unique_ptr<MemoryBuffer> library = find(key);
  if (library)
    return library;
  absl::Status status = store.reserve(key, [&](const std::string &path) {
    library = find(key);
    if (library || failed(writeCode(std::move(model), options, EmitKind::Shared,
                                    path, "")))
      return;
    auto made = MemoryBuffer::getFile(path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
    if (!made) {
      std::ignore = reportError(path + ": " + made.getError().message());
      return;
    }
    // The compiler has read the records again, and may have seen others.
    if (readRecords() != records || succeeded(report(store.add(key, path))))
      library = std::move(*made);
  });
  return failed(report(status)) ? nullptr : std::move(library);
}
