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

/// What `nn.least` says of an axis.
std::optional<int64_t> getLeastExtent(const OpenAxis &axis);
void setLeastExtent(const OpenAxis &axis, int64_t least);

/// The extents of shaped values and the values of indices, and what they must
/// satisfy. It follows nn ops by their own rules, and MLIR's by those in
/// `UpstreamSizes.cpp`. It takes in ops as it is asked about them, so the IR
/// may grow meanwhile.
///
/// MLIR's `ValueBoundsConstraintSet` has no products of sizes, stops at the
/// casts to `i64` that front ends compute in, and starts afresh for each
/// question.
class SizeAnalysis {
public:
  /// A requirement that some sizes do not meet.
  struct Condition : Requirement {
    mlir::Location loc;
  };
  /// What becomes of a size that no rule gives.
  enum class Unknown : uint8_t {
    /// It stays unknown, as do all that depend on it.
    Stays,
    /// It is a new symbol, which equals nothing else. This is for comparing the
    /// sizes in a front end's IR, so integers of any type are followed.
    IsSymbol,
  };

  /// Starts with no symbols, and takes each that it meets to be at least 1.
  explicit SizeAnalysis(Unknown unknown) : unknown(unknown) {}
  /// The symbols are the function's open axes, which may be 0.
  explicit SizeAnalysis(mlir::FunctionOpInterface function);

  /// The physical sizes, or for an index a list of its value. Nothing if they
  /// are unknown, or too intricate.
  std::optional<Sizes> find(mlir::OpFoldResult value);
  /// The same without taking in more ops.
  std::optional<Sizes> lookUp(mlir::OpFoldResult value) const;
  /// Takes the caller's word for the sizes of `value`.
  void record(mlir::Value value, Sizes sizes) {
    known[value] = std::move(sizes);
  }
  /// Must be called before `op` is erased, as another may take its address.
  void forget(mlir::Operation *op);

  /// Those of the ops so far, in their order and without repeats.
  llvm::ArrayRef<Condition> getConditions() const { return conditions; }
  /// Whether `a <= b` for all sizes that meet the conditions so far.
  bool isAtMost(const Size &a, const Size &b) const;
  Size min(const Size &a, const Size &b) const;
  Size max(const Size &a, const Size &b) const { return a + b - min(a, b); }
  /// Drops each operand of a broadcast that those conditions leave no say.
  Size resolveBroadcasts(const Size &size) const;
  /// For each symbol, the least value that meets them.
  const Shape &getLeastSymbols() const { return least; }
  /// The condition that rules out a symbol's next lesser value, or null.
  const Condition *findCauseOfLeast(unsigned symbol) const;
  /// The values of `sizes`, if each has only one once no axis that it depends
  /// on is empty. The function then no longer takes empty ones.
  std::optional<Shape> assumeNotEmpty(llvm::ArrayRef<Size> sizes);
  /// What to call each symbol.
  const std::vector<std::string> &getNames() const { return names; }
  /// Says what a condition asks, as in `H must be at least 2`.
  std::string describe(const Requirement &requirement) const;

private:
  void add(const Requirement &requirement, mlir::Location loc);
  void raiseLeast(const Requirement &requirement);
  bool isRequiredEqual(const Size &a, const Size &b) const;
  /// As `lookUp`, but gives symbols to what is unknown, if that is wanted.
  std::optional<Sizes> resolve(mlir::OpFoldResult value);
  std::optional<Sizes> resolveIndices(llvm::ArrayRef<mlir::OpFoldResult> list);
  std::optional<Sizes> inferNN(mlir::Operation *op);
  std::optional<Size> inferIndex(mlir::Operation *op);
  std::optional<Sizes> inferShaped(mlir::OpResult result);

  Unknown unknown = Unknown::Stays;
  unsigned newSymbols = 0;
  llvm::SmallVector<OpenAxis> axes;
  std::vector<std::string> names;
  Shape least;
  llvm::DenseMap<mlir::Value, std::optional<Sizes>> known;
  llvm::SmallVector<Condition, 0> conditions;
};

/// Whether these values of the symbols meet `requirement`.
bool holdsAt(const Requirement &requirement, llvm::ArrayRef<int64_t> symbols);
/// The symbol that `requirement` depends on, if there is just one.
std::optional<unsigned> findOnlySymbol(const Requirement &requirement);
/// Whether no sizes meet `requirement`.
bool isImpossible(const Requirement &requirement);

/// Calls `visit` on the ops that `value` comes from, producers first. It stops
/// at the values that `isDone` accepts, which must include the results of the
/// ops that it has visited. In a cycle, one op comes before its producer.
void visitProducers(mlir::Value value,
                    llvm::function_ref<bool(mlir::Value)> isDone,
                    llvm::function_ref<void(mlir::Operation *)> visit);

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_SIZEANALYSIS_H
