//===- OpSupport.h - What all nn ops share ----------------------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_OPSUPPORT_H
#define RELAYOUT_DIALECTS_NN_OPSUPPORT_H

#include "dialects/nn/SizeRules.h"
#include "lib/window/Resample.h"
#include "relayout/dialects/nn/NN.h"

namespace relayout::nn {

inline constexpr int kChannelAxis = 1;
inline constexpr int kFirstSpatialAxis = 2;

/// The physical shape of a tensor value.
inline Shape getShape(mlir::Value value) {
  return mlir::cast<mlir::ShapedType>(value.getType()).getShape().vec();
}

/// Whether its type says that a tensor has no elements.
inline bool isEmpty(mlir::Value value) {
  return llvm::is_contained(getShape(value), 0);
}

/// The bytes of a static tensor.
inline int64_t getByteSize(mlir::Value value) {
  auto type = mlir::cast<mlir::ShapedType>(value.getType());
  return type.getNumElements() * divCeil(type.getElementTypeBitWidth(), 8);
}

/// The layout and logical shape of one operand of an op with layouts.
Layout getOperandLayout(mlir::Operation *op, unsigned index = 0);
Shape getOperandShape(mlir::Operation *op, unsigned index = 0);
/// The same for the last result.
Layout getResultLayout(mlir::Operation *op);
Shape getResultShape(mlir::Operation *op);

/// The operand or result at a position of `LayoutOpInterface`.
mlir::Value getValueAt(mlir::Operation *op, unsigned position);
/// Whether there is one of `layouts` for each operand and result of `op`, and
/// each describes its type. An op of another dialect may get that wrong.
bool describesTypes(mlir::Operation *op, const Layouts &layouts);

/// The layout in which its producer says that `value` is, if it says.
std::optional<Layout> getProducedLayout(mlir::Value value);

bool hasPlainLayouts(mlir::Operation *op);

/// Whether `op` belongs to the nn dialect.
inline bool isNNOp(mlir::Operation *op) {
  return mlir::isa_and_present<NNDialect>(op->getDialect());
}

/// The lists that stand for a window in an op. Those with defaults are null.
struct WindowAttrs {
  WindowAttrs(mlir::MLIRContext *context, const Window &window);
  mlir::DenseI64ArrayAttr size, strides, dilations, pads;
};

/// Whether `value` holds integers of 8 bits, with or without a sign.
bool holdsBytes(mlir::Value value);
/// Whether it holds those, or integers of 16 bits.
bool holdsNarrowIntegers(mlir::Value value);
/// Whether it holds floats of 16 bits.
bool holdsShortFloats(mlir::Value value);
/// Whether `op` sums products of its data and its weights.
inline bool isProductOp(mlir::Operation *op) {
  return mlir::isa<ConvOp, ConvTransposeOp, MatMulOp>(op);
}
/// The element type that such an op gives.
mlir::Type getProductType(mlir::ValueRange operands);
/// Whether `op` only copies or converts elements, and so takes any type as it
/// is.
bool onlyMovesElements(mlir::Operation *op);
/// The least and the largest integer of a type of 8 bits.
inline std::pair<int64_t, int64_t> getByteRange(mlir::Type type) {
  return type.isSignedInteger() ? std::pair(-128, 127) : std::pair(0, 255);
}
/// The element of `type` that `kind` ignores, as `Tensor::set` takes it.
double getIdentity(ReduceKind kind, mlir::Type type);
/// Whether `layouts` block an axis twice only where `op` can take that.
bool allowsDoubleBlocks(mlir::Operation *op, const Layouts &layouts);

inline bool hasGroupAxis(const Layout &kernel) {
  return kernel.notation() == Layout::Notation::GroupedKernel;
}
/// From a kernel's `[O, I, ...]` to `[groups, O / groups, I, ...]`.
inline Shape addGroupAxis(Shape kernel, int64_t groups) {
  kernel[0] /= groups;
  kernel.insert(kernel.begin(), groups);
  return kernel;
}
ConvKind classifyConv(int64_t inputChannels, int64_t groups);

ResampleTable getResampleTable(ResizeOp op);

/// Null if all the layouts are plain and have no group axis.
mlir::ArrayAttr makeLayoutsAttr(mlir::MLIRContext *context,
                                const Layouts &layouts);
Layouts readLayouts(mlir::Operation *op, mlir::ArrayAttr attr);
void retypeResult(mlir::Operation *op, const Layout &layout);

/// Turns a rule of size into the physical type of the result.
mlir::LogicalResult
inferResultType(std::optional<mlir::Location> loc, llvm::StringRef opName,
                mlir::ValueRange operands, mlir::ArrayAttr layouts,
                SizeRule rule,
                llvm::function_ref<mlir::Type()> inferElementType,
                llvm::SmallVectorImpl<mlir::Type> &types);
/// The type that an nn op would give for `operands`. Null if they do not suit
/// it, which is reported if there is a location.
mlir::Type inferType(mlir::Operation *op, mlir::ValueRange operands,
                     std::optional<mlir::Location> loc);

/// Builds the physical extents of the result from those of the operands.
mlir::LogicalResult reifyResultShape(mlir::Operation *op,
                                     mlir::OpBuilder &builder,
                                     mlir::ReifiedRankedShapedTypeDims &shapes);

/// Checks the result type, the element types, that the op supports its layouts,
/// and that they are the ones its operands were produced in.
mlir::LogicalResult verifyOp(mlir::Operation *op);

/// The one of `words` that `word` may be a misspelling of.
std::optional<llvm::StringRef>
findSimilar(llvm::StringRef word, llvm::ArrayRef<llvm::StringLiteral> words);

absl::Status checkAxis(int64_t axis, const Shape &shape);
/// Fails unless `input` has static channels, which `groups` divides.
absl::Status checkChannels(const Shape &input, int64_t groups = 1);
absl::StatusOr<Shape> broadcastShapes(llvm::ArrayRef<Shape> shapes);

/// The operands whose elements `op` reads.
mlir::OperandRange getDataOperands(mlir::Operation *op);
/// The sizes of an op with the trait `Sized`, from the logical ones of its
/// operands.
Sizes computeSizes(mlir::Operation *op, llvm::ArrayRef<Sizes> operands);
/// For an op that works only in plain layouts.
std::optional<Layouts> inferPlainLayouts(mlir::Operation *op,
                                         const Layout &layout);

/// The layout in which `operand` meets a `result` that is in `layout`.
std::optional<Layout> getBroadcastLayout(const Layout &layout,
                                         const Shape &result,
                                         const Shape &operand);
/// The layout that reducing `axes` of a tensor in `layout` gives.
Layout getReducedLayout(Layout layout, llvm::ArrayRef<int64_t> axes);
/// As `inferUniformLayouts`, for an op that cannot have `axis` blocked.
std::optional<Layouts> inferLayoutsKeeping(mlir::Operation *op,
                                           const Layout &layout, int64_t axis);
/// The same, for an op that can have only its channels blocked.
std::optional<Layouts> inferChannelLayouts(mlir::Operation *op,
                                           const Layout &layout);
/// The same, if it has several sets of channels that must each start on a
/// block's edge.
std::optional<Layouts> inferUnpaddedLayouts(mlir::Operation *op,
                                            const Layout &layout);
bool blocksOnlyChannels(const Layout &layout);

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_OPSUPPORT_H
