//===- Constants.cpp - Between attributes and host tensors ----------------===//

#include "dialects/nn/Constants.h"

#include "lib/Support.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace relayout;

Type nn::toMlirType(MLIRContext *context, ElementType type) {
  Builder builder(context);
  switch (type) {
  case ElementType::Bool:
    return builder.getI1Type();
  case ElementType::I8:
    return builder.getIntegerType(8, /*isSigned=*/true);
  case ElementType::F16:
    return builder.getF16Type();
  case ElementType::BF16:
    return builder.getBF16Type();
  case ElementType::F32:
    return builder.getF32Type();
  case ElementType::F64:
    return builder.getF64Type();
  default:
    return builder.getIntegerType(8 * byteWidth(type));
  }
}

std::optional<ElementType> nn::getElementType(Type type) {
  for (ElementType candidate :
       {ElementType::F32, ElementType::I64, ElementType::I32, ElementType::Bool,
        ElementType::U8, ElementType::F16, ElementType::BF16, ElementType::F64,
        ElementType::I8, ElementType::I16})
    if (toMlirType(type.getContext(), candidate) == getElementTypeOrSelf(type))
      return candidate;
  return std::nullopt;
}

bool nn::isModelType(Type type) {
  return getElementType(type).value_or(ElementType::I16) != ElementType::I16;
}

ElementsAttr nn::getConstantAttr(Value value) {
  ElementsAttr attr;
  return matchPattern(value, m_Constant(&attr)) ? attr : ElementsAttr();
}

absl::Status nn::checkReadable(ElementsAttr attr) {
  std::optional<ElementType> type = getElementType(attr.getType());
  if (!type)
    return invalid("the constant's element type is not supported");
  if (!isa<DenseElementsAttr, DenseResourceElementsAttr, SparseElementsAttr>(
          attr) ||
      !isWithinLimit(attr.getShapedType().getShape()))
    return invalid("the constant must be dense or sparse, and within ",
                   kMaxElements, " elements");
  auto resource = dyn_cast<DenseResourceElementsAttr>(attr);
  if (!resource)
    return absl::OkStatus();
  int64_t bytes = std::ssize(resource.getData()),
          needed = attr.getNumElements() * byteWidth(*type);
  if (bytes == needed)
    return absl::OkStatus();
  return invalid("resource '", resource.getRawHandle().getKey().str(), "' has ",
                 bytes ? absl::StrCat(bytes, " bytes, not ", needed)
                       : "no data");
}

bool nn::isReadableConstant(Value value) {
  ElementsAttr attr = getConstantAttr(value);
  return attr && checkReadable(attr).ok();
}

/// Where an index is listed twice, the first value counts, as it does for MLIR.
static Tensor scatter(SparseElementsAttr sparse, Tensor zeros) {
  Tensor values = *nn::toTensor(sparse.getValues());
  auto indices = llvm::to_vector(sparse.getIndices().getValues<uint64_t>());
  size_t rank = zeros.shape().size();
  int64_t width = byteWidth(zeros.type());
  for (int64_t i = values.size() - 1; i >= 0; --i) {
    uint64_t place = ElementsAttr::getFlattenedIndex(
        sparse.getType(), ArrayRef(indices).slice(i * rank, rank));
    std::copy_n(values.data() + i * width, width, zeros.data() + place * width);
  }
  return zeros;
}

absl::StatusOr<Tensor> nn::toTensor(ElementsAttr attr) {
  absl::StatusOr<Tensor> tensor = borrowTensor(attr);
  if (tensor.ok())
    std::ignore = tensor->data();
  return tensor;
}

absl::StatusOr<Tensor> nn::borrowTensor(ElementsAttr attr) {
  if (absl::Status status = checkReadable(attr); !status.ok())
    return status;
  ElementType type = *getElementType(attr.getType());
  Shape shape = attr.getShapedType().getShape().vec();
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(attr)) {
    ArrayRef<char> bytes = resource.getData();
    return Tensor::sharing(type, shape, bytes.data(), bytes.size(), nullptr);
  }
  Tensor tensor(type, shape);
  if (auto sparse = dyn_cast<SparseElementsAttr>(attr))
    return scatter(sparse, std::move(tensor));

  auto dense = cast<DenseElementsAttr>(attr);
  if (type == ElementType::Bool) {
    llvm::copy(dense.getValues<bool>(), tensor.data());
    return tensor;
  }
  // A splat stores one element, which repeats.
  ArrayRef<char> bytes = dense.getRawData();
  for (int64_t i = 0; i < tensor.byteSize(); i += std::ssize(bytes))
    llvm::copy(bytes, tensor.data() + i);
  return tensor;
}

ElementsAttr nn::toAttr(MLIRContext *context, Tensor tensor) {
  constexpr int64_t kMaxInlineElements = 64;
  auto type =
      RankedTensorType::get(tensor.shape(), toMlirType(context, tensor.type()));
  ArrayRef<char> bytes(tensor.isBorrowed() ? tensor.data()
                                           : std::as_const(tensor).data(),
                       tensor.byteSize());
  if (tensor.type() == ElementType::Bool)
    return DenseElementsAttr::get(type, SmallVector<bool>(bytes));
  if (tensor.size() <= kMaxInlineElements)
    return DenseElementsAttr::getFromRawBuffer(type, bytes);

  // Naming a blob after its contents keeps printed IR the same from run to run,
  // and spares the context a search for an unused name.
  std::string name =
      "w" + llvm::utohexstr(
                llvm::xxh3_64bits(StringRef(bytes.data(), bytes.size())) >> 24,
                /*LowerCase=*/true);
  size_t alignment = byteWidth(tensor.type());
  // The deleter owns the tensor, whose bytes stay where they are.
  return DenseResourceElementsAttr::get(
      type, name,
      AsmResourceBlob(
          bytes, alignment,
          [owner = std::move(tensor)](void *, size_t, size_t) {},
          /*dataIsMutable=*/false));
}
