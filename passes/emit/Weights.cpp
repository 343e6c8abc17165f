//===- Weights.cpp - Constants that bypass LLVM IR ------------------------===//

#include "passes/emit/Weights.h"

#include "dialects/nn/Constants.h"
#include "lib/Support.h"
#include "lib/runtime/Runtime.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectResourceBlobManager.h"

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

static AsmResourceBlob *getBlob(ElementsAttr value) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  return resource ? resource.getRawHandle().getBlob() : nullptr;
}

void Weights::write(function_ref<void(StringRef)> append) const {
  std::string zeros(runtime::kSlackBytes, 0);
  DenseMap<AsmResourceBlob *, const ElementsAttr *> lastUses;
  for (const ElementsAttr &value : values)
    lastUses[getBlob(value)] = &value;
  for (const ElementsAttr &value : values) {
    const Tensor data = *nn::borrowTensor(value);
    append(StringRef(data.data(), data.byteSize()));
    append(StringRef(zeros).take_front(-data.byteSize() &
                                       (runtime::kWorkspaceAlignment - 1)));
    if (AsmResourceBlob *blob = getBlob(value);
        freesBlobs && blob && lastUses[blob] == &value)
      *blob = {};
  }
  append(zeros);
}
