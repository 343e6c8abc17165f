//===- PlainBuilder.h - Rewriting ops in any layout -------------*- C++ -*-===//
//
// Ops name logical axes, so a rewrite is the same in every layout. It is
// therefore written once, for plain ones:
//
//   PlainBuilder graph(rewriter, op);
//   Value sum = graph.add(graph.read(op, 0), bias);
//   graph.replace(sum);
//
// `read` gives a plain form of an operand. Before the result is used, the ops
// that were built from it move into the layout that it really has. So a
// transform remains only around an op that cannot work in that layout.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_PASSES_SUPPORT_PLAINBUILDER_H
#define RELAYOUT_PASSES_SUPPORT_PLAINBUILDER_H

#include "dialects/nn/GraphBuilder.h"

#include "mlir/IR/PatternMatch.h"

namespace relayout {

class PlainBuilder : public nn::GraphBuilder {
public:
  /// Builds just before `original`. If that is a convolution, new ones take its
  /// layouts where they can.
  PlainBuilder(mlir::RewriterBase &rewriter, mlir::Operation *original,
               std::optional<mlir::Location> loc = std::nullopt);

  /// An operand of `op`, in the plain layout. A kernel loses its group axis.
  mlir::Value read(mlir::Operation *op, unsigned index);
  /// Sets an operand of `original`, from a plain value. For an elementwise op,
  /// its shape may change as long as that of the result does not.
  void write(unsigned index, mlir::Value plain);

  /// Replaces the uses of each of `results` by the matching plain value.
  void replaceUses(mlir::ValueRange results, mlir::ValueRange plain);
  /// The same for the result of `original`, which is erased.
  void replace(mlir::Value plain);

private:
  struct LaidOut {
    mlir::Value value;
    Layout layout;
  };

  llvm::SmallVector<mlir::Value> finishIn(mlir::ValueRange plain,
                                          const Layouts &layouts);
  std::optional<Layouts> chooseLayouts(nn::LayoutOpInterface op) const;
  mlir::Value convert(mlir::Value plain, const Layout &layout);

  mlir::RewriterBase &rewriter;
  mlir::Operation *original;
  /// The op before the first that was built.
  mlir::Operation *previous;
  /// Where each plain value really is, if it is computed at run time.
  llvm::DenseMap<mlir::Value, LaidOut> laidOut;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_SUPPORT_PLAINBUILDER_H
