//===- ThreadBuilder.h - What one GPU thread computes -----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_GPU_THREADBUILDER_H
#define RELAYOUT_PASSES_GPU_THREADBUILDER_H

#include "dialects/kernel/StageAnalysis.h"
#include "lib/gpu/GpuSchedule.h"
#include "lib/machine/GpuDevice.h"
#include "passes/gpu/KernelFunction.h"

namespace relayout {

/// A place in a kernel's loops: `starts[i] + shift[i]` along loop `i`, where a
/// null start is 0. Points that differ only in their shifts share arithmetic.
struct Point {
  llvm::SmallVector<mlir::Value> starts;
  Shape shift;
  /// The loop along which it is a lane, whose number is its shift.
  std::optional<size_t> wide = std::nullopt;
  /// Where this fails, nothing may be read for it.
  mlir::Value isInside = {};
};

inline bool isMultiple(const Size &size, int64_t factor) {
  return size.getKnownDivisor() % factor == 0;
}

/// Builds a stage of a kernel. Positions and addresses are `i32`, which is
/// what a GPU computes in. It repeats equal ops freely, and leaves them to CSE.
class ThreadBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// `operands` are the kernel's values for the arguments of the stage's
  /// kernel.func, less the symbols. It builds before the op at `end`.
  ThreadBuilder(KernelFunction &function, const kernel::StageAnalysis &stage,
                mlir::ValueRange operands, mlir::Block::iterator end);

  mlir::Value integer(const Size &value);
  /// In these, the first operand is not negative.
  mlir::Value add(mlir::Value a, mlir::Value b);
  mlir::Value add(mlir::Value a, int64_t b) { return add(a, integer(b)); }
  mlir::Value mul(mlir::Value a, const Size &b);
  mlir::Value div(mlir::Value a, const Size &b);
  mlir::Value rem(mlir::Value a, const Size &b);
  mlir::Value min(mlir::Value a, const Size &b);
  mlir::Value isBelow(mlir::Value a, const Size &limit);
  /// A null condition always holds.
  mlir::Value both(mlir::Value a, mlir::Value b);
  mlir::Value toIndex(mlir::Value value);

  /// Runs `body` only if `condition` holds.
  void when(mlir::Value condition, llvm::function_ref<void()> body);
  /// A loop from `first` to before `end`, which carries `values`.
  llvm::SmallVector<mlir::Value>
  loop(mlir::Value first, const Size &end, int64_t step,
       mlir::ValueRange values,
       llvm::function_ref<llvm::SmallVector<mlir::Value>(mlir::Value,
                                                         mlir::ValueRange)>
           body);
  /// Each moves neighbouring elements at once. `address` must be a multiple of
  /// their number.
  llvm::SmallVector<mlir::Value> read(mlir::Value buffer, mlir::Value address,
                                      int64_t count);
  void write(mlir::Value buffer, mlir::Value address,
             mlir::ValueRange elements);

  /// Adds the products of 4 unsigned bytes and 4 signed ones to `sum`.
  mlir::Value multiplyWords(mlir::Value data, mlir::Value weights,
                            mlir::Value sum);
  /// On CUDA, keeps LLVM from moving the arithmetic of a 32-bit `value` down to
  /// its use. All that it has read before a barrier would wait in registers.
  void computeHere(mlir::Value value);

  Point getOrigin() const;
  /// Moves `point` to the `number`th position of `loops` in row-major order. A
  /// number past the end overruns the first loop.
  void place(Point &point, llvm::ArrayRef<size_t> loops, mlir::Value number);

  /// Computes scalars of the stage, given the accumulators so far.
  llvm::SmallVector<mlir::Value> evaluate(mlir::ValueRange scalars,
                                          const Point &point,
                                          mlir::ValueRange accumulators = {});
  /// The accumulators before the reduction. There are none without one.
  llvm::SmallVector<mlir::Value> start(const Point &point);
  /// The accumulators after a step at each of `points`, which are one point or
  /// the lanes of a vector.
  llvm::SmallVector<mlir::Value> step(llvm::ArrayRef<Point> points,
                                      mlir::ValueRange accumulators);
  /// Where a load reads. Unless the `condition` is null or holds, that is the
  /// buffer's start, and the load gives its padding.
  struct Source {
    mlir::Value buffer, address, condition;
  };
  Source locate(kernel::LoadOp op, const Point &point,
                mlir::Value computed = {});
  /// Whether `op` can take `lanes` elements along `loop` at once.
  bool isWide(mlir::Operation *op, size_t loop, int64_t lanes) const;
  /// Computes and stores the results at `points`, if `condition` holds. They
  /// are one point or the lanes of a vector, and must lie within the loops even
  /// if it does not hold.
  void finish(llvm::ArrayRef<Point> points, mlir::ValueRange accumulators,
              mlir::Value condition);
  /// Emits the whole body of a sequential stage.
  void runSequentially(const Point &point);

  KernelFunction &function;
  const kernel::StageAnalysis &stage;
  const OpenNest &nest;
  /// The number of this thread in its block, and that of the schedule's block.
  mlir::Value thread, block;
  GpuDevice device;
  /// Gives the `i32` for a size that is not constant.
  std::function<mlir::Value(const Size &)> importSize;

private:
  using Known = llvm::DenseMap<mlir::Value, mlir::Value>;
  mlir::Value evaluate(mlir::Value scalar, const Point &point,
                       mlir::ValueRange accumulators, Known &known);
  mlir::Value load(kernel::LoadOp op, Point point, mlir::Value computed);
  mlir::Value getBuffer(const OpenAccess &access) const;
  bool isWide(mlir::Operation *op, const Point &point) const {
    return point.wide && isWide(op, *point.wide, kGpuLanes);
  }
  mlir::Value compute(const OpenLinear &linear, const Point &point);
  mlir::Value test(llvm::ArrayRef<OpenBound> bounds, const Point &point);

  GpuWork work;
  llvm::SmallVector<mlir::Value> operands, origins;
};

/// The `count` lanes from `first` along `loop`, or just `first`.
llvm::SmallVector<Point, kGpuLanes> listLanes(const Point &first, size_t loop,
                                              int64_t count);

/// Tells LLVM and ptxas what to do with an `scf.for`.
void unrollWholeOrNot(mlir::Operation *loop, bool isWhole);

/// Emits the body of a kernel.
void emitBody(ThreadBuilder &b, const GpuSchedule &schedule);

/// Each of these does so for one kind of schedule.
void emitBody(ThreadBuilder &b, const ProductSchedule &tiled, int64_t threads);
void emitOnTensorCores(ThreadBuilder &b, const ProductSchedule &tiled,
                       int64_t threads);
void emitBody(ThreadBuilder &b, const WindowSchedule &window, int64_t threads);
void emitBody(ThreadBuilder &b, const TeamSchedule &team, int64_t threads);

} // namespace relayout

#endif // RELAYOUT_PASSES_GPU_THREADBUILDER_H
