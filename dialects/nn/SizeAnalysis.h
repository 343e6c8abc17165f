//===- SizeAnalysis.h - What each dynamic extent stands for -----*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_SIZEANALYSIS_H
#define RELAYOUT_DIALECTS_NN_SIZEANALYSIS_H

#include "dialects/nn/SizeRules.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace relayout::nn {

/// An axis of a function's argument.
struct OpenAxis {
  mlir::BlockArgument argument;
  unsigned axis;
};

/// The dynamic axes of a function's arguments, in their order. These are the
/// symbols of all its sizes.
llvm::SmallVector<OpenAxis> findOpenAxes(mlir::FunctionOpInterface function);

/// The sizes of the values in a function, and what they must satisfy. It takes
/// in ops as it is asked about them, so the function may grow meanwhile.
class SizeAnalysis {
public:
  /// A requirement that some sizes do not meet.
  struct Condition : Requirement {
    mlir::Location loc;
  };

  explicit SizeAnalysis(mlir::FunctionOpInterface function);

  /// The physical sizes. Nothing if they depend on an op outside the dialect,
  /// or are too intricate.
  std::optional<Sizes> find(mlir::Value value);
  /// Those of the ops so far, in their order and without repeats.
  llvm::ArrayRef<Condition> getConditions() const { return conditions; }
  /// Whether `a <= b` for all sizes that meet the conditions so far.
  bool isAtMost(const Size &a, const Size &b) const;
  /// What to call each symbol.
  const std::vector<std::string> &getNames() const { return names; }
  /// Says what a condition asks, as in `H must be at least 2`.
  std::string describe(const Requirement &requirement) const;

private:
  void add(const Requirement &requirement, mlir::Location loc);
  std::optional<Sizes> infer(mlir::Operation *op);

  std::vector<std::string> names;
  llvm::DenseMap<mlir::Value, std::optional<Sizes>> known;
  llvm::SmallVector<Condition, 0> conditions;
};

/// Whether no sizes meet `requirement`.
bool isImpossible(const Requirement &requirement);

/// Calls `visit` on the ops that `value` comes from, producers first. It stops
/// at the values that `isDone` accepts, which must include the results of the
/// ops that it has visited.
void visitProducers(mlir::Value value,
                    llvm::function_ref<bool(mlir::Value)> isDone,
                    llvm::function_ref<void(mlir::Operation *)> visit);

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_SIZEANALYSIS_H
