//===- LoopNest.h - The loops and memory accesses of a kernel ---*- C++ -*-===//

#ifndef RELAYOUT_LIB_SCHEDULE_LOOPNEST_H
#define RELAYOUT_LIB_SCHEDULE_LOOPNEST_H

#include "relayout/lib/Layout.h"

#include <algorithm>

namespace relayout {

/// The integers from `least` to `most`, both included.
struct Interval {
  int64_t least = 0;
  int64_t most = 0;

  int64_t size() const { return most - least + 1; }
  /// The smallest that holds both.
  Interval join(Interval other) const {
    return {std::min(least, other.least), std::max(most, other.most)};
  }
  Interval operator+(Interval other) const {
    return {least + other.least, most + other.most};
  }
  Interval operator+(int64_t shift) const {
    return {least + shift, most + shift};
  }
  Interval operator*(int64_t factor) const {
    return factor < 0 ? Interval{most * factor, least * factor}
                      : Interval{least * factor, most * factor};
  }
};

/// `offset + sum of strides[i] * x[i]`. Strides past the end are zero.
struct Linear {
  int64_t offset = 0;
  Shape strides;

  static Linear variable(size_t index);

  int64_t operator[](size_t index) const {
    return index < strides.size() ? strides[index] : 0;
  }
  void set(size_t index, int64_t stride);
  bool isConstant() const;

  Linear operator+(const Linear &other) const;
  Linear operator+(int64_t shift) const { return {offset + shift, strides}; }
  Linear operator*(int64_t factor) const;
  /// Substitutes `values[i]` for variable `i`.
  Linear compose(const std::vector<Linear> &values) const;
  /// The change of the value when the variables change by `step`.
  int64_t change(const Shape &step) const;
  /// The values when each variable runs from 0 to its extent.
  Interval range(const Shape &extents) const;
  std::string str() const;
};

/// The variables from 0 to `count`.
std::vector<Linear> getVariables(size_t count);

enum class Truth : uint8_t { False, True, Unknown };

/// The condition `0 <= index < limit`.
struct Bound {
  Linear index;
  int64_t limit;

  Truth holdsFor(Interval values) const;
};

/// One way in which a kernel reads or writes a buffer.
struct Access {
  enum class Role : uint8_t {
    /// Read in each step of the reduction.
    Step,
    /// Read once for each result.
    Finish,
    Store,
  };

  Role role = Role::Finish;
  /// Which of the kernel's buffers it is, and the element of that.
  int buffer = 0;
  Linear address;
  /// Outside these, a load gives its padding value.
  std::vector<Bound> bounds;
  /// Outside these, a store does not happen and a load's value is not used.
  std::vector<Bound> guards;
  /// Whether a step of the reduction changes nothing outside `bounds`.
  bool isSkippable = false;
  /// The loops on which a computed part of the address depends, if it has one.
  std::optional<std::vector<bool>> indirect;
  /// The elements that exist from address 0, which may exceed the tensor's.
  int64_t readable = 0;

  /// Rewrites its expressions, given the old loops in terms of the new ones.
  void substituteLoops(const std::vector<Linear> &oldLoops);
  bool dependsOn(size_t loop) const {
    return address[loop] != 0 ||
           (indirect && loop < indirect->size() && (*indirect)[loop]);
  }
  /// As `dependsOn`, but a bound or guard counts too.
  bool variesAlong(size_t loop) const;
};

/// What a scheduler needs to know of a stage. Parallel loops come first, in
/// the order of the result in memory; the others reduce.
struct LoopNest {
  Shape extents;
  size_t parallelLoops = 0;
  std::vector<Access> accesses;
  /// The linear expressions that are used as values.
  std::vector<Linear> indices;
  /// The values that the reduction carries for each result.
  int64_t accumulators = 1;
  /// Vector instructions for each step of the reduction and for each result.
  double stepWork = 0;
  double finishWork = 0;
  /// Whether the reduction may be split between lanes.
  bool isReassociable = false;
  /// Loops around the nest, of which one run takes a single step. Expressions
  /// number them after its own.
  Shape outerExtents;

  /// The values that `linear` takes over all loops, the outer ones included.
  Interval getRange(const Linear &linear) const;
  bool reduces() const { return extents.size() > parallelLoops; }
  /// Rewrites every expression, given the old loops in terms of the new ones.
  void substituteLoops(const std::vector<Linear> &oldLoops);
  /// Brings the nest to the form that is scheduled and compared: no needless
  /// bounds or loops, parallel loops in the order of the first store, and
  /// neighbouring loops merged.
  void simplify();
};

} // namespace relayout

#endif // RELAYOUT_LIB_SCHEDULE_LOOPNEST_H
