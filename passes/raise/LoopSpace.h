//===- LoopSpace.h - Tensors whose axes are loops ---------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_RAISE_LOOPSPACE_H
#define RELAYOUT_PASSES_RAISE_LOOPSPACE_H

#include "passes/raise/Draft.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace relayout {

/// A tensor whose axis `i` is indexed by loop `loops[i]` of a structured op. It
/// does not vary along the other loops.
struct LoopTensor {
  /// For an axis of extent 1.
  static constexpr int64_t kNoLoop = -1;

  bool uses(int64_t loop) const { return llvm::is_contained(loops, loop); }

  mlir::Value value;
  Shape loops;
};

/// The loops that an operand must still have once it is read.
enum class Keep : uint8_t { Nothing, ReducedLoops, AllLoops };

/// The loops of a structured op, and the ways between its operands and tensors
/// whose axes are those loops. Once the draft is declined, results mean
/// nothing, but are never null.
class LoopSpace {
public:
  LoopSpace(mlir::linalg::LinalgOp op, Draft &draft);

  int64_t size() const { return std::ssize(extents); }
  bool isReduced(int64_t loop) const { return reduced.test(loop); }
  /// The number of iterations of these loops together, or `kDynamic`.
  int64_t count(const Shape &loops) const;

  /// An operand's elements. It looks through the broadcasts and fills that make
  /// the operand, as far as `keep` allows.
  LoopTensor read(mlir::OpOperand &operand, Keep keep = Keep::Nothing);
  /// The elements of `source` at `indices`, which are tensors of integers. A
  /// null value with one loop stands for that loop's own index. Along it, an
  /// operand is as long as the loop is.
  LoopTensor lookUp(mlir::Value source, llvm::ArrayRef<LoopTensor> indices,
                    bool isOperand = false);
  /// The values of an affine expression, whose dimensions are `inputs`. Both
  /// are in the form that `align` gives.
  mlir::Value evaluate(mlir::AffineExpr expr,
                       llvm::function_ref<mlir::Value(unsigned)> inputs);
  /// A constant or other scalar from outside the body, as a tensor of rank 0.
  mlir::Value readScalar(mlir::Value scalar);

  /// The tensor with one axis for each group of loops, outermost first.
  mlir::Value arrange(const LoopTensor &tensor, llvm::ArrayRef<Shape> groups);
  /// The reverse, for a value that varies along all the loops of `groups`.
  LoopTensor split(mlir::Value value, llvm::ArrayRef<Shape> groups);
  /// The tensor with one axis for each loop from the first that it uses, so
  /// that nn's broadcasting combines it with any other.
  mlir::Value align(const LoopTensor &tensor);
  /// The reverse.
  LoopTensor unalign(mlir::Value value) const;
  /// A loop's index, aligned.
  mlir::Value getIndex(int64_t loop);
  /// Repeats `value`, whose axes are the last of `loops`, to their extents.
  mlir::Value broadcast(mlir::Value value, const Shape &loops);

  /// The loop of each dimension of a result, or `kNoLoop`.
  Shape getResultLoops(unsigned result) const;
  /// The tensor in the shape of a result.
  mlir::Value toResult(const LoopTensor &tensor, unsigned result = 0);

  mlir::linalg::LinalgOp op;
  Draft &draft;
  Shape extents;

private:
  /// Whether dimension `dim` of `tensor` has just the extent of `loop`.
  bool spans(mlir::Value tensor, int64_t dim, int64_t loop) const;

  llvm::SmallBitVector reduced;
};

/// Puts each loop in a group of its own.
std::vector<Shape> separate(const Shape &loops);

} // namespace relayout

#endif // RELAYOUT_PASSES_RAISE_LOOPSPACE_H
