//===- Binding.h - The sizes that a handle runs with ------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_RUNTIME_BINDING_H
#define RELAYOUT_LIB_RUNTIME_BINDING_H

#include <algorithm>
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
    /// The same for a first axis along which a run may be cut into slices.
    kBatch,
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
  /// The step that gives the elements of all inputs and outputs.
  int64_t elements;
  /// The workspace that a slice should take. With 0, it has one sample.
  int64_t sliceBytes;
};

using Message = std::array<char, 2048>;

/// In place of a count of samples, this stands for the sizes as they are bound.
inline constexpr int64_t kWhole = -1;

/// The samples in each but the last of the fewest slices that cover `batch`.
inline int64_t divideEvenly(int64_t batch, int64_t most) {
  if (batch <= most)
    return batch;
  int64_t slices = (batch + most - 1) / most;
  return (batch + slices - 1) / slices;
}

/// Calls `run(first, samples)` for each slice of `batch`, until one fails.
template <typename Run>
auto forEachSlice(int64_t batch, int64_t most, const Run &run) {
  if (batch == kWhole)
    return run(0, kWhole);
  decltype(run(0, 0)) status{};
  int64_t samples = divideEvenly(batch, most);
  for (int64_t first = 0; !status && first < batch; first += samples)
    status = run(first, std::min(samples, batch - first));
  return status;
}

struct Binding {
  /// The bytes that `start` needs.
  static size_t countBytes(const SizeTable &table) {
    return 3 * table.stepCount * sizeof(int64_t);
  }
  /// Binds a batch of 1, unless other sizes are open too.
  void start(const SizeTable *sizes, void *memory);

  /// These return a `Status`, and change nothing but `error` unless it is good.
  int bind(const int64_t *const *shapes, Message &error);
  int getOutputShape(size_t output, int64_t *shape, Message &error) const;
  int checkBound(Message &error) const;
  /// Whether a run of `batch` samples lacks a tensor that has elements.
  bool lacksTensor(int64_t batch, const void *const *inputs,
                   void *const *outputs);

  /// The batch that all inputs which have one are bound to, or else `kWhole`.
  int64_t findBatch() const;
  /// The values for a slice of so many samples. They last until the next call.
  const int64_t *select(int64_t samples);
  /// The most samples in a slice, given a function for the bytes of workspace.
  /// Neither that nor its inputs and outputs should exceed `mostBytes`.
  template <typename Count>
  int64_t fitSlice(int64_t mostBytes, const Count &countWorkspace) {
    constexpr int64_t kMostSamples = 4096, kMostTensorBytes = 1 << 30;
    auto fit = [&](int64_t room, const auto &count) {
      int64_t one = count(select(1));
      return std::min(room, mostBytes) /
             std::max<int64_t>(count(select(2)) - one, 1);
    };
    auto countTensors = [&](const int64_t *sizes) {
      return sizes[table->elements] * int64_t{sizeof(int64_t)};
    };
    return std::clamp<int64_t>(std::min(fit(table->sliceBytes, countWorkspace),
                                        fit(kMostTensorBytes, countTensors)),
                               1, kMostSamples);
  }

  const SizeTable *table;
  /// The value of each step, and room to try others.
  int64_t *values, *trial;
  /// The same for a slice, and its samples unless that is `kWhole`.
  int64_t *slice;
  int64_t sliceSamples;
  bool isBound;
};

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_BINDING_H
