//===- ByteWeights.cpp - What is known of weights that are bytes ----------===//

#include "passes/cpu/ByteWeights.h"

#include "dialects/nn/Constants.h"
#include "dialects/nn/LargestPair.h"
#include "passes/cpu/WordViews.h"

using namespace mlir;
using namespace relayout;

std::optional<Tensor> kernel::inspectWeights(StageAnalysis &stage,
                                             SymbolTable &symbols) {
  auto name = stage.multipliesBytes()
                  ? findConstant(findLoad(stage.factors[1]).getSource())
                  : nullptr;
  auto global =
      name ? symbols.lookup<memref::GlobalOp>(name.getName()) : nullptr;
  if (!global || !global.getConstantInitValue())
    return std::nullopt;
  absl::StatusOr<Tensor> weights = nn::toTensor(global.getConstantInitValue());
  if (!weights.ok())
    return std::nullopt;
  stage.open.contraction->largestPair = nn::findLargestPair(*weights, 1);
  stage.nest.contraction = stage.open.contraction;
  return *std::move(weights);
}

bool kernel::readsFixedWeights(const OpenNest &nest) {
  const OpenAccess &weights = nest.accesses[nest.contraction->weights];
  Sizes sizes = weights.address.strides;
  sizes.push_back(weights.address.offset);
  llvm::append_range(sizes, nest.outerExtents);
  for (auto [loop, extent] : llvm::enumerate(nest.extents)) {
    bool isSummed = loop >= nest.parallelLoops;
    if (isSummed || weights.dependsOn(loop))
      sizes.push_back(extent);
    for (const OpenBound &guard : weights.guards)
      if (isSummed && guard.index[loop] != 0)
        return false;
  }
  return weights.bounds.empty() && isStatic(toShape(sizes));
}

/// The place in a table that has `entries` along each loop, or 1 for all of it.
static Linear getTableIndex(const Shape &entries) {
  Linear index;
  for (auto [loop, stride] : llvm::enumerate(rowMajorStrides(entries)))
    index.set(loop, entries[loop] > 1 ? stride : 0);
  return index;
}

Tensor kernel::sumWeights(const LoopNest &nest, const Tensor &weights,
                          int64_t factor, Linear &index) {
  const Access &access = nest.accesses[nest.contraction->weights];
  Shape results = nest.extents, terms = nest.extents;
  llvm::append_range(results, nest.outerExtents);
  for (size_t loop = 0; loop < results.size(); ++loop) {
    if (loop < nest.parallelLoops)
      terms[loop] = 1;
    if (!access.dependsOn(loop) ||
        (loop >= nest.parallelLoops && loop < terms.size()))
      results[loop] = 1;
  }
  index = getTableIndex(results);
  Shape offsets;
  forEachIndex(terms, [&](const Shape &term) {
    offsets.push_back(access.address.offset + access.address.change(term));
  });

  Tensor sums(ElementType::I32, {product(results)});
  ArrayRef bytes(reinterpret_cast<const int8_t *>(weights.data()),
                 weights.size());
  forEachIndex(results, [&](const Shape &result) {
    int64_t start = access.address.change(result), sum = 0;
    // What lies outside the weights belongs to a result that is not stored.
    for (int64_t offset : offsets)
      if (size_t place = (start + offset) * access.elementBytes;
          place < bytes.size())
        sum += llvm::sum_of(
            bytes.drop_front(place).take_front(access.elementBytes), 0);
    sums.setInteger(index.change(result), factor * sum);
  });
  return sums;
}

/// Whether no data overflows 16 bits with the words of `dot` from `first`,
/// which lie `stride` apart. Each half of a word has its own sum.
static bool staysExact(ArrayRef<int8_t> bytes, int64_t first, int64_t stride,
                       const DotInstruction &dot) {
  for (int64_t half : {0, 2}) {
    int positive = 0, negative = 0;
    for (int64_t step = 0; step < dot.steps; ++step) {
      // What lies outside the weights belongs to a result that is not stored.
      size_t place = 4 * (first + step * stride) + half;
      if (place >= bytes.size() - 1)
        continue;
      for (int8_t weight : {bytes[place], bytes[place + 1]}) {
        positive += std::max<int>(weight, 0);
        negative -= std::min<int>(weight, 0);
      }
    }
    if (std::max(positive, negative) > dot.largestPair)
      return false;
  }
  return true;
}

/// The table of a shortcut. `nest` counts in words, and `dot.steps` divide its
/// last loop.
static Tensor findExactSteps(const LoopNest &nest, const Tensor &weights,
                             const DotInstruction &dot, Linear &index) {
  const Linear &address = nest.accesses[nest.contraction->weights].address;
  Shape entries = nest.extents;
  llvm::append_range(entries, nest.outerExtents);
  // The results whose words are neighbours are a block.
  int64_t block = 1;
  for (auto [loop, extent] : llvm::enumerate(entries)) {
    if (address[loop] == 1 && loop < nest.parallelLoops && block == 1)
      std::swap(block, extent);
    else if (address[loop] == 0)
      extent = 1;
  }
  index = getTableIndex(entries);

  Tensor table(ElementType::U8, {product(entries)});
  ArrayRef bytes(reinterpret_cast<const int8_t *>(weights.data()),
                 weights.size());
  size_t last = nest.extents.size() - 1;
  char *next = table.data();
  forEachIndex(entries, [&](const Shape &entry) {
    if (entry[last] % dot.steps != 0) {
      *next = next[-index[last]];
    } else {
      int64_t first = address.offset + address.change(entry);
      *next = static_cast<char>(
          llvm::all_of(llvm::seq(first, first + block), [&](int64_t word) {
            return staysExact(bytes, word, address[last], dot);
          }));
    }
    ++next;
  });
  return table;
}

/// Whether the steps of the last loop of `nest` may be taken together.
static bool canJoinSteps(const OpenNest &nest, int64_t steps) {
  size_t last = nest.extents.size() - 1;
  return divideExactly(nest.extents[last], steps) &&
         nest.accesses[nest.contraction->weights].dependsOn(last) &&
         llvm::none_of(nest.accesses, [&](const OpenAccess &access) {
           return access.isCutAlong(last);
         });
}

std::optional<kernel::Shortcut>
kernel::findShortcut(StageAnalysis &stage, const Tensor &weights,
                     const CpuMachine &machine) {
  // A tile has about two blocks, and the branch to its slow steps is not always
  // foreseen.
  constexpr double kBlocks = 2, kBranchWork = 2;
  const DotInstruction &exact = *stage.open.contraction->instruction;
  if (!readsFixedWeights(stage.open) || !stage.open.reduces() || stage.need)
    return std::nullopt;
  LoopNest nest = toPlain(stage.open, stage.stage.getTypical());
  for (const DotInstruction *dot : machine.getDots(ElementType::I8)) {
    if (dot == &exact)
      break;
    if (!dot->largestPair || dot->data != exact.data ||
        dot->depth != exact.depth ||
        (dot->steps > 1 && !canJoinSteps(stage.open, dot->steps)))
      continue;
    Linear index;
    Tensor steps = findExactSteps(nest, weights, *dot, index);
    double share = static_cast<double>(
                       llvm::count(ArrayRef(steps.data(), steps.size()), 0)) /
                   static_cast<double>(steps.size());
    double slow = 1 - std::pow(1 - share, kBlocks);
    if ((1 - slow) * dot->work + slow * (exact.work + kBranchWork) < exact.work)
      return Shortcut{dot, std::move(steps), index, share};
  }
  return std::nullopt;
}
