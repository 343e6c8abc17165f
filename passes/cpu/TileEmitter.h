//===- TileEmitter.h - The arithmetic of one register tile ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_TILEEMITTER_H
#define RELAYOUT_PASSES_CPU_TILEEMITTER_H

#include "passes/cpu/ScheduledStage.h"
#include "passes/cpu/VectorMemory.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <map>

namespace relayout {

/// Emits one straight run of a tile's code, and shares equal values within it.
class TileEmitter {
public:
  TileEmitter(mlir::ImplicitLocOpBuilder &b, const ScheduledStage &plan,
              const LoopScope &scope, mlir::ValueRange buffers)
      : TileEmitter(b, plan, scope, buffers, plan.lanes) {}
  /// With other lanes than the schedule has.
  TileEmitter(mlir::ImplicitLocOpBuilder &b, const ScheduledStage &plan,
              const LoopScope &scope, mlir::ValueRange buffers,
              std::vector<Shape> steps)
      : b(b), plan(plan), scope(scope), points(plan.getPoints(scope)),
        lanes(std::move(steps)), memory(b, scope, buffers, lanes),
        buffers(buffers) {}

  /// Whether a condition of the stage fails at any point of the tile.
  mlir::Value failsAnywhere(mlir::Value unless);
  /// Each takes or returns the accumulators of each point in turn.
  llvm::SmallVector<mlir::Value> start();
  llvm::SmallVector<mlir::Value> step(mlir::ValueRange carried);
  void finish(mlir::ValueRange carried);

private:
  /// These take scalars and ops of the stage, and give what was emitted.
  mlir::Value evaluate(mlir::Value scalar, const Shape &point);
  mlir::Value compute(mlir::Operation *op, const Shape &point);
  mlir::Value apply(mlir::Operation *op, const Shape &point);
  mlir::Value selectRarely(mlir::arith::SelectOp select, const Shape &point);
  /// Takes the unrolled steps, after each of which the accumulators are
  /// `scalars`.
  llvm::SmallVector<mlir::Value> update(mlir::ValueRange carried,
                                        mlir::ValueRange scalars);
  /// The same by one of two instructions, as `choice` says for the whole tile.
  llvm::SmallVector<mlir::Value> updateEitherWay(mlir::ValueRange carried,
                                                 mlir::arith::SelectOp choice);
  /// Each of those steps as a point in all the loops, and the number of the
  /// tile's point that it is for.
  std::vector<std::pair<Shape, size_t>> listUpdates() const;
  /// Whether `scalar` is an instruction that takes them two at a time.
  bool takesTwoSteps(mlir::Value scalar) const;
  /// Takes the step at `point` and the next in one instruction.
  mlir::Value stepTwice(kernel::DotOp dot, mlir::Value sum, Shape point);
  /// Evaluates the long functions of a stage for a power of two of points.
  void evaluateTogether(llvm::ArrayRef<Shape> some);
  /// `point`, with 0 for the loops along which `scalar` does not vary.
  Shape getKey(mlir::Value scalar, Shape point) const;
  /// Null until it is set.
  mlir::Value &getEmitted(mlir::Value scalar, const Shape &point);

  /// The shared factor at `count` neighbours from `point`, as one vector.
  mlir::Value evaluateShared(const Shape &point, int64_t count);
  /// The same at `point` alone, which is taken from such a vector if it can be.
  mlir::Value takeLane(const Shape &point);
  /// Whether this point and the next are the two rows of one instruction.
  bool startsPair(const Shape &point) const;
  /// Moves the sums of such rows into the instruction's order, or back.
  void reorderPairs(llvm::MutableArrayRef<mlir::Value> sums);
  void stepPair(const Shape &point, llvm::MutableArrayRef<mlir::Value> sums);

  mlir::ImplicitLocOpBuilder &b;
  const ScheduledStage &plan;
  const LoopScope &scope;
  std::vector<Shape> points, lanes;
  VectorMemory memory;
  mlir::ValueRange buffers;
  /// Those of the point that is being evaluated.
  llvm::SmallVector<mlir::Value, 2> accumulators;
  /// What was emitted for a scalar at a point. What reads an accumulator holds
  /// only until that changes.
  using Emitted = std::map<std::pair<const void *, Shape>, mlir::Value>;
  Emitted lasting, untilNextStep;
  /// Those whose lanes are neighbours of the shared factor, by their count.
  std::map<int64_t, std::unique_ptr<TileEmitter>> neighbours;
  /// The lanes that have been taken from those, by their address. Windows that
  /// overlap share them.
  std::map<Size, mlir::Value, Size::Order> taken;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_TILEEMITTER_H
