//===- Binding.h - The sizes that a handle runs with ------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_RUNTIME_BINDING_H
#define RELAYOUT_LIB_RUNTIME_BINDING_H

#include <array>
#include <cstddef>
#include <cstdint>

namespace relayout::runtime {

/// One step in computing a model's sizes. Its operands are the values of
/// earlier steps, unless its kind says otherwise.
struct SizeStep {
  enum Kind : uint8_t {
    /// `lhs` itself.
    kConstant,
    /// Axis `rhs` of input `lhs`. Until the first binding it is `extra`.
    kExtent,
    kSum,
    kProduct,
    /// Of the `SizeFunction` in `extra`.
    kCall,
    /// These fail with the message at `extra` unless `lhs` is so to `rhs`.
    kEqual,
    kAtLeast,
  };

  int64_t kind, lhs, rhs, extra;
};

/// What the compiler records about a model's sizes. Every field takes 8 bytes.
struct SizeTable {
  const SizeStep *steps;
  int64_t stepCount;
  /// Each is pairs of strings: a text, and the number of a step whose value
  /// follows that. The last number is left out.
  const char *messages;
  int64_t inputs;
  int64_t outputs;
  /// For each output, its rank and then the step of each extent.
  const int64_t *outputShapes;
  /// The step that gives the samples of a run.
  int64_t samples;
};

using Message = std::array<char, 2048>;

struct Binding {
  /// The bytes that `start` needs.
  static size_t countBytes(const SizeTable &table) {
    return 2 * table.stepCount * sizeof(int64_t);
  }
  /// Binds a batch of 1, unless other sizes are open too.
  void start(const SizeTable *sizes, void *memory);

  /// These return a `Status`, and change nothing but `error` unless it is good.
  int bind(const int64_t *const *shapes, Message &error);
  int getOutputShape(size_t output, int64_t *shape, Message &error) const;
  int checkBound(Message &error) const;
  /// Whether a run of `batch` samples lacks a tensor that has elements.
  bool lacksTensor(size_t batch, const void *const *inputs,
                   void *const *outputs) const;

  const SizeTable *table;
  /// The value of each step, and room to try others.
  int64_t *values, *trial;
  bool isBound;
};

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_BINDING_H
