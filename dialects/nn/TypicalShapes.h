//===- TypicalShapes.h - The sizes that plans are made for ------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_TYPICALSHAPES_H
#define RELAYOUT_DIALECTS_NN_TYPICALSHAPES_H

#include "relayout/lib/Layout.h"

#include "mlir/IR/Operation.h"

namespace relayout::nn {

/// The physical shape of a tensor when its function's arguments have their
/// `nn.typical` ones, or else default ones. For an index that is an argument,
/// this is a list of its value.
Shape getTypicalShape(mlir::Value value);

/// While it lives, the ops under `root` with dynamic results carry their
/// typical shapes, so that asking for one does not go back to the arguments
/// each time.
class TypicalShapesScope {
public:
  explicit TypicalShapesScope(mlir::Operation *root);
  ~TypicalShapesScope();
  TypicalShapesScope(const TypicalShapesScope &) = delete;
  TypicalShapesScope &operator=(const TypicalShapesScope &) = delete;

private:
  mlir::Operation *root;
};

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_TYPICALSHAPES_H
