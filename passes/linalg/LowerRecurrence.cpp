//===- LowerRecurrence.cpp - A recurrence as a loop -----------------------===//
//
// The loop carries all states as one tensor, whose first row is the initial
// one. Each step reads a row and inserts the next. Its body is nn ops, which
// are lowered in their turn.
//
//===----------------------------------------------------------------------===//

#include "passes/linalg/Lowering.h"

#include "dialects/nn/Activations.h"
#include "dialects/nn/GraphBuilder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

static Value activate(GraphBuilder &graph, const Activation &function,
                      Value x) {
  auto number = [&](double value) { return graph.splat(x, value); };
  auto scale = [&](Value y, double factor) {
    return graph.mul(y, number(factor));
  };
  auto [kind, alpha, beta] = function;
  switch (kind) {
  case Activation::Relu:
    return graph.create<ReluOp>(x);
  case Activation::Sigmoid:
    return graph.create<SigmoidOp>(x);
  case Activation::Softplus:
    return graph.create<SoftplusOp>(x);
  case Activation::Softsign: {
    Value size = graph.create<AbsOp>(x);
    return graph.div(x, graph.add(size, number(1)));
  }
  case Activation::Tanh:
    return graph.create<TanhOp>(x);
  case Activation::Elu: {
    Value power = graph.create<ExpOp>(x);
    Value curve = scale(graph.sub(power, number(1)), alpha);
    return graph.create<SelectOp>(graph.compare(Predicate::Less, x, 0), curve,
                                  x);
  }
  case Activation::LeakyRelu:
    return graph.create<PReluOp>(x, number(alpha));
  case Activation::ThresholdedRelu: {
    Value isAbove = graph.compare(Predicate::Greater, x, alpha);
    return graph.create<SelectOp>(isAbove, x, number(0));
  }
  case Activation::Affine: {
    Value scaled = scale(x, alpha);
    return graph.add(scaled, number(beta));
  }
  case Activation::HardSigmoid: {
    Value line = activate(graph, {Activation::Affine, alpha, beta}, x);
    Value raised = graph.create<ReluOp>(line);
    return graph.create<MinOp>(raised, number(1));
  }
  case Activation::ScaledTanh:
    return scale(graph.create<TanhOp>(scale(x, beta)), alpha);
  }
  llvm_unreachable("every kind has a case");
}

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
  Activations functions = *getActivations(op);
  auto open = [&](int64_t gate) {
    return activate(graph, functions[0], sum(gate));
  };

  if (cell == Cell::Tanh || cell == Cell::Relu)
    return open(0);
  if (cell == Cell::Lstm) {
    Value forget = open(2), kept = graph.mul(forget, gates(state, 1));
    Value fresh = activate(graph, functions[1], sum(3));
    Value memory = graph.add(kept, graph.mul(open(0), fresh));
    Value output = open(1);
    return graph.concat(
        {graph.mul(output, activate(graph, functions[2], memory)), memory}, 2);
  }
  Value reset = open(1);
  Value share = cell == Cell::Gru ? multiply(graph.mul(reset, h), 2, 1)
                                  : graph.mul(reset, gates(y, 2));
  Value fresh = activate(graph, functions[1], graph.add(gates(x, 2), share));
  Value change = graph.sub(h, fresh);
  return graph.add(fresh, graph.mul(open(0), change));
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
