//===- RecurrenceSemantics.cpp - The steps of a recurrence ----------------===//

#include "dialects/interpreter/Semantics.h"
#include "dialects/nn/Activations.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using reference::Array;

static double activate(const Activation &function, double x) {
  auto [kind, alpha, beta] = function;
  switch (kind) {
  case Activation::Relu:
    return std::max(x, 0.0);
  case Activation::Sigmoid:
    return 1 / (1 + std::exp(-x));
  case Activation::Softplus:
    return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
  case Activation::Softsign:
    return x / (1 + std::abs(x));
  case Activation::Tanh:
    return std::tanh(x);
  case Activation::Elu:
    return x < 0 ? alpha * std::expm1(x) : x;
  case Activation::LeakyRelu:
    return x < 0 ? alpha * x : x;
  case Activation::ThresholdedRelu:
    return x > alpha ? x : 0;
  case Activation::Affine:
    return alpha * x + beta;
  case Activation::HardSigmoid:
    return std::clamp(alpha * x + beta, 0.0, 1.0);
  case Activation::ScaledTanh:
    return alpha * std::tanh(beta * x);
  }
  llvm_unreachable("every kind has a case");
}

/// The state of one sample after the step `x`.
static std::vector<double> step(Cell cell, const Activations &functions,
                                ArrayRef<double> x, const Array &weights,
                                const Array &bias,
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
  auto open = [&](int64_t gate, int64_t unit) {
    return activate(functions[0], sum(gate, unit));
  };

  std::vector<double> next(state.size()), reset(width);
  for (int64_t unit = 0; cell == Cell::Gru && unit < width; ++unit)
    reset[unit] = open(1, unit) * state[unit];
  for (int64_t unit = 0; unit < width; ++unit) {
    if (cell == Cell::Tanh || cell == Cell::Relu) {
      next[unit] = open(0, unit);
    } else if (cell == Cell::Lstm) {
      next[width + unit] = open(2, unit) * state[width + unit] +
                           open(0, unit) * activate(functions[1], sum(3, unit));
      next[unit] = open(1, unit) * activate(functions[2], next[width + unit]);
    } else {
      double fresh = activate(
          functions[1],
          x[2 * width + unit] +
              (cell == Cell::Gru ? multiply(reset, 2, unit)
                                 : open(1, unit) * multiply(state, 2, unit)));
      next[unit] = fresh + open(0, unit) * (state[unit] - fresh);
    }
  }
  return next;
}

bool reference::runRecurrence(Operation *op, ArrayRef<Array> operands,
                              Array &result) {
  auto recurrence = dyn_cast<RecurrenceOp>(op);
  if (!recurrence)
    return false;
  Activations functions = *getActivations(recurrence);
  const Array &input = operands[0], &first = operands[3];
  for (int64_t sample = 0; sample < result.shape[1]; ++sample) {
    std::vector<double> state =
        ArrayRef(first.data).slice(first.offsetOf({sample, 0}), first.shape[1]);
    for (int64_t time = 0; time < result.shape[0]; ++time) {
      state =
          step(recurrence.getCell(), functions,
               ArrayRef(input.data)
                   .slice(input.offsetOf({time, sample, 0}), input.shape[2]),
               operands[1], operands[2], state);
      llvm::copy(state, &result[{time, sample, 0}]);
    }
  }
  return true;
}
