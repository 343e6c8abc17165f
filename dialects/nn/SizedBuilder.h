//===- SizedBuilder.h - Building nn ops for open sizes ----------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_SIZEDBUILDER_H
#define RELAYOUT_DIALECTS_NN_SIZEDBUILDER_H

#include "dialects/nn/GraphBuilder.h"
#include "dialects/nn/SizeAnalysis.h"

namespace relayout::nn {

/// A builder that takes sizes which may be open. It builds the static form of
/// an op wherever that says the same, and nothing where nothing would change.
/// It also builds ops on empty tensors, which `removeEmptyOps` must follow.
class SizedBuilder : public GraphBuilder {
public:
  SizedBuilder(mlir::OpBuilder &builder, mlir::Location loc,
               SizeAnalysis &analysis)
      : GraphBuilder(builder, loc), analysis(analysis) {
    allowsEmpty = true;
  }

  Sizes getSizes(mlir::Value value);
  /// Whether that holds for all sizes that the function accepts so far.
  bool isAtMost(const Size &a, const Size &b) const {
    return analysis.isAtMost(a, b);
  }
  /// These are as simple as those sizes allow.
  Size min(const Size &a, const Size &b) const { return analysis.min(a, b); }
  Size max(const Size &a, const Size &b) const { return analysis.max(a, b); }
  std::optional<Shape> assumeNotEmpty(llvm::ArrayRef<Size> sizes) {
    return analysis.assumeNotEmpty(sizes);
  }
  /// Writes sizes with the names of their symbols.
  std::string describe(const Sizes &sizes) const {
    return toString(sizes, analysis.getNames());
  }

  std::string describe(const Size &size) const {
    return size.str(analysis.getNames());
  }

  mlir::Value reshape(mlir::Value input, const Sizes &sizes);
  mlir::Value alignRank(mlir::Value input, size_t rank);
  /// Adds or removes an axis of extent 1.
  mlir::Value unsqueeze(mlir::Value input, int64_t axis);
  mlir::Value squeeze(mlir::Value input, int64_t axis);
  /// Reshapes a list to lie along `axis` of `rank`.
  mlir::Value along(mlir::Value list, int64_t axis, int64_t rank);
  mlir::Value broadcast(mlir::Value input, const Sizes &sizes);
  /// Has the open axes of `values` meet as NumPy's do, so that any which turns
  /// out to be 1 repeats. It leaves out the last `kept` axes.
  void align(llvm::MutableArrayRef<mlir::Value> values, size_t kept = 0);
  /// The same for one value and the sizes that it is to meet, which stay.
  mlir::Value alignTo(mlir::Value input, llvm::ArrayRef<Size> sizes);
  /// The size at which two axes meet.
  Size meet(const Size &a, const Size &b) const;
  /// A tensor of the elements of `type`, with `sizes` of which some are 0.
  mlir::Value empty(mlir::Type type, const Sizes &sizes);
  mlir::Value slice(mlir::Value input, int64_t axis, const Size &start,
                    const Size &extent, int64_t step = 1);
  mlir::Value pad(mlir::Value input, int64_t axis, const Size &before,
                  const Size &after, double value);
  /// A list of `i64` that counts up from `start`.
  mlir::Value iota(const Size &start, const Size &extent);
  /// A size as a scalar of `i64`.
  mlir::Value scalar(const Size &size) { return reshape(iota(size, 1), {}); }

private:
  bool mayRepeat(const Size &size, const Size &other) const;

  SizeAnalysis &analysis;
};

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_SIZEDBUILDER_H
