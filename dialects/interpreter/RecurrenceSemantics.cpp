//===- RecurrenceSemantics.cpp - The steps of a recurrence ----------------===//

#include "dialects/interpreter/Semantics.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using reference::Array;

/// The state of one sample after the step `x`.
static std::vector<double> step(Cell cell, ArrayRef<double> x,
                                const Array &weights, const Array &bias,
                                const std::vector<double> &state) {
  int64_t width = weights.shape[0];
  auto multiply = [&](ArrayRef<double> row, int64_t gate, int64_t unit) {
    int64_t column = gate * width + unit;
    double sum = bias.data[column];
    for (int64_t k = 0; k < width; ++k)
      sum += row[k] * weights.data[k * weights.shape[1] + column];
    return sum;
  };
  auto sum = [&](int64_t gate, int64_t unit) {
    return x[gate * width + unit] + multiply(state, gate, unit);
  };
  auto sigmoid = [&](int64_t gate, int64_t unit) {
    return 1 / (1 + std::exp(-sum(gate, unit)));
  };

  std::vector<double> next(state.size()), reset(width);
  for (int64_t unit = 0; cell == Cell::Gru && unit < width; ++unit)
    reset[unit] = sigmoid(1, unit) * state[unit];
  for (int64_t unit = 0; unit < width; ++unit) {
    if (cell == Cell::Tanh || cell == Cell::Relu) {
      double value = sum(0, unit);
      next[unit] = cell == Cell::Tanh ? std::tanh(value) : std::max(value, 0.0);
    } else if (cell == Cell::Lstm) {
      next[width + unit] = sigmoid(2, unit) * state[width + unit] +
                           sigmoid(0, unit) * std::tanh(sum(3, unit));
      next[unit] = sigmoid(1, unit) * std::tanh(next[width + unit]);
    } else {
      double fresh = std::tanh(
          x[2 * width + unit] +
          (cell == Cell::Gru ? multiply(reset, 2, unit)
                             : sigmoid(1, unit) * multiply(state, 2, unit)));
      next[unit] = fresh + sigmoid(0, unit) * (state[unit] - fresh);
    }
  }
  return next;
}

bool reference::runRecurrence(Operation *op, ArrayRef<Array> operands,
                              Array &result) {
  auto recurrence = dyn_cast<RecurrenceOp>(op);
  if (!recurrence)
    return false;
  const Array &input = operands[0], &first = operands[3];
  for (int64_t sample = 0; sample < result.shape[1]; ++sample) {
    std::vector<double> state =
        ArrayRef(first.data).slice(first.offsetOf({sample, 0}), first.shape[1]);
    for (int64_t time = 0; time < result.shape[0]; ++time) {
      state =
          step(recurrence.getCell(),
               ArrayRef(input.data)
                   .slice(input.offsetOf({time, sample, 0}), input.shape[2]),
               operands[1], operands[2], state);
      llvm::copy(state, &result[{time, sample, 0}]);
    }
  }
  return true;
}
