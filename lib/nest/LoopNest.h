//===- LoopNest.h - The loops and memory accesses of a kernel ---*- C++ -*-===//
//
// Each type has two forms. The *open* one holds sizes that may be known only at
// run time, and says what a kernel does. The plain one holds numbers, for
// schedulers: those of a typical run, if the sizes are open.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_LIB_NEST_LOOPNEST_H
#define RELAYOUT_LIB_NEST_LOOPNEST_H

#include "lib/size/Size.h"
#include "relayout/lib/Tensor.h"

#include "absl/types/span.h"

namespace relayout {

struct DotInstruction;

/// The integers from `least` to `most`, both included.
template <typename T>
struct BasicInterval {
  T least = 0;
  T most = 0;

  T size() const { return most - least + 1; }
  /// The smallest that holds both.
  BasicInterval join(BasicInterval other) const {
    return {std::min(least, other.least), std::max(most, other.most)};
  }
  BasicInterval operator+(const BasicInterval &other) const {
    return {least + other.least, most + other.most};
  }
  BasicInterval operator+(const T &shift) const {
    return {least + shift, most + shift};
  }
  /// An open factor is a product of extents, or else the negative of one.
  BasicInterval operator*(const T &factor) const {
    return isAtMost(factor, T(0))
               ? BasicInterval{most * factor, least * factor}
               : BasicInterval{least * factor, most * factor};
  }
};

/// `offset + sum of strides[i] * x[i]`. Strides past the end are zero.
template <typename T>
struct BasicLinear {
  T offset = 0;
  std::vector<T> strides;

  static BasicLinear variable(size_t index);
  /// The variables from 0 to `count`.
  static std::vector<BasicLinear> variables(size_t count);

  T operator[](size_t index) const {
    return index < strides.size() ? strides[index] : 0;
  }
  void set(size_t index, const T &stride);
  bool isConstant() const;

  bool operator==(const BasicLinear &) const = default;
  BasicLinear operator+(const BasicLinear &other) const;
  BasicLinear operator+(const T &shift) const {
    return {offset + shift, strides};
  }
  BasicLinear operator*(const T &factor) const;
  /// Substitutes `values[i]` for variable `i`.
  BasicLinear compose(const std::vector<BasicLinear> &values) const;
  /// The change of the value when the variables change by `step`.
  T change(const Shape &step) const;
  /// The values when each variable runs from 0 to its extent.
  BasicInterval<T> range(const std::vector<T> &extents) const;
  std::string str() const;
};

enum class Truth : uint8_t { False, True, Unknown };

/// The condition `0 <= index < limit`.
template <typename T>
struct BasicBound {
  BasicLinear<T> index;
  T limit;

  bool operator==(const BasicBound &) const = default;
  Truth holdsFor(const BasicInterval<T> &values) const;
};

enum class AccessRole : uint8_t {
  /// Read in each step of the reduction.
  Step,
  /// Read once for each result.
  Finish,
  Store,
};

/// One way in which a kernel reads or writes a buffer.
template <typename T>
struct BasicAccess {
  using Role = AccessRole;

  Role role = Role::Finish;
  /// Which of the kernel's buffers it is, and the element of that.
  int buffer = 0;
  BasicLinear<T> address;
  /// Outside these, a load gives its padding value.
  std::vector<BasicBound<T>> bounds;
  /// Outside these, a store does not happen and a load's value is not used.
  std::vector<BasicBound<T>> guards;
  /// Whether a step of the reduction changes nothing outside `bounds`.
  bool isSkippable = false;
  /// The loops on which a computed part of the address depends, if it has one.
  std::optional<std::vector<bool>> indirect;
  /// The elements that are sure to exist from address 0, which may exceed the
  /// tensor's.
  int64_t readable = 0;
  int64_t elementBytes = sizeof(float);
  /// Whether it happens too seldom to take any time.
  bool isRare = false;

  /// Rewrites its expressions, given the old loops in terms of the new ones.
  void substituteLoops(const std::vector<BasicLinear<T>> &oldLoops);
  bool dependsOn(size_t loop) const {
    return address[loop] != 0 ||
           (indirect && loop < indirect->size() && (*indirect)[loop]);
  }
  /// Whether a bound or a guard moves along `loop`.
  bool isCutAlong(size_t loop) const;
  bool variesAlong(size_t loop) const {
    return dependsOn(loop) || isCutAlong(loop);
  }
};

/// A reduction that does no more than sum the products of two accesses, as a
/// convolution or a matrix product does.
struct Contraction {
  /// A loop changes both factors or neither, only the data, only the weights,
  /// or else it is summed over.
  enum class Axis : uint8_t { Batch, Row, Column, Depth };

  /// Their places among the accesses, which are equal for a sum of squares.
  unsigned data = 0, weights = 1;
  /// What a step of the reduction runs. Each access takes a word of its depth.
  const DotInstruction *instruction = nullptr;
  /// `I8` for signed bytes that multiply unsigned data, and `I16` if both
  /// factors are of that type. Dot instructions take such factors in words.
  std::optional<ElementType> narrowWeights;
  /// If such weights are known, the most that two neighbours sum to in size.
  std::optional<int64_t> largestPair;
  /// If the weights are fields of words, which the last loop counts: the
  /// instructions that unpack and scale one. All rows of a tile share them.
  int64_t unpackWork = 0;
};

/// What a scheduler needs to know of a stage. Parallel loops come first, in
/// the order of the result in memory; the others reduce.
template <typename T>
struct BasicLoopNest {
  std::vector<T> extents;
  size_t parallelLoops = 0;
  std::vector<BasicAccess<T>> accesses;
  /// The linear expressions that are used as values.
  std::vector<BasicLinear<T>> indices;
  /// The values that the reduction carries for each result.
  int64_t accumulators = 1;
  /// Vector instructions for each step of the reduction and for each result.
  double stepWork = 0;
  double finishWork = 0;
  /// Whether the reduction may be split between lanes.
  bool isReassociable = false;
  /// Loops around the nest, of which one run takes a single step. Expressions
  /// number them after its own.
  std::vector<T> outerExtents;
  /// The vector registers that a step needs for itself.
  int64_t scratchRegisters = 0;
  /// Whether nearly all points only find that they are not needed.
  bool isRare = false;
  std::optional<Contraction> contraction;

  /// Each requires a contraction.
  Contraction::Axis getAxis(size_t loop) const;
  void setInstruction(const DotInstruction &instruction);
  /// The values that `linear` takes over all loops, the outer ones included.
  BasicInterval<T> getRange(const BasicLinear<T> &linear) const;
  bool reduces() const { return extents.size() > parallelLoops; }
  /// Rewrites every expression, given the old loops in terms of the new ones.
  void substituteLoops(const std::vector<BasicLinear<T>> &oldLoops);
  /// Brings the nest to the form that is scheduled and compared: no needless
  /// bounds or loops, parallel loops in the order of the first store, and
  /// neighbouring loops merged.
  void simplify();
};

using Interval = BasicInterval<int64_t>;
using Linear = BasicLinear<int64_t>;
using Bound = BasicBound<int64_t>;
using Access = BasicAccess<int64_t>;
using LoopNest = BasicLoopNest<int64_t>;

using OpenInterval = BasicInterval<Size>;
using OpenLinear = BasicLinear<Size>;
using OpenBound = BasicBound<Size>;
using OpenAccess = BasicAccess<Size>;
using OpenNest = BasicLoopNest<Size>;

/// The bytes that `access` touches while each loop covers `spans` elements.
int64_t estimateFootprint(const Access &access,
                          absl::Span<const int64_t> spans);

/// Whether another store always writes the element beside that of `store`.
bool hasPartner(const LoopNest &nest, const Access &store);

/// All of `nest` that decides its best schedule. Networks repeat their layers,
/// so estimates are remembered by this.
Shape getScheduleKey(const LoopNest &nest);

/// Each gives the same thing with `change(n)` in place of each size `n`.
template <typename T, typename Change>
auto mapSizes(const T &size, const Change &change) -> decltype(change(size)) {
  return change(size);
}

template <typename T, typename Change>
auto mapSizes(const BasicLinear<T> &linear, const Change &change) {
  BasicLinear<decltype(change(T()))> mapped{change(linear.offset), {}};
  mapped.strides.reserve(linear.strides.size());
  for (const T &stride : linear.strides)
    mapped.strides.push_back(change(stride));
  return mapped;
}

template <typename T, typename Change>
auto mapSizes(const BasicBound<T> &bound, const Change &change) {
  return BasicBound<decltype(change(T()))>{mapSizes(bound.index, change),
                                           change(bound.limit)};
}

template <typename T, typename Change>
auto mapSizes(const std::vector<T> &list, const Change &change) {
  std::vector<decltype(mapSizes(list.front(), change))> mapped;
  mapped.reserve(list.size());
  for (const T &item : list)
    mapped.push_back(mapSizes(item, change));
  return mapped;
}

template <typename T, typename Change>
auto mapSizes(const BasicAccess<T> &access, const Change &change) {
  return BasicAccess<decltype(change(T()))>{access.role,
                                            access.buffer,
                                            mapSizes(access.address, change),
                                            mapSizes(access.bounds, change),
                                            mapSizes(access.guards, change),
                                            access.isSkippable,
                                            access.indirect,
                                            access.readable,
                                            access.elementBytes,
                                            access.isRare};
}

template <typename T, typename Change>
auto mapSizes(const BasicLoopNest<T> &nest, const Change &change) {
  return BasicLoopNest<decltype(change(T()))>{
      mapSizes(nest.extents, change),
      nest.parallelLoops,
      mapSizes(nest.accesses, change),
      mapSizes(nest.indices, change),
      nest.accumulators,
      nest.stepWork,
      nest.finishWork,
      nest.isReassociable,
      mapSizes(nest.outerExtents, change),
      nest.scratchRegisters,
      nest.isRare,
      nest.contraction};
}

template <typename Plain>
auto toOpen(const Plain &plain) {
  return mapSizes(plain, [](int64_t size) { return Size(size); });
}

/// The plain form for some values of the symbols.
template <typename Open>
auto toPlain(const Open &open, absl::Span<const int64_t> symbols = {}) {
  return mapSizes(open,
                  [&](const Size &size) { return size.evaluate(symbols); });
}

/// The same for a nest that is to be priced. Its extents are valid even if the
/// model does not take those values.
LoopNest toTypical(const OpenNest &nest, absl::Span<const int64_t> symbols);

/// Whether no size in `nest` has a symbol.
bool isFixed(const OpenNest &nest);

/// An interval that holds both, for all values of the symbols. Neither may have
/// a value that counts outside the elements of a tensor.
OpenInterval getHull(const OpenInterval &a, const OpenInterval &b);

} // namespace relayout

#endif // RELAYOUT_LIB_NEST_LOOPNEST_H
