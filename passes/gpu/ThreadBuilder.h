//===- ThreadBuilder.h - What one GPU thread computes -----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_GPU_THREADBUILDER_H
#define RELAYOUT_PASSES_GPU_THREADBUILDER_H

#include "dialects/kernel/StageAnalysis.h"
#include "lib/schedule/GpuSchedule.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace relayout {

/// A place in a kernel's loops: `starts[i] + shift[i]` along loop `i`, where a
/// null start is 0. Points that differ only in their shifts share arithmetic.
struct Point {
  llvm::SmallVector<mlir::Value> starts;
  Shape shift;
};

/// Builds the body of a kernel. Positions and addresses are `i32`, which is
/// what a GPU computes in. It repeats equal ops freely, and leaves them to CSE.
class ThreadBuilder : public mlir::ImplicitLocOpBuilder {
public:
  ThreadBuilder(mlir::gpu::GPUFuncOp function,
                const kernel::StageAnalysis &stage);

  mlir::Value integer(int64_t value);
  /// In these, the first operand is not negative.
  mlir::Value add(mlir::Value a, mlir::Value b);
  mlir::Value add(mlir::Value a, int64_t b) { return add(a, integer(b)); }
  mlir::Value mul(mlir::Value a, int64_t b);
  mlir::Value div(mlir::Value a, int64_t b);
  mlir::Value rem(mlir::Value a, int64_t b);
  mlir::Value min(mlir::Value a, int64_t b);
  mlir::Value isBelow(mlir::Value a, int64_t limit);
  /// A null condition always holds.
  mlir::Value both(mlir::Value a, mlir::Value b);
  mlir::Value toIndex(mlir::Value value);

  /// Runs `body` only if `condition` holds.
  void when(mlir::Value condition, llvm::function_ref<void()> body);
  /// A loop from `first` to before `end`, which carries `values`.
  llvm::SmallVector<mlir::Value>
  loop(mlir::Value first, int64_t end, int64_t step, mlir::ValueRange values,
       llvm::function_ref<llvm::SmallVector<mlir::Value>(mlir::Value,
                                                         mlir::ValueRange)>
           body);
  /// Adds an array in shared memory.
  mlir::Value addShared(int64_t size, mlir::Type type);

  Point getOrigin() const;
  /// Moves `point` to the `number`th position of `loops` in row-major order. A
  /// number past the end overruns the first loop.
  void place(Point &point, llvm::ArrayRef<size_t> loops, mlir::Value number);

  /// Reads `access`, or gives `fill` where its bounds or `condition` fail.
  mlir::Value load(unsigned access, const Point &point, mlir::Attribute fill,
                   mlir::Value condition = {}, mlir::Value computed = {});
  /// Computes scalars of the stage, given the accumulators so far.
  llvm::SmallVector<mlir::Value> evaluate(mlir::ValueRange scalars,
                                          const Point &point,
                                          mlir::ValueRange accumulators = {});
  /// The accumulators before the reduction. There are none without one.
  llvm::SmallVector<mlir::Value> start(const Point &point);
  /// The accumulators after one more step.
  llvm::SmallVector<mlir::Value> step(const Point &point,
                                      mlir::ValueRange accumulators);
  /// Computes and stores the results at `point`, if `condition` holds. The
  /// point must lie within the loops even if it does not.
  void finish(const Point &point, mlir::ValueRange accumulators,
              mlir::Value condition);

  const kernel::StageAnalysis &stage;
  const LoopNest &nest;
  /// The number of this thread in its block, and that of the block.
  mlir::Value thread, block;

private:
  using Known = llvm::DenseMap<mlir::Value, mlir::Value>;
  mlir::Value evaluate(mlir::Value scalar, const Point &point,
                       mlir::ValueRange accumulators, Known &known);
  mlir::Value getBuffer(const Access &access);
  mlir::Value compute(const Linear &linear, const Point &point);
  mlir::Value test(llvm::ArrayRef<Bound> bounds, const Point &point);

  mlir::gpu::GPUFuncOp function;
};

/// Each of these emits the body of a kernel with one kind of schedule.
void emitBody(ThreadBuilder &b, const ProductSchedule &tiled, int64_t threads);
void emitBody(ThreadBuilder &b, const WindowSchedule &window, int64_t threads);
void emitBody(ThreadBuilder &b, const TeamSchedule &team, int64_t threads);

} // namespace relayout

#endif // RELAYOUT_PASSES_GPU_THREADBUILDER_H
