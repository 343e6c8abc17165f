//===- PlainBuilder.cpp - Rewriting ops in any layout ---------------------===//

#include "passes/support/PlainBuilder.h"

#include "dialects/nn/Attributes.h"
#include "passes/support/Evaluator.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

PlainBuilder::PlainBuilder(RewriterBase &rewriter, Operation *original,
                           std::optional<Location> loc)
    : GraphBuilder(rewriter, loc.value_or(original->getLoc())),
      rewriter(rewriter), original(original),
      previous(original->getPrevNode()) {
  rewriter.setInsertionPoint(original);
}

Value PlainBuilder::read(Operation *op, unsigned index) {
  Value operand = op->getOperand(index);
  Layout layout = getOperandLayout(op, index);
  Value plain = transform(operand, layout, Layout::plain(layout.rank()));
  if (plain != operand && !isConstant(operand))
    laidOut.try_emplace(plain, operand, layout);
  if (!isa<ConvOp>(op) || !hasGroupAxis(layout))
    return plain;
  Shape shape = getShape(plain);
  shape[1] *= shape[0];
  return reshape(plain, ArrayRef(shape).drop_front());
}

Value PlainBuilder::convert(Value plain, const Layout &layout) {
  Layout own = Layout::plain(std::ssize(getShape(plain)));
  auto [value, from] = laidOut.lookup_or(plain, LaidOut{plain, own});
  return transform(value, from.withNotation(layout.notation()), layout);
}

std::optional<Layouts> PlainBuilder::chooseLayouts(LayoutOpInterface op) const {
  std::vector<Shape> shapes = getLogicalShapes(op);
  if (isa<ConvOp>(op) && isa<ConvOp, ConvTransposeOp>(original)) {
    Layouts wanted = cast<LayoutOpInterface>(original).getLayouts();
    auto data = wanted[0].fitTo(shapes[0]), result = wanted[2].fitTo(shapes[2]);
    for (const Layout &pattern : {wanted[1], Layout::plain(wanted[0].rank())})
      if (auto kernel = pattern.fitTo(shapes[1]);
          data && kernel && result &&
          op.supportsLayouts({*data, *kernel, *result}))
        return Layouts{*data, *kernel, *result};
    return std::nullopt;
  }
  // An operand that is broadcast has too little to say about the others.
  for (OpOperand &use : op->getOpOperands())
    if (auto known = laidOut.find(use.get());
        known != laidOut.end() && !known->second.layout.hasDoubleBlocks() &&
        (!op->hasTrait<nn::Elementwise>() ||
         shapes[use.getOperandNumber()] == shapes.back()))
      return op.inferLayouts(use.getOperandNumber(), known->second.layout);
  return std::nullopt;
}

SmallVector<Value> PlainBuilder::finishIn(ValueRange plain,
                                          const Layouts &layouts) {
  auto listBuilt = [&] {
    Block::iterator first = previous ? std::next(previous->getIterator())
                                     : original->getBlock()->begin();
    return llvm::to_vector(llvm::make_pointer_range(
        llvm::make_range(first, original->getIterator())));
  };
  SmallVector<Operation *> superseded;
  for (Operation *op : listBuilt()) {
    if (!isNNOp(op) || isa<LayoutTransformOp>(op) || !hasPlainLayouts(op))
      continue;
    auto layoutOp = cast<LayoutOpInterface>(op);
    Layouts chosen = chooseLayouts(layoutOp).value_or(layoutOp.getLayouts());
    rewriter.setInsertionPoint(op);
    SmallVector<Value> operands;
    for (auto [operand, layout] : llvm::zip(op->getOperands(), chosen))
      operands.push_back(convert(operand, layout));
    // Later ops are still to be read as plain, so a result is not retyped.
    if (!chosen.back().isPlain()) {
      superseded.push_back(op);
      layoutOp = cast<LayoutOpInterface>(rewriter.clone(*op));
      laidOut.try_emplace(op->getResult(0), layoutOp->getResult(0),
                          chosen.back());
    }
    rewriter.modifyOpInPlace(layoutOp, [&] {
      layoutOp->setOperands(operands);
      layoutOp.setLayouts(chosen);
    });
  }

  rewriter.setInsertionPoint(original);
  SmallVector<Value> results;
  for (auto [value, layout] : llvm::zip_equal(plain, layouts))
    results.push_back(convert(value, layout));
  SmallVector<Operation *> built = listBuilt();
  for (Operation *op : llvm::reverse(built))
    if ((isa<LayoutTransformOp>(op) || llvm::is_contained(superseded, op)) &&
        op->use_empty() && !llvm::is_contained(results, op->getResult(0)))
      rewriter.eraseOp(op);
  return results;
}

void PlainBuilder::write(unsigned index, Value plain) {
  auto op = cast<LayoutOpInterface>(original);
  Layouts layouts = op.getLayouts();
  Layout &layout = layouts[index];
  if (op->hasTrait<nn::Elementwise>()) {
    Shape result = getResultShape(op);
    if (!layouts.back().isPlain())
      plain = alignRank(plain, result.size());
    layout = *getBroadcastLayout(layouts.back(), result, getShape(plain));
  } else {
    plain = reshape(plain, getOperandShape(op, index));
  }
  Value operand = finishIn(plain, {layout})[0];
  rewriter.modifyOpInPlace(op, [&] {
    op->setOperand(index, operand);
    op.setLayouts(layouts);
  });
}

void PlainBuilder::replaceUses(ValueRange results, ValueRange plain) {
  Layouts layouts;
  for (Value result : results)
    layouts.push_back(*getProducedLayout(result));
  rewriter.replaceAllUsesWith(results, finishIn(plain, layouts));
}

/// Gives the pin of `original` to the products that were built in its place,
/// since `previous`. If it is no product, the op that gives `plain` gets it.
static void passOnPin(RewriterBase &rewriter, Operation *original,
                      Operation *previous, Value plain) {
  Attribute pin = original->getDiscardableAttr(kPinAttr);
  if (!pin)
    return;
  for (Operation *op = original->getPrevNode(); op != previous;
       op = op->getPrevNode())
    if (isProductOp(original) ? isProductOp(op) && !isConstant(op->getResult(0))
                              : op == plain.getDefiningOp())
      rewriter.modifyOpInPlace(op,
                               [&] { op->setDiscardableAttr(kPinAttr, pin); });
}

void PlainBuilder::replace(Value plain) {
  passOnPin(rewriter, original, previous, plain);
  rewriter.replaceOp(original, finishIn(plain, {getResultLayout(original)}));
}
