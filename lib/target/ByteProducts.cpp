//===- ByteProducts.cpp - Layouts for dot products of bytes ---------------===//

#include "lib/target/ByteProducts.h"

#include "lib/Support.h"
#include "lib/target/Targets.h"
#include "lib/target/X86Machine.h"

using namespace relayout;

bool relayout::multipliesBytes(const Workload &workload) {
  return (workload.kind == Workload::Kind::Conv ||
          workload.kind == Workload::Kind::MatMul) &&
         workload.types.size() > 1 && workload.types[0] == ElementType::U8 &&
         workload.types[1] == ElementType::I8;
}

/// The axis of the data, and that of the weights, along which they are summed.
static std::pair<int, int> getSummedAxes(const Workload &workload) {
  if (workload.kind == Workload::Kind::Conv)
    return {kChannels, 1};
  return {std::ssize(workload.shapes[0]) - 1,
          std::ssize(workload.shapes[1]) - 2};
}

static bool hasWords(const Workload &workload, const Layout &data) {
  auto [own, other] = getSummedAxes(workload);
  // The unused lanes of a block fill its last word, but not a group's.
  bool isWhole = workload.shapes[1][other] % kDotBytes == 0 ||
                 (data.isBlocked(own) && workload.groups == 1);
  return data.dims().back().axis == own && data.block(own) % kDotBytes == 0 &&
         isWhole;
}

std::optional<Layout> relayout::getWordLayout(const Workload &workload,
                                              const Layout &data,
                                              int64_t lanes) {
  if (!multipliesBytes(workload) || !hasWords(workload, data))
    return std::nullopt;
  auto [own, summed] = getSummedAxes(workload);
  std::vector<int> order(workload.shapes[1].size());
  std::iota(order.begin(), order.end(), 0);
  if (workload.kind == Workload::Kind::MatMul) {
    std::swap(order[summed], order[summed + 1]);
    return Layout::ordered(order)
        .withBlock(summed + 1, lanes)
        .withBlock(summed, kDotBytes);
  }
  int64_t block = data.block(own);
  if (!block)
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  Layout layout = Layout::ordered(order, Layout::Notation::Kernel);
  if (block > kDotBytes &&
      (workload.groups == 1 || workload.shapes[1][summed] % block == 0))
    return layout.withBlock(summed, block)
        .withBlock(0, lanes)
        .withSecondBlock(summed, kDotBytes);
  return layout.withBlock(0, lanes).withBlock(summed, kDotBytes);
}

std::optional<std::pair<Workload, Layouts>>
relayout::inWords(const Workload &workload, const Layouts &layouts) {
  if (!multipliesBytes(workload) || !hasWords(workload, layouts[0]))
    return std::nullopt;
  auto [own, summed] = getSummedAxes(workload);
  if (layouts[1].dims().back() != Layout::Dim{summed, kDotBytes})
    return std::nullopt;
  std::pair words(workload, layouts);
  for (auto [operand, axis] : {std::pair(0, own), std::pair(1, summed)}) {
    Shape &shape = words.first.shapes[operand];
    Layout &layout = words.second[operand];
    shape[axis] = divCeil(shape[axis], kDotBytes);
    int64_t block = layout.block(axis) / kDotBytes;
    layout =
        *(block > 1 ? layout.withBlock(axis, block) : layout.withoutBlock(axis))
             .fitTo(shape);
    words.first.types[operand] = ElementType::I32;
  }
  return words;
}
