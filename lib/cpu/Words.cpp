//===- Words.cpp - Multiplying bytes a word at a time ---------------------===//

#include "lib/cpu/Words.h"

using namespace relayout;

std::vector<const DotInstruction *>
relayout::listDots(const Workload &workload, const CpuMachine &machine) {
  if (workload.multiplies(ElementType::U8, ElementType::I8) ||
      workload.multiplies(ElementType::I16, ElementType::I16))
    return machine.getDots(workload.types[1]);
  return {};
}

/// The axis of the data, and that of the weights, along which they are summed.
static std::pair<int, int> getSummedAxes(const Workload &workload) {
  if (workload.kind == Workload::Kind::Conv)
    return {kChannels, 1};
  return {std::ssize(workload.shapes[0]) - 1,
          std::ssize(workload.shapes[1]) - 2};
}

static bool hasWords(const Workload &workload, const Layout &data,
                     int64_t depth) {
  auto [own, other] = getSummedAxes(workload);
  // The unused lanes of a block fill its last word, but not a group's.
  bool isWhole = workload.shapes[1][other] % depth == 0 ||
                 (data.isBlocked(own) && workload.groups == 1);
  return data.dims().back().axis == own && data.block(own) % depth == 0 &&
         isWhole;
}

std::optional<Layout> relayout::getWordLayout(const Workload &workload,
                                              const Layout &data, int64_t depth,
                                              int64_t outputs) {
  if (!hasWords(workload, data, depth))
    return std::nullopt;
  auto [own, summed] = getSummedAxes(workload);
  std::vector<int> order(workload.shapes[1].size());
  std::iota(order.begin(), order.end(), 0);
  if (workload.kind == Workload::Kind::MatMul) {
    std::swap(order[summed], order[summed + 1]);
    return Layout::ordered(order)
        .withBlock(summed + 1, outputs)
        .withBlock(summed, depth);
  }
  int64_t block = data.block(own);
  if (!block)
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  Layout layout = Layout::ordered(order, Layout::Notation::Kernel);
  if (block > depth &&
      (workload.groups == 1 || workload.shapes[1][summed] % block == 0))
    return layout.withBlock(summed, block)
        .withBlock(0, outputs)
        .withSecondBlock(summed, depth);
  return layout.withBlock(0, outputs).withBlock(summed, depth);
}

std::optional<std::pair<Workload, Layouts>>
relayout::inWords(const Workload &workload, const Layouts &layouts,
                  const DotInstruction &dot) {
  int64_t depth = dot.depth;
  if (!hasWords(workload, layouts[0], depth))
    return std::nullopt;
  auto [own, summed] = getSummedAxes(workload);
  if (layouts[1].dims().back() != Layout::Dim{summed, depth})
    return std::nullopt;
  std::pair words(workload, layouts);
  for (auto [operand, axis] : {std::pair(0, own), std::pair(1, summed)}) {
    Shape &shape = words.first.shapes[operand];
    Layout &layout = words.second[operand];
    shape[axis] = divCeil(shape[axis], depth);
    int64_t block = layout.block(axis) / depth;
    layout =
        *(block > 1 ? layout.withBlock(axis, block) : layout.withoutBlock(axis))
             .fitTo(shape);
    words.first.types[operand] =
        dot.getWordBytes() == 4 ? ElementType::I32 : ElementType::I64;
  }
  return words;
}

/// Makes `access` count in words, if `loop` runs along whole ones.
static bool toWords(OpenAccess &access, size_t loop, int64_t depth) {
  bool isWhole = access.address[loop] == 1 && !access.isCutAlong(loop);
  access.address.set(loop, depth);
  access.address = mapSizes(access.address, [&](const Size &elements) {
    std::optional<Size> words = divideExactly(elements, depth);
    isWhole &= words.has_value();
    return words.value_or(0);
  });
  access.elementBytes *= depth;
  return isWhole;
}

std::optional<OpenNest> relayout::inWords(const OpenNest &nest,
                                          const CpuMachine &machine) {
  const Contraction &sum = *nest.contraction;
  if (!sum.narrowWeights)
    return std::nullopt;
  for (const DotInstruction *dot : machine.getDots(*sum.narrowWeights)) {
    for (size_t loop = nest.parallelLoops; loop < nest.extents.size(); ++loop) {
      OpenNest words = nest;
      std::optional<Size> steps = divideExactly(nest.extents[loop], dot->depth);
      if (!steps || !dot->isExactFor(sum.largestPair) ||
          !toWords(words.accesses[sum.data], loop, dot->depth) ||
          !toWords(words.accesses[sum.weights], loop, dot->depth))
        continue;
      words.extents[loop] = *steps;
      words.setInstruction(*dot);
      words.simplify();
      return words;
    }
  }
  return std::nullopt;
}
