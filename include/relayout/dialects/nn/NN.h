//===- NN.h - The nn dialect ------------------------------------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_NN_H
#define RELAYOUT_DIALECTS_NN_NN_H

#include "relayout/lib/Target.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace relayout {
class Size;
} // namespace relayout

namespace relayout::nn {

class SizeQuery;

namespace detail {
struct LayoutAttrStorage;
struct SizesAttrStorage;
} // namespace detail

/// Marks an op that computes each element from the matching ones of its
/// broadcast operands.
template <typename ConcreteType>
class Elementwise : public mlir::OpTrait::TraitBase<ConcreteType, Elementwise> {
};

/// Marks an op whose `sizes` are computed from the extents of its operands.
template <typename ConcreteType>
class Sized : public mlir::OpTrait::TraitBase<ConcreteType, Sized> {};

/// Adds the dialect to `registry`, with a target of the caller's own. Passes
/// then take its name, and it hides a built-in target of the same name.
void registerTarget(mlir::DialectRegistry &registry,
                    std::shared_ptr<const Target> target);

/// The logical shape at each position of an op with `LayoutOpInterface`.
std::vector<Shape> getLogicalShapes(mlir::Operation *op);

/// A workload with the shapes of an op with `LayoutOpInterface`.
Workload makeWorkload(mlir::Operation *op,
                      Workload::Kind kind = Workload::Kind::Stream);

/// The answer to `inferLayouts` for an elementwise op, whose operands may
/// broadcast to its last result. They follow `layout`, but a broadcast axis has
/// a block of 1, so that it is never expanded in memory. Unless `layout` is
/// plain, each operand must have the result's rank or be a scalar.
std::optional<Layouts> inferBroadcastLayouts(mlir::Operation *op,
                                             const Layout &layout);

/// The answer to `inferLayouts` for an op that broadcasts nothing but scalars,
/// such as a pool or a concat. Every other tensor gets the blocks of `layout`.
std::optional<Layouts> inferUniformLayouts(mlir::Operation *op,
                                           const Layout &layout);

/// Where the layout pass has placed `op`. All else is on the host.
Place getPlace(mlir::Operation *op);

} // namespace relayout::nn

#include "relayout/dialects/nn/LayoutInterface.h.inc"
#include "relayout/dialects/nn/NNDialect.h.inc"
#include "relayout/dialects/nn/NNEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "relayout/dialects/nn/NNAttrs.h.inc"

#define GET_OP_CLASSES
#include "relayout/dialects/nn/NNOps.h.inc"

#endif // RELAYOUT_DIALECTS_NN_NN_H
