//===- CpuTarget.cpp - Layouts and costs for a processor ------------------===//
//
// Costs are estimated cycles on one core. An op's cost is what the scheduler
// gives for the nest that it will become, so a plan and its kernels share one
// model.
//
//===----------------------------------------------------------------------===//

#include "lib/Memo.h"
#include "lib/cpu/Estimator.h"
#include "lib/cpu/Words.h"
#include "lib/target/Targets.h"

#include "absl/strings/str_join.h"

using namespace relayout;

namespace {
class CpuTarget final : public BuiltInTarget {
public:
  CpuTarget(CpuMachine machine, PairFinder findLargestPair)
      : BuiltInTarget(machine.family, machine.blocks),
        machine(std::move(machine)),
        findLargestPair(std::move(findLargestPair)) {}

  std::vector<Layout> kernelLayouts(const Workload &workload,
                                    const Layout &data,
                                    const Layout &result) const override;
  double cost(const Workload &workload, const Layouts &layouts) const override;
  double storeCost(const Shape &logical, const Layout &from,
                   const Layout &to) const override;
  std::vector<Layout> inputLayouts(const Workload &workload) const override;
  bool allows(Algorithm algorithm) const override {
    return algorithm != Algorithm::Unfold;
  }

private:
  /// The machine's instructions that are exact for a product of integers.
  std::vector<const DotInstruction *>
  listExactDots(const Workload &workload) const;
  WorkloadNest describe(const Workload &workload, const Layouts &layouts) const;
  double estimate(const LoopNest &nest) const {
    return estimateKernel(nest, chooseRegisterTile(nest, machine), machine);
  }
  double estimateCopy(const Shape &logical, const Layout &from,
                      const Layout &to) const override;
  double estimateOp(const Workload &workload, const Layouts &layouts) const;

  CpuMachine machine;
  PairFinder findLargestPair;
  /// The estimates of ops and copies, as networks repeat their layers.
  mutable Memo<std::string, double> known;
};
} // namespace

std::vector<const DotInstruction *>
CpuTarget::listExactDots(const Workload &workload) const {
  std::vector<const DotInstruction *> dots = listDots(workload, machine);
  std::erase_if(dots, [&](const DotInstruction *dot) {
    return dot->largestPair && !dot->isExactFor(findLargestPair(workload));
  });
  return dots;
}

/// The three colours of an image fill one word, and would leave most of a whole
/// block unused.
std::vector<Layout> CpuTarget::inputLayouts(const Workload &workload) const {
  const Shape &data = workload.shapes[0];
  std::vector<const DotInstruction *> dots = listDots(workload, machine);
  if (dots.empty() || workload.kind != Workload::Kind::Conv ||
      workload.groups > 1 || data[kChannels] >= machine.blocks.back())
    return {};
  return {
      Layout::plain(std::ssize(data)).withBlock(kChannels, dots.back()->depth)};
}

std::vector<Layout> CpuTarget::kernelLayouts(const Workload &workload,
                                             const Layout &data,
                                             const Layout &result) const {
  int rank = static_cast<int>(workload.shapes[1].size());
  int64_t lanes =
      workload.kind != Workload::Kind::MatMul && result.isBlocked(kChannels)
          ? result.block(kChannels)
          : machine.blocks.back();
  const Shape &results = workload.shapes.back();
  int64_t columns = workload.kind == Workload::Kind::MatMul
                        ? results.back()
                        : results[kChannels];
  std::vector<Layout> ofWords;
  for (const DotInstruction *dot : listDots(workload, machine))
    if (std::optional<Layout> words =
            getWordLayout(workload, data, dot->depth, lanes);
        words && !std::ranges::count(ofWords, *words) &&
        (dot->rows == 1 || product(results) >= dot->rows * columns) &&
        (workload.groups == 1 ||
         words->splitAxis(0, workload.shapes[1][0] / workload.groups)))
      ofWords.push_back(*words);
  if (!ofWords.empty()) {
    ofWords.push_back(Layout::plain(rank, ofWords[0].notation()));
    return ofWords;
  }
  if (workload.kind == Workload::Kind::MatMul) {
    // Panels of columns, each of which a register tile reads from end to end.
    std::vector<int> order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[rank - 2], order[rank - 1]);
    std::vector<Layout> layouts{
        Layout::ordered(order).withBlock(rank - 1, lanes), Layout::plain(rank)};
    // A query or two do not repay transposing their keys.
    if (rank > 2 && results.end()[-2] <= 2)
      layouts.push_back(Layout::ordered(order));
    return layouts;
  }
  Layout oihw = Layout::plain(rank, Layout::Notation::Kernel);
  if (workload.kind != Workload::Kind::Conv)
    return {oihw};

  // Weights are stored in the order that the kernel reads them, which follows
  // the order of the data.
  std::vector<int> order(rank - 2);
  std::iota(order.begin(), order.end(), 2);
  order.push_back(1);
  order.insert(order.begin(), 0);
  Layout packed = oihw,
         byTap = Layout::ordered(order, Layout::Notation::Kernel);
  if (int64_t block = data.block(kChannels)) {
    // Dilated taps share no data, and many are skipped for lying in the
    // padding. So each takes all its channels in one run.
    constexpr int64_t kLeastDilation = 3;
    bool isDilated =
        std::ranges::any_of(workload.window, [](const WindowAxis &axis) {
          return axis.dilation >= kLeastDilation;
        });
    if (workload.groups == 1 || workload.shapes[1][1] % block == 0)
      packed = (isDilated ? byTap : oihw).withBlock(1, block);
  } else if (!data.isPlain()) {
    packed = byTap;
  }
  return {packed.withBlock(0, lanes), getOutputsLast(rank), oihw};
}

double CpuTarget::estimateCopy(const Shape &logical, const Layout &from,
                               const Layout &to) const {
  return known.get(
      absl::StrCat("copy ", absl::StrJoin(logical, " "), ";", from.str(), ";",
                   to.str()),
      [&] { return estimate(WorkloadNest::ofCopy(logical, from, to).nest); });
}

double CpuTarget::cost(const Workload &workload, const Layouts &layouts) const {
  // A field that is missing from the key makes these bindings fail to compile.
  // Of the last three, only the op matters, through its instructions.
  const auto &[kind, shapes, window, groups, permutation, types, name, op,
               place] = workload;
  std::string key = absl::StrCat("op ", static_cast<int>(kind), ";", groups,
                                 ";", absl::StrJoin(permutation, " "));
  for (auto [size, stride, dilation, before, after] : window)
    absl::StrAppend(
        &key, ";", absl::StrJoin({size, stride, dilation, before, after}, " "));
  for (const DotInstruction *dot : listExactDots(workload))
    absl::StrAppend(&key, ";", dot->getNumber());
  for (ElementType type : types)
    absl::StrAppend(&key, ";", toString(type));
  for (size_t i = 0; i < layouts.size(); ++i)
    absl::StrAppend(&key, ";", layouts[i].str(), ":",
                    absl::StrJoin(shapes[i], " "));
  return known.get(std::move(key),
                   [&] { return estimateOp(workload, layouts); });
}

WorkloadNest CpuTarget::describe(const Workload &workload,
                                 const Layouts &layouts) const {
  const DotInstruction *instruction = nullptr;
  std::optional<std::pair<Workload, Layouts>> words;
  for (const DotInstruction *dot : listExactDots(workload)) {
    words = inWords(workload, layouts, *dot);
    if (words) {
      instruction = dot;
      break;
    }
  }
  WorkloadNest described = words ? WorkloadNest::of(words->first, words->second)
                                 : WorkloadNest::of(workload, layouts);
  LoopNest &nest = described.nest;
  if (words)
    nest.setInstruction(*instruction);
  // Sums are mostly stored as bytes again, after a longer epilogue.
  if (!listDots(workload, machine).empty() &&
      workload.types[0] == ElementType::U8) {
    nest.finishWork *= 3;
    nest.accesses.back().elementBytes = 1;
  }
  return described;
}

double CpuTarget::estimateOp(const Workload &workload,
                             const Layouts &layouts) const {
  // An elementwise op usually runs in the epilogue of its producer.
  constexpr double kEpilogueShare = 0.1;
  // The strides of an unblocked tensor are often powers of two, whose lines
  // collide in the caches. The model cannot see that, so a near tie goes to
  // blocks.
  constexpr double kUnblockedRisk = 1.04;
  auto pass = [&](const Shape &shape, const Layout &layout) {
    Shape flat{product(layout.physicalShape(shape))};
    return estimateCopy(flat, Layout::plain(1), Layout::plain(1)) / 2;
  };
  const std::vector<Shape> &shapes = workload.shapes;
  double cycles = 0;
  switch (workload.kind) {
  case Workload::Kind::View:
    return 0;
  case Workload::Kind::Transpose:
    return storeCost(shapes.back(), layouts[0].transposed(workload.permutation),
                     layouts[1]);
  case Workload::Kind::Conv:
  case Workload::Kind::MatMul:
  case Workload::Kind::Pool:
  case Workload::Kind::Winograd: {
    if (product(shapes.back()) == 0 || product(shapes[0]) == 0)
      return 0;
    WorkloadNest described = describe(workload, layouts);
    for (const Shape &shape : described.reblocked)
      cycles += 2 * pass(shape, Layout::plain(std::ssize(shape)));
    cycles += estimate(described.nest);
    for (const Layout &layout : layouts)
      cycles *= layout.physicalRank() == layout.rank() ? kUnblockedRisk : 1;
    return cycles;
  }
  case Workload::Kind::ConvTranspose:
  case Workload::Kind::Elementwise:
  case Workload::Kind::Stream:
    break;
  }
  for (size_t i = 0; i < shapes.size(); ++i)
    cycles += pass(shapes[i], layouts[i]);
  return workload.kind == Workload::Kind::Elementwise ? kEpilogueShare * cycles
                                                      : cycles;
}

double CpuTarget::storeCost(const Shape &logical, const Layout &from,
                            const Layout &to) const {
  // The producer's tile may suit the other layout less, which a copy does not
  // show.
  constexpr double kLeastShare = 0.05;
  double copy = transformCost(logical, from, to);
  return std::max(kLeastShare * copy, copy - estimateCopy(logical, from, from));
}

std::shared_ptr<const Target>
relayout::createCpuTarget(CpuMachine machine, PairFinder findLargestPair) {
  return std::make_shared<const CpuTarget>(std::move(machine),
                                           std::move(findLargestPair));
}
