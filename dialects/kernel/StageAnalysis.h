//===- StageAnalysis.h - A stage as a scheduler sees it ---------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_KERNEL_STAGEANALYSIS_H
#define RELAYOUT_DIALECTS_KERNEL_STAGEANALYSIS_H

#include "dialects/kernel/Kernel.h"

#include "llvm/ADT/SetVector.h"

namespace relayout::kernel {

/// The operands `a`, `b` and `c` if `sum` is `a * b + c`, which is computed as
/// one fused instruction.
std::optional<llvm::SmallVector<mlir::Value, 3>>
matchMultiplyAdd(mlir::Value sum);

/// The same for integers and for `kernel.dot` too.
std::optional<llvm::SmallVector<mlir::Value, 3>>
matchProductSum(mlir::Value sum);

/// The load of which `factor` is the value, perhaps converted or unpacked.
/// Otherwise null.
LoadOp findLoad(mlir::Value factor);

/// The load of the value that `op` seldom takes, if it is such a select and
/// nothing else uses that.
LoadOp findRareLoad(mlir::Operation *op);

/// Which accumulator the scalar `value` is, during its reduction or after it.
std::optional<unsigned> findAccumulator(mlir::Value value);

/// The loops and accesses of a stage on buffers, without its arithmetic. That
/// is all that the schedulers in `lib/` need, and all that a change of loops
/// touches.
class StageAnalysis {
public:
  explicit StageAnalysis(StageOp stage);

  /// Makes the stage's loops, indices and bounds those of `open`.
  void writeBack();
  /// The same from `nest`, for a stage that is not open.
  void writeBackPlain();

  /// The place in `nest.accesses` of a load or store.
  unsigned getNumber(mlir::Operation *access) const {
    return accessNumbers.at(access);
  }
  const OpenAccess &getOpenAccess(mlir::Operation *access) const {
    return open.accesses[getNumber(access)];
  }
  /// For each scalar of the stage, the loops along which it varies.
  llvm::DenseMap<mlir::Value, std::vector<bool>> getDependences() const;
  bool multipliesBytes() const {
    return nest.contraction &&
           nest.contraction->narrowWeights == ElementType::I8;
  }
  bool isSequential() const { return StageOp(stage).getSequential(); }
  /// Whether it only moves elements, or writes padding.
  bool isCopy() const;
  /// Two for each product that the reduction sums, padding included.
  int64_t countFlops() const;

  StageOp stage;
  /// Null if it has none.
  ReduceOp reduction;
  /// Null unless its results are seldom needed.
  NeedOp need;
  llvm::SmallVector<StoreOp> stores;
  /// In the order of first use, which `Access::buffer` counts.
  llvm::SetVector<mlir::Value> buffers;
  OpenNest open;
  /// The same at the typical sizes.
  LoopNest nest;
  /// If it has a contraction: the data and the weights, as they are multiplied.
  std::array<mlir::Value, 2> factors;

private:
  void summarize();
  void summarizeSequential();
  void findContraction();

  /// In order, so that operands come before their users.
  llvm::SmallVector<mlir::Operation *> ops;
  llvm::DenseMap<mlir::Operation *, unsigned> accessNumbers;
};

/// Erases the ops of `stage` that nothing stored depends on.
void eraseDeadOps(StageOp stage);

} // namespace relayout::kernel

#endif // RELAYOUT_DIALECTS_KERNEL_STAGEANALYSIS_H
