//===- Binding.cpp - The sizes that a handle runs with --------------------===//

#include "lib/runtime/Binding.h"

#include "lib/runtime/Common.h"
#include "lib/runtime/Runtime.h"

#include <cinttypes>
#include <cstdio>
#include <utility>

namespace relayout::runtime {

static int refuse(Message &error, const char *text) {
  std::snprintf(error.data(), error.size(), "%s", text);
  return kInvalidArgument;
}

/// Without `shapes`, the extents are those before the first binding.
static int evaluate(const SizeTable &table, const int64_t *const *shapes,
                    int64_t *values, Message &error) {
  for (int64_t i = 0; i < table.stepCount; ++i) {
    auto [kind, lhs, rhs, extra] = table.steps[i];
    if (kind == SizeStep::kExtent && shapes && !shapes[lhs])
      return refuse(error, "the shape of an input is null");
    if (kind == SizeStep::kConstant || kind == SizeStep::kExtent) {
      values[i] = kind == SizeStep::kConstant ? lhs
                  : shapes                    ? shapes[lhs][rhs]
                                              : extra;
      continue;
    }
    lhs = values[lhs];
    rhs = values[rhs];
    if ((kind == SizeStep::kSum &&
         __builtin_add_overflow(lhs, rhs, &values[i])) ||
        (kind == SizeStep::kProduct &&
         __builtin_mul_overflow(lhs, rhs, &values[i])))
      return refuse(error, "the inputs are too large");
    if (kind == SizeStep::kQuotient) {
      if (lhs < 0 || rhs < 1)
        return refuse(error, "the inputs are too small");
      values[i] = lhs / rhs;
    }
    if ((kind == SizeStep::kEqual && lhs != rhs) ||
        (kind == SizeStep::kAtLeast && lhs < rhs)) {
      std::snprintf(error.data(), error.size(),
                    "%s; here that is %" PRId64 " against %" PRId64,
                    table.messages + extra, lhs, rhs);
      return kInvalidArgument;
    }
  }
  return kSuccess;
}

RELAYOUT_SUPPORT void Binding::start(const SizeTable *sizes, void *memory) {
  table = sizes;
  values = static_cast<int64_t *>(memory);
  trial = values + table->stepCount;
  Message unused;
  isBound = evaluate(*table, nullptr, values, unused) == kSuccess;
}

RELAYOUT_SUPPORT int Binding::bind(const int64_t *const *shapes,
                                   Message &error) {
  if (!shapes && table->inputs > 0)
    return refuse(error, "the list of shapes is null");
  if (int status = evaluate(*table, shapes, trial, error))
    return status;
  std::swap(values, trial);
  isBound = true;
  return kSuccess;
}

RELAYOUT_SUPPORT int Binding::checkBound(Message &error) const {
  return isBound ? kSuccess
                 : refuse(error, "the model has open sizes; bind them first");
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
