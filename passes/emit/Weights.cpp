//===- Weights.cpp - Constants that bypass LLVM IR ------------------------===//

#include "passes/emit/Weights.h"

#include "dialects/nn/Constants.h"
#include "lib/Support.h"
#include "lib/runtime/Runtime.h"
#include "passes/emit/HostCode.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/FormatVariadic.h"

#include <deque>

using namespace mlir;
using namespace relayout;

Weights::Weights(ModuleOp module, const CompileOptions &options)
    : start(StringAttr::get(module.getContext(),
                            getGraphName(options) + "_weights")) {
  offsets[start] = 0;
  for (auto global : module.getOps<memref::GlobalOp>()) {
    MemRefType type = global.getType();
    offsets[global.getSymNameAttr()] = bytes;
    bytes += roundUp(type.getNumElements() * type.getElementTypeBitWidth() / 8,
                     runtime::kWorkspaceAlignment);
  }
}

FailureOr<Weights> Weights::take(ModuleOp module,
                                 const CompileOptions &options) {
  Weights weights(module, options);
  for (auto global : module.getOps<memref::GlobalOp>()) {
    ElementsAttr value = global.getConstantInitValue();
    if (!value)
      return global.emitOpError("must be a constant with a value");
    if (absl::Status status = nn::checkReadable(value); !status.ok())
      return global.emitError(messageOf(status));
    weights.values.push_back(value);
    global.removeInitialValueAttr();
    global.setPublic();
  }
  return weights;
}

void Weights::merge(const Weights &other) {
  // The bytes of a value may be a copy that its tensor owns.
  std::deque<Tensor> tensors;
  auto getBytes = [&](ElementsAttr value) {
    const Tensor &data = tensors.emplace_back(*nn::borrowTensor(value));
    return StringRef(data.data(), data.byteSize());
  };
  DenseMap<StringRef, int64_t> places;
  for (auto [symbol, value] : llvm::zip(llvm::drop_begin(offsets), values))
    places.try_emplace(getBytes(value), symbol.second);
  for (auto [symbol, value] :
       llvm::zip(llvm::drop_begin(other.offsets), other.values)) {
    auto [entry, isNew] = places.try_emplace(getBytes(value), bytes);
    offsets[symbol.first] = entry->second;
    if (isNew) {
      values.push_back(value);
      bytes += roundUp(std::ssize(entry->first), runtime::kWorkspaceAlignment);
    }
  }
}

void Weights::write(function_ref<void(StringRef)> append) const {
  std::string zeros(runtime::kSlackBytes, 0);
  for (ElementsAttr value : values) {
    const Tensor data = *nn::borrowTensor(value);
    append(StringRef(data.data(), data.byteSize()));
    append(StringRef(zeros).take_front(-data.byteSize() &
                                       (runtime::kWorkspaceAlignment - 1)));
  }
  append(zeros);
}

/// Defines the symbols from the start of an empty section.
static std::string assemble(const Weights &weights, StringRef section,
                            const Architecture &architecture) {
  std::string assembly;
  llvm::raw_string_ostream os(assembly);
  os << llvm::formatv(
      ".pushsection {0}, \"{1}\", @progbits\n.balign {2}\n.Lweights:\n",
      section, architecture.hasLargeData ? "al" : "a",
      runtime::kWorkspaceAlignment);
  for (auto [name, offset] : weights.offsets)
    os << llvm::formatv(".globl {0}\n.hidden {0}\n.set {0}, .Lweights + {1}\n",
                        name.strref(), offset);
  os << ".popsection\n";
  llvm::LLVMContext context;
  llvm::Module module("weights", context);
  module.setModuleInlineAsm(assembly);
  return makeHostCode(module, EmitKind::Object, architecture);
}

void Weights::writeObject(raw_ostream &os,
                          const Architecture &architecture) const {
  // The linker keeps large data apart, so that code and its small data stay
  // within 2 GiB.
  StringRef section = architecture.hasLargeData ? ".lrodata" : ".rodata";
  std::string object = assemble(*this, section, architecture);
  object.resize(roundUp(std::ssize(object), runtime::kWorkspaceAlignment));
  // An assembler would hold the block several times over. So it follows the
  // object instead, and the section's header is pointed there.
  auto file = llvm::cantFail(llvm::object::ELF64LEFile::create(object));
  for (const auto &found : llvm::cantFail(file.sections())) {
    if (llvm::cantFail(file.getSectionName(found)) != section)
      continue;
    auto &header = const_cast<llvm::object::ELF64LE::Shdr &>(found);
    header.sh_offset = object.size();
    header.sh_size = bytes + runtime::kSlackBytes;
  }
  os << object;
  write([&](StringRef part) { os << part; });
}
