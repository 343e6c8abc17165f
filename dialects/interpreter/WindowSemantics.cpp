//===- WindowSemantics.cpp - What convolution and pooling compute ---------===//

#include "dialects/interpreter/Semantics.h"
#include "dialects/nn/Constants.h"

#include "mlir/IR/Threading.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::reference;

namespace {
/// One tap of one position of a window, and the element under it. All three
/// count spatial axes in row-major order.
struct Contact {
  int64_t position;
  int64_t tap;
  int64_t element;
};

/// Where a window touches a tensor, taps in the padding left out.
struct Contacts {
  Contacts(const Window &window, const Shape &positioned, const Shape &touched);

  std::vector<Contact> all;
  int64_t positions, taps, elements;
};
} // namespace

static Shape getSpatialShape(const Shape &shape) {
  return {shape.begin() + kFirstSpatialAxis, shape.end()};
}

Contacts::Contacts(const Window &window, const Shape &positioned,
                   const Shape &touched) {
  Shape extents = getSpatialShape(touched), sizes;
  for (const WindowAxis &axis : window)
    sizes.push_back(axis.size);
  positions = 0;
  taps = product(sizes);
  elements = product(extents);
  forEachIndex(getSpatialShape(positioned), [&](const Shape &position) {
    int64_t tapNumber = 0;
    forEachIndex(sizes, [&](const Shape &tap) {
      int64_t element = 0;
      bool isInside = true;
      for (size_t axis = 0; axis < window.size() && isInside; ++axis) {
        int64_t index = window[axis].element(position[axis], tap[axis]);
        isInside = index >= 0 && index < extents[axis];
        element = element * extents[axis] + index;
      }
      if (isInside)
        all.push_back({positions, tapNumber, element});
      ++tapNumber;
    });
    ++positions;
  });
}

/// For each group of channels, adds the products of `input` and `kernel` at
/// each contact. A transposed convolution reads at its position and adds at its
/// element, and its kernel has the input's channels first.
template <typename T, typename Op>
static void convolve(Op op, const BasicArray<T> &input,
                     const BasicArray<T> &kernel, BasicArray<T> &result) {
  constexpr bool kIsTransposed = std::is_same_v<Op, ConvTransposeOp>;
  // Sums of this many channels stay in registers, for a cache's worth of terms.
  constexpr int64_t kLanes = 16, kTerms = 32;
  using Lanes = std::array<T, kLanes>;
  Contacts contacts(op.getWindow(), (kIsTransposed ? input : result).shape,
                    (kIsTransposed ? result : input).shape);
  int64_t groups = op.getGroups(), inputs = input.shape[kChannelAxis] / groups,
          outputs = result.shape[kChannelAxis] / groups;
  int64_t reads = product(getSpatialShape(input.shape)),
          writes = product(getSpatialShape(result.shape));
  int64_t blocks = divCeil(outputs, kLanes);
  auto computeBlock = [&](int64_t number) {
    // A plane is one group of one sample.
    int64_t plane = number / blocks, first = number % blocks * kLanes;
    int64_t width = std::min(kLanes, outputs - first);
    const T *x = &input.data[plane * inputs * reads],
            *w =
                &kernel.data[plane % groups * inputs * outputs * contacts.taps];
    std::vector<Lanes> weights(inputs * contacts.taps), sums(writes);
    forEachIndex({width, inputs, contacts.taps}, [&](const Shape &i) {
      int64_t pair = kIsTransposed ? i[1] * outputs + first + i[0]
                                   : (first + i[0]) * inputs + i[1];
      weights[i[2] * inputs + i[1]][i[0]] = w[pair * contacts.taps + i[2]];
    });
    for (int64_t start = 0; start < inputs; start += kTerms) {
      for (auto [position, tap, element] : contacts.all) {
        auto [from, to] = kIsTransposed ? std::pair(position, element)
                                        : std::pair(element, position);
        Lanes own = sums[to];
        for (int64_t i = start; i < std::min(inputs, start + kTerms); ++i)
          reference::addMultiple(x[i * reads + from],
                                 weights[tap * inputs + i].data(), own.data(),
                                 kLanes);
        sums[to] = own;
      }
    }
    T *y = &result.data[(plane * outputs + first) * writes];
    forEachIndex({width, writes},
                 [&](const Shape &i) { *y++ = sums[i[1]][i[0]]; });
  };
  parallelFor(op.getContext(), 0, input.shape[0] * groups * blocks,
              computeBlock);
}

template <typename T>
static void overlapAdd(OverlapAddOp op, const BasicArray<T> &input,
                       BasicArray<T> &result) {
  Contacts contacts(op.getWindow(), input.shape, result.shape);
  int64_t channels = result.shape[kChannelAxis];
  forEachIndex({result.shape[0], channels}, [&](const Shape &i) {
    for (auto [position, tap, element] : contacts.all) {
      T &sum =
          result.data[(i[0] * channels + i[1]) * contacts.elements + element];
      int64_t channel = (i[0] * contacts.taps + tap) * channels + i[1];
      sum = multiplyAdd(input.data[channel * contacts.positions + position],
                        T{1}, sum);
    }
  });
}

template <typename T>
static void pool(PoolOp op, const BasicArray<T> &input, BasicArray<T> &result) {
  Window window = op.getWindow();
  Shape sizes = op.getSize().vec(), source;
  std::vector<T> values;
  Tensor identity(*getElementType(op.getType()), {});
  identity.set(0, getIdentity(op.getKind(), op.getType().getElementType()));
  result.generate([&](const Shape &index) {
    values.clear();
    source = index;
    forEachIndex(sizes, [&](const Shape &tap) {
      bool isInside = true, isWithinPads = true;
      for (auto [i, axis] : llvm::enumerate(window)) {
        int64_t extent = input.shape[kFirstSpatialAxis + i];
        int64_t element = axis.element(index[kFirstSpatialAxis + i], tap[i]);
        isInside &= element >= 0 && element < extent;
        isWithinPads &= element < extent + axis.padAfter;
        source[kFirstSpatialAxis + i] = element;
      }
      if (isInside)
        values.push_back(input[source]);
      else if (isWithinPads && op.getCountPads() &&
               op.getKind() == ReduceKind::Mean)
        values.push_back(0);
    });
    // A dilated window may miss the input.
    if (values.empty() && std::is_integral_v<T>)
      values.push_back(static_cast<T>(identity.getInteger(0)));
    return reference::combine(op.getKind(), ArrayRef(values));
  });
}

template <typename T>
static void resize(ResizeOp op, const BasicArray<T> &input,
                   BasicArray<T> &result) {
  ResampleTable table = getResampleTable(op);
  size_t axis = op.getAxis();
  Shape source;
  result.generate([&](const Shape &index) {
    source = index;
    T sum = 0;
    for (int64_t tap = 0; tap < table.taps; ++tap) {
      int64_t entry = index[axis] * table.taps + tap;
      source[axis] = table.indices[entry];
      sum += static_cast<T>(table.weights[entry]) * input[source];
    }
    return sum;
  });
}

template <typename T>
bool reference::runWindow(Operation *op, ArrayRef<BasicArray<T>> operands,
                          BasicArray<T> &result) {
  const BasicArray<T> &input = operands[0];
  bool isHandled = true;
  TypeSwitch<Operation *>(op)
      .template Case<ConvOp, ConvTransposeOp>(
          [&](auto conv) { convolve(conv, input, operands[1], result); })
      .Case([&](OverlapAddOp add) { overlapAdd(add, input, result); })
      .Case([&](PoolOp pooling) { pool(pooling, input, result); })
      .Case([&](ResizeOp resizing) { resize(resizing, input, result); })
      .Default([&](auto) { isHandled = false; });
  return isHandled;
}

template bool reference::runWindow(Operation *, ArrayRef<Array>, Array &);
template bool reference::runWindow(Operation *, ArrayRef<IntegerArray>,
                                   IntegerArray &);
