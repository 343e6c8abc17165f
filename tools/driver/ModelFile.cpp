//===- ModelFile.cpp - Models in ONNX and MLIR files ----------------------===//

#include "tools/driver/ModelFile.h"

#include "dialects/onnx/ImportInputs.h"
#include "lib/Support.h"
#include "lib/text/Nesting.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace relayout;
using llvm::MemoryBuffer;

absl::StatusOr<std::map<std::string, Shape>>
relayout::parseShapes(StringRef flag, ArrayRef<std::string> texts) {
  std::map<std::string, Shape> shapes;
  for (StringRef text : texts) {
    auto [name, sizes] = text.rsplit('=');
    Shape shape;
    bool isValid = text.contains('=');
    for (StringRef size : llvm::split(sizes, 'x')) {
      int64_t &extent = shape.emplace_back(kDynamic);
      if (!llvm::Regex("^([?]|[A-Za-z_][A-Za-z0-9_]*)$").match(size))
        isValid &= !size.getAsInteger(10, extent) && extent >= 0;
    }
    if (!isValid)
      return invalid(flag.str(), " '", text.str(),
                     "' must be a name and sizes, as in "
                     "NAME=1x3x224x224 or NAME=Nx3x224x?");
    if (!shapes.emplace(name, shape).second)
      return invalid(flag.str(), " names '", name.str(), "' twice");
  }
  return shapes;
}

absl::StatusOr<TestFolder> TestFolder::open(const std::string &path) {
  TestFolder folder;
  std::vector<std::string> models;
  std::error_code error;
  for (llvm::sys::fs::directory_iterator entry(path, error), end;
       !error && entry != end; entry.increment(error)) {
    StringRef name = llvm::sys::path::filename(entry->path());
    if (name.starts_with("test_data_set_"))
      folder.dataSets.push_back(entry->path());
    // Archives from macOS have a hidden file beside each one.
    else if (name.ends_with_insensitive(".onnx") && !name.starts_with("."))
      models.push_back(entry->path());
  }
  if (error)
    return invalid(path, ": ", error.message());
  if (models.size() != 1)
    return invalid(path, ": is a directory, and has ", models.size(),
                   " .onnx files where a test's folder has one");
  folder.model = models[0];
  llvm::sort(folder.dataSets,
             [](StringRef a, StringRef b) { return a.compare_numeric(b) < 0; });
  return folder;
}

absl::StatusOr<std::unique_ptr<MemoryBuffer>>
relayout::readFile(StringRef path, bool isMapped) {
  auto buffer = MemoryBuffer::getFile(path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/true,
                                      /*IsVolatile=*/!isMapped);
  if (!buffer)
    return invalid("cannot read the file: ", buffer.getError().message());
  if ((*buffer)->getBufferSize() == 0)
    return invalid("the file is empty");
  return std::move(*buffer);
}

/// MLIR's parser reads UTF-8 without a byte-order mark.
static std::unique_ptr<MemoryBuffer>
decodeText(std::unique_ptr<MemoryBuffer> buffer) {
  StringRef text = buffer->getBuffer();
  ArrayRef<char> bytes(text.data(), text.size());
  std::string converted;
  if (llvm::hasUTF16ByteOrderMark(bytes) &&
      llvm::convertUTF16ToUTF8String(bytes, converted))
    text = converted;
  else if (!text.consume_front("\xEF\xBB\xBF"))
    return buffer;
  return MemoryBuffer::getMemBufferCopy(text, buffer->getBufferIdentifier());
}

static OwningOpRef<ModuleOp> parseMlir(std::unique_ptr<MemoryBuffer> buffer,
                                       MLIRContext *context) {
  DialectRegistry registry;
  registerCompilerDialects(registry);
  context->appendDialectRegistry(registry);
  buffer = decodeText(std::move(buffer));
  if (absl::Status status = isBytecode(*buffer)
                                ? absl::OkStatus()
                                : checkNesting(buffer->getBuffer());
      !status.ok()) {
    emitError(UnknownLoc::get(context), messageOf(status));
    return nullptr;
  }
  // Weights in bytecode stay in the buffer, which they share.
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(buffer), SMLoc());
  return parseSourceFile<ModuleOp>(sources, context);
}

FailureOr<Model>
relayout::loadModel(std::unique_ptr<MemoryBuffer> buffer, MLIRContext *context,
                    const nn::ImportOptions &options,
                    const std::function<void(PassManager &)> &instrument,
                    bool defersOpen) {
  Location loc = UnknownLoc::get(context);
  bool isMlir = buffer->getBufferIdentifier().ends_with_insensitive(".mlir") ||
                isBytecode(*buffer);
  if (isMlir && (!options.cutInputs.empty() || !options.cutOutputs.empty()))
    return emitError(loc) << "only an ONNX model can be cut";
  if (isMlir && !options.inputValues.empty())
    return emitError(loc) << "only an ONNX model takes --input-value";

  OwningOpRef<ModuleOp> module =
      isMlir       ? parseMlir(std::move(buffer), context)
      : defersOpen ? nn::importer::importInputsIfOpen(*buffer, context, options)
                   : nn::importOnnx(*buffer, context, options);
  if (!module)
    return failure();
  FailureOr<Model> model = makeModel(std::move(module));
  if (failed(model))
    return failure();
  model->instrument = instrument;
  if (failed(isMlir ? setInputShapes(*model, options.inputShapes)
                    : verify(*model->module)))
    return failure();
  return model;
}
