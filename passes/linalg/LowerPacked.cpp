//===- LowerPacked.cpp - Products that unpack their weights ---------------===//

#include "passes/linalg/Lowering.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// The signed field of `word` that `loop` counts.
static Value extractField(TensorBuilder &b, Value word, int64_t bits,
                          unsigned loop) {
  Type type = word.getType();
  Value spare = b.scalar(type, static_cast<double>(32 - bits));
  Value below = arith::MulIOp::create(
      b, arith::IndexCastOp::create(b, type, linalg::IndexOp::create(b, loop)),
      b.scalar(type, static_cast<double>(bits)));
  Value above = arith::SubIOp::create(b, spare, below);
  return arith::ShRSIOp::create(b, arith::ShLIOp::create(b, word, above),
                                spare);
}

Value relayout::lower(TensorBuilder &b, PackedMatMulOp op) {
  Shape words = getShape(op.getWords());
  int64_t rows = op.getType().getRank() - 1;
  SmallVector<AffineExpr> loops = b.getLoops(rows + 5),
                          data(ArrayRef(loops).take_front(rows));
  AffineExpr panel = loops[rows], column = loops[rows + 1],
             block = loops[rows + 2], word = loops[rows + 3];
  data.append({block, word, loops.back()});
  SmallVector<TensorBuilder::Indexed> inputs{
      {b.expandDim(op.getInput(), rows, {words[1], words[2], op.countFields()}),
       data},
      {op.getWords(), {panel, block, word, column}}};
  for (Value parameter : op->getOperands().drop_front(2))
    inputs.push_back(
        {parameter, getShape(parameter).empty()
                        ? SmallVector<AffineExpr>()
                        : SmallVector<AffineExpr>{panel, block, column}});

  TensorBuilder::Sizes sizes = b.getSizes(op.getInput());
  sizes.back() = b.getIndexAttr(words[0]);
  sizes.push_back(b.getIndexAttr(words[3]));
  Value sums = b.generic(
      inputs, b.filled(sizes, b.scalar(b.getF32Type(), 0)),
      [&](TensorBuilder &body, ValueRange elements) {
        Value weight =
            extractField(body, elements[1], op.getBits(), loops.size() - 1);
        if (!isSplatOf(op.getZeroPoint(), 0))
          weight = arith::SubIOp::create(
              body, weight, buildCast(body, elements[3], weight.getType()));
        weight = buildCast(body, weight, body.getF32Type());
        if (!isSplatOf(op.getScale(), 1))
          weight = buildMultiply(body, weight, elements[2]);
        return buildMultiplyAdd(body, {elements[0], weight, elements.back()});
      });
  return b.collapseDims(sums, rows, 2);
}
