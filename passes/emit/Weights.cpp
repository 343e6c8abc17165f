//===- Weights.cpp - Constants that bypass LLVM IR ------------------------===//

#include "passes/emit/Weights.h"

#include "dialects/nn/Constants.h"
#include "lib/Support.h"
#include "lib/runtime/Runtime.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/Format.h"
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
    if (absl::Status status = nn::toTensor(value).status(); !status.ok())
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
    const Tensor &data = tensors.emplace_back(*nn::toTensor(value));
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
    Tensor data = *nn::toTensor(value);
    append(StringRef(data.data(), data.byteSize()));
    append(StringRef(zeros).take_front(-data.byteSize() &
                                       (runtime::kWorkspaceAlignment - 1)));
  }
  append(zeros);
}

std::string Weights::getAssembly(StringRef path, bool isLargeData) const {
  std::string assembly;
  llvm::raw_string_ostream os(assembly);
  os << ".pushsection " << (isLargeData ? ".lrodata, \"al\"" : ".rodata, \"a\"")
     << ", @progbits\n.balign " << runtime::kWorkspaceAlignment
     << "\n.Lweights: .incbin \"";
  for (unsigned char byte : path)
    os << llvm::format("\\%03o", byte);
  os << "\"\n";
  for (auto [name, offset] : offsets)
    os << llvm::formatv(".globl {0}\n.hidden {0}\n.set {0}, .Lweights + {1}\n",
                        name.strref(), offset);
  os << ".popsection\n";
  return assembly;
}
