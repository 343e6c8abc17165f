//===- Binding.cpp - The sizes that a handle runs with --------------------===//

#include "lib/runtime/Binding.h"

#include "lib/runtime/Common.h"
#include "lib/runtime/Runtime.h"
#include "lib/size/Function.h"

#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <utility>

namespace relayout::runtime {

static int refuse(Message &error, const char *text) {
  std::snprintf(error.data(), error.size(), "%s", text);
  return kInvalidArgument;
}

static int refuse(Message &error, const char *pieces, const int64_t *values) {
  for (size_t length = 0; length < error.size();) {
    const char *step = pieces + std::strlen(pieces) + 1;
    char *end = error.data() + length;
    if (!*step) {
      std::snprintf(end, error.size() - length, "%s", pieces);
      break;
    }
    int64_t number = 0;
    for (const char *digit = step; *digit; ++digit)
      number = 10 * number + (*digit - '0');
    length += std::snprintf(end, error.size() - length, "%s%" PRId64, pieces,
                            values[number]);
    pieces = step + std::strlen(step) + 1;
  }
  return kInvalidArgument;
}

static bool isExtent(const SizeStep &step) {
  return step.kind == SizeStep::kExtent || step.kind == SizeStep::kBatch;
}

/// Computes the steps that follow from the extents, which `values` has already.
static int evaluate(const SizeTable &table, int64_t *values, Message &error,
                    bool checks = true) {
  StandardFloatMode rounding;
  for (int64_t i = 0; i < table.stepCount; ++i) {
    auto [kind, lhs, rhs, extra] = table.steps[i];
    if (kind == SizeStep::kConstant)
      values[i] = lhs;
    if (kind == SizeStep::kConstant || isExtent(table.steps[i]))
      continue;
    lhs = values[lhs];
    rhs = values[rhs];
    if ((kind == SizeStep::kSum &&
         __builtin_add_overflow(lhs, rhs, &values[i])) ||
        (kind == SizeStep::kProduct &&
         __builtin_mul_overflow(lhs, rhs, &values[i])))
      return refuse(error, "the inputs are too large");
    if (kind == SizeStep::kCall) {
      auto function = static_cast<SizeFunction>(extra);
      if (function == SizeFunction::Quotient && (lhs < 0 || rhs < 1))
        return refuse(error, "the inputs are too small");
      values[i] = compute(function, lhs, rhs);
    }
    if (checks && ((kind == SizeStep::kEqual && lhs != rhs) ||
                   (kind == SizeStep::kAtLeast && lhs < rhs)))
      return refuse(error, table.messages + extra, values);
  }
  return kSuccess;
}

RELAYOUT_SUPPORT void Binding::start(const SizeTable *sizes, void *memory) {
  table = sizes;
  values = static_cast<int64_t *>(memory);
  trial = values + table->stepCount;
  slice = trial + table->stepCount;
  sliceSamples = kWhole;
  for (int64_t i = 0; i < table->stepCount; ++i)
    values[i] = isExtent(table->steps[i]) ? table->steps[i].extra : 0;
  Message unused;
  isBound = evaluate(*table, values, unused) == kSuccess;
}

RELAYOUT_SUPPORT int Binding::bind(const int64_t *const *shapes,
                                   Message &error) {
  if (!shapes && table->inputs > 0)
    return refuse(error, "the list of shapes is null");
  for (int64_t i = 0; i < table->stepCount; ++i) {
    const SizeStep &step = table->steps[i];
    if (isExtent(step) && !shapes[step.lhs])
      return refuse(error, "the shape of an input is null");
    trial[i] = isExtent(step) ? shapes[step.lhs][step.rhs] : 0;
  }
  if (int status = evaluate(*table, trial, error))
    return status;
  std::swap(values, trial);
  sliceSamples = kWhole;
  isBound = true;
  return kSuccess;
}

RELAYOUT_SUPPORT int Binding::checkBound(Message &error) const {
  return isBound ? kSuccess
                 : refuse(error, "the model has open sizes; bind them first");
}

RELAYOUT_SUPPORT int64_t Binding::findBatch() const {
  int64_t batch = kWhole;
  for (int64_t i = 0; i < table->stepCount; ++i) {
    if (table->steps[i].kind != SizeStep::kBatch)
      continue;
    if (batch != kWhole && batch != values[i])
      return kWhole;
    batch = values[i];
  }
  // An output without the batch must be computed even if there is no sample.
  return batch == 0 && table->sliceBytes > 0 ? kWhole : batch;
}

RELAYOUT_SUPPORT const int64_t *Binding::select(int64_t samples) {
  if (samples == kWhole)
    return values;
  if (std::exchange(sliceSamples, samples) != samples) {
    for (int64_t i = 0; i < table->stepCount; ++i)
      slice[i] = table->steps[i].kind == SizeStep::kBatch ? samples : values[i];
    Message unused;
    evaluate(*table, slice, unused, /*checks=*/false);
  }
  return slice;
}

RELAYOUT_SUPPORT bool Binding::lacksTensor(int64_t batch,
                                           const void *const *inputs,
                                           void *const *outputs) {
  if (batch == 0 ||
      (!hasNull(inputs, table->inputs) && !hasNull(outputs, table->outputs)))
    return false;
  if (!inputs || !outputs)
    return true;
  const int64_t *sizes = select(std::min<int64_t>(batch, 1));
  for (int64_t input = 0; input < table->inputs; ++input) {
    bool isNeeded = !inputs[input];
    for (int64_t i = 0; isNeeded && i < table->stepCount; ++i)
      isNeeded = !isExtent(table->steps[i]) || table->steps[i].lhs != input ||
                 sizes[i] != 0;
    if (isNeeded)
      return true;
  }
  const int64_t *entry = table->outputShapes;
  for (int64_t output = 0; output < table->outputs;
       ++output, entry += 1 + *entry) {
    bool isNeeded = !outputs[output];
    for (int64_t axis = 0; axis < *entry; ++axis)
      isNeeded &= sizes[entry[1 + axis]] != 0;
    if (isNeeded)
      return true;
  }
  return false;
}

RELAYOUT_SUPPORT int Binding::getOutputShape(size_t output, int64_t *shape,
                                             Message &error) const {
  if (std::cmp_greater_equal(output, table->outputs))
    return refuse(error, "the model has no output of that number");
  const int64_t *entry = table->outputShapes;
  for (; output > 0; --output)
    entry += 1 + *entry;
  if (*entry > 0 && !shape)
    return refuse(error, "the shape to fill is null");
  if (int status = checkBound(error))
    return status;
  for (int64_t axis = 0; axis < *entry; ++axis)
    shape[axis] = values[entry[1 + axis]];
  return kSuccess;
}

} // namespace relayout::runtime
