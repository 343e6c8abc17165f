//===- LowerRecurrence.cpp - A recurrence as a loop -----------------------===//
//
// The loop carries all states as one tensor, whose first row is the initial
// one. Each step reads a row and inserts the next. Its body is nn ops, which
// are lowered in their turn.
//
//===----------------------------------------------------------------------===//

#include "passes/linalg/Lowering.h"

#include "dialects/nn/GraphBuilder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// The state after the step `x`. Both are `[1, N, ...]`.
static Value buildStep(GraphBuilder &graph, RecurrenceOp op, Value x,
                       Value state) {
  int64_t width = getShape(op.getWeights())[0];
  auto gates = [&](Value all, int64_t first, int64_t count = 1) {
    return graph.slice(all, std::ssize(getShape(all)) - 1, first * width,
                       count * width);
  };
  auto multiply = [&](Value row, int64_t first, int64_t count) {
    Value sums =
        graph.create<MatMulOp>(row, gates(op.getWeights(), first, count));
    return graph.add(sums, gates(op.getBias(), first, count));
  };
  Cell cell = op.getCell();
  Value h = gates(state, 0);
  Value y = multiply(h, 0, cell == Cell::Gru ? 2 : op.countGates(cell));
  auto sum = [&](int64_t gate) {
    Value own = gates(x, gate);
    return graph.add(own, gates(y, gate));
  };
  auto sigmoid = [&](int64_t gate) {
    return graph.create<SigmoidOp>(sum(gate));
  };

  if (cell == Cell::Tanh)
    return graph.create<TanhOp>(sum(0));
  if (cell == Cell::Relu)
    return graph.create<ReluOp>(sum(0));
  if (cell == Cell::Lstm) {
    Value forget = sigmoid(2), kept = graph.mul(forget, gates(state, 1));
    Value fresh = graph.create<TanhOp>(sum(3));
    Value memory = graph.add(kept, graph.mul(sigmoid(0), fresh));
    Value output = sigmoid(1);
    return graph.concat(
        {graph.mul(output, graph.create<TanhOp>(memory)), memory}, 2);
  }
  Value reset = sigmoid(1);
  Value share = cell == Cell::Gru ? multiply(graph.mul(reset, h), 2, 1)
                                  : graph.mul(reset, gates(y, 2));
  Value fresh = graph.create<TanhOp>(graph.add(gates(x, 2), share));
  Value change = graph.sub(h, fresh);
  return graph.add(fresh, graph.mul(sigmoid(0), change));
}

Value relayout::lower(TensorBuilder &b, RecurrenceOp op) {
  // The input and the state may differ in whether their batch is static.
  Shape shape = getShape(op), inputShape = getShape(op.getInput());
  inputShape[1] = shape[1];
  Value input = b.createOrFold<tensor::CastOp>(op.getType().clone(inputShape),
                                               op.getInput());
  Value first = b.createOrFold<tensor::CastOp>(
      op.getType().clone(ArrayRef(shape).drop_front()), op.getState());
  first = b.expandDim(first, 0, {1, shape[1]});

  OpFoldResult length = b.getSize(input, 0), one = b.getIndexAttr(1);
  TensorBuilder::Sizes none(3, b.getIndexAttr(0)), rows = none;
  rows[0] = length;
  Value states = tensor::PadOp::create(
      b, Type(), first, none, rows, b.scalar(op.getType().getElementType(), 0));
  Value unit = b.index(1);
  Value end = getValueOrCreateConstantIndexOp(
      b, b.getLoc(), b.compute(b.getAffineSymbolExpr(0) + 1, length));
  auto loop = scf::ForOp::create(
      b, unit, end, unit, states,
      [&](OpBuilder &builder, Location loc, Value row, ValueRange carried) {
        TensorBuilder body(loc, builder);
        GraphBuilder graph(body, loc);
        Value last = arith::SubIOp::create(body, row, unit);
        Value x = body.sliceDim(input, 0, last, one);
        Value next =
            buildStep(graph, op, x, body.sliceDim(carried[0], 0, last, one));
        TensorBuilder::Sizes starts = none;
        starts[0] = row;
        Value all = tensor::InsertSliceOp::create(body, next, carried[0],
                                                  starts, body.getSizes(next),
                                                  TensorBuilder::Sizes(3, one));
        scf::YieldOp::create(body, all);
      });
  return b.sliceDim(loop.getResult(0), 0, one, length);
}
