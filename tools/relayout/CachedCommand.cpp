//===- CachedCommand.cpp - relayout cached --------------------------------===//

#include "passes/emit/OutputFile.h"
#include "tools/driver/Cache.h"
#include "tools/driver/Diagnostics.h"
#include "tools/relayout/CompilingCommand.h"

using namespace mlir;
using namespace relayout;

namespace {
class CachedCommand : public CompilingCommand {
public:
  CachedCommand()
      : CompilingCommand("cached", "Print a model's library from the cache, "
                                   "compiling it if it is not there") {}

protected:
  LogicalResult runOnFile(std::unique_ptr<llvm::MemoryBuffer> file,
                          MLIRContext &context) override;

private:
  LogicalResult run(Model &model) override;

  std::optional<Cache> cache;
  std::string fileKey;
};
} // namespace

static LogicalResult print(const std::unique_ptr<llvm::MemoryBuffer> &library) {
  if (!library)
    return failure();
  return report(writeFiles(OutputFile(
      "-", [&](raw_ostream &stream) { stream << library->getBuffer(); })));
}

LogicalResult CachedCommand::runOnFile(std::unique_ptr<llvm::MemoryBuffer> file,
                                       MLIRContext &context) {
  FailureOr<CompileOptions> options = getOptions();
  absl::StatusOr<Store> store = Store::open();
  if (failed(options) || failed(report(store.status())))
    return failure();
  cache.emplace(*std::move(store), *options, describeFlags());
  // This saves importing the model.
  if (!hasImportFlags()) {
    fileKey = cache->makeKey(file->getBuffer());
    if (std::unique_ptr<llvm::MemoryBuffer> library = cache->find(fileKey))
      return print(library);
  }
  return Command::runOnFile(std::move(file), context);
}

LogicalResult CachedCommand::run(Model &model) {
  std::string key =
      fileKey.empty() || sources.size() > 1 ? cache->makeKey(model) : fileKey;
  return print(cache->get(key, std::move(model)));
}

static CachedCommand cachedCommand;
