//===- OpenResize.h - Resizing from or to an open size ----------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_RULES_OPENRESIZE_H
#define RELAYOUT_DIALECTS_ONNX_RULES_OPENRESIZE_H

#include "dialects/onnx/rules/Rules.h"
#include "lib/window/Resample.h"

namespace relayout::nn::importer {

/// An axis that changes.
struct ResizedAxis {
  bool isOpen() const { return !from.isConstant() || !to.isConstant(); }

  int64_t axis;
  Size from, to;
  /// Need not be `to / from`, as `to` is rounded.
  double scale;
  /// The same as a fraction, if the axis is open.
  Size top, bottom;
  /// Or else as a scalar of `f32`, if the model computes it or it is no simple
  /// fraction.
  mlir::Value computed = nullptr;
};

/// Resizes with gathers, whose indices and weights are computed in each run.
/// `mode` is the node's way to transform coordinates, and `how` has its filter.
mlir::FailureOr<mlir::Value> resizeOpenAxis(Node &node, SizedBuilder &graph,
                                            mlir::Value x,
                                            const ResizedAxis &axis,
                                            llvm::StringRef mode,
                                            const Resampling &how);

/// The weight of each tap from `floor(position) - 1` on, for Keys' cubic filter
/// with coefficient `a`. `fraction` is the rest of the position.
llvm::SmallVector<mlir::Value> getCubicWeights(SizedBuilder &graph,
                                               mlir::Value fraction, double a);

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_RULES_OPENRESIZE_H
