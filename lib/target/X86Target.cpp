//===- X86Target.cpp - Layout candidates and costs for x86 ----------------===//
//
// Costs are estimated cycles on one core. An op's cost is what the scheduler
// gives for the nest that it will become, so a plan and its kernels share one
// model.
//
//===----------------------------------------------------------------------===//

#include "lib/schedule/Schedule.h"
#include "lib/target/ByteProducts.h"
#include "lib/target/Targets.h"
#include "lib/target/WorkloadNest.h"

#include "absl/strings/str_join.h"

#include <map>
#include <mutex>

using namespace relayout;

namespace {
class X86Target final : public Target {
public:
  explicit X86Target(X86Machine machine) : machine(std::move(machine)) {}

  std::string name() const override { return machine.name; }
  std::vector<Layout> dataLayouts(int rank) const override;
  std::vector<Layout> kernelLayouts(const Workload &workload,
                                    const Layout &data,
                                    const Layout &result) const override;
  double cost(const Workload &workload, const Layouts &layouts) const override;
  double transformCost(const Shape &logical, const Layout &from,
                       const Layout &to) const override;
  double storeCost(const Shape &logical, const Layout &from,
                   const Layout &to) const override;
  std::vector<Layout> inputLayouts(const Workload &workload) const override;

private:
  WorkloadNest describe(const Workload &workload, const Layouts &layouts) const;
  template <typename Compute>
  double remember(std::string key, Compute compute) const;
  double estimate(const LoopNest &nest) const;
  double estimateCopy(const Shape &logical, const Layout &from,
                      const Layout &to) const;
  double estimateOp(const Workload &workload, const Layouts &layouts) const;

  X86Machine machine;
  /// The estimates so far, of ops, copies and nests. Networks repeat their
  /// layers, and many choices of layouts give the same nest.
  mutable std::map<std::string, double> known;
  mutable std::mutex mutex;
};
} // namespace

std::vector<Layout> X86Target::dataLayouts(int rank) const {
  Layout plain = Layout::plain(rank);
  if (rank < 3)
    return {plain};
  return {plain.withBlock(kChannels, machine.lanes), Layout::channelsLast(rank),
          plain};
}

/// The three colours of an image fill one word, and would leave most of a whole
/// block unused.
std::vector<Layout> X86Target::inputLayouts(const Workload &workload) const {
  const Shape &data = workload.shapes[0];
  if (!multipliesBytes(workload) || workload.kind != Workload::Kind::Conv ||
      workload.groups > 1 || data[kChannels] >= machine.lanes)
    return {};
  return {Layout::plain(std::ssize(data)).withBlock(kChannels, kDotBytes)};
}

std::vector<Layout> X86Target::kernelLayouts(const Workload &workload,
                                             const Layout &data,
                                             const Layout &result) const {
  int rank = static_cast<int>(workload.shapes[1].size());
  int64_t lanes =
      workload.kind != Workload::Kind::MatMul && result.isBlocked(kChannels)
          ? result.block(kChannels)
          : machine.lanes;
  if (std::optional<Layout> words = getWordLayout(workload, data, lanes);
      words && (workload.groups == 1 ||
                words->splitAxis(0, workload.shapes[1][0] / workload.groups)))
    return {*words, Layout::plain(rank, words->notation())};
  if (workload.kind == Workload::Kind::MatMul) {
    // Panels of columns, each of which a register tile reads from end to end.
    std::vector<int> order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[rank - 2], order[rank - 1]);
    return {Layout::ordered(order).withBlock(rank - 1, machine.lanes),
            Layout::plain(rank)};
  }
  Layout oihw = Layout::plain(rank, Layout::Notation::Kernel);
  if (workload.kind != Workload::Kind::Conv)
    return {oihw};

  // Weights are stored in the order that the kernel reads them, which follows
  // the order of the data.
  std::vector<int> order(rank - 2);
  std::iota(order.begin(), order.end(), 2);
  order.push_back(1);
  std::vector<int> hwio = order;
  hwio.push_back(0);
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
  return {packed.withBlock(0, lanes),
          Layout::ordered(hwio, Layout::Notation::Kernel), oihw};
}

template <typename Compute>
double X86Target::remember(std::string key, Compute compute) const {
  std::unique_lock lock(mutex);
  if (auto entry = known.find(key); entry != known.end())
    return entry->second;
  // One estimate may ask for others.
  lock.unlock();
  double cycles = compute();
  lock.lock();
  return known[std::move(key)] = cycles;
}

double X86Target::estimate(const LoopNest &nest) const {
  std::string key = absl::StrCat(absl::StrJoin(nest.extents, " "), ";",
                                 nest.parallelLoops, ";", nest.stepWork, ";",
                                 nest.finishWork, ";", nest.scratchRegisters);
  for (const Access &access : nest.accesses) {
    absl::StrAppend(&key, ";", static_cast<int>(access.role),
                    access.address.str(), "*", access.elementBytes);
    for (const Bound &bound : access.bounds)
      absl::StrAppend(&key, ",", bound.index.str(), "<", bound.limit);
  }
  return remember(std::move(key), [&] {
    return addMemoryCycles(nest, chooseRegisterTile(nest, machine).cycles);
  });
}

double X86Target::estimateCopy(const Shape &logical, const Layout &from,
                               const Layout &to) const {
  return remember(
      absl::StrCat("copy ", absl::StrJoin(logical, " "), ";", from.str(), ";",
                   to.str()),
      [&] { return estimate(WorkloadNest::ofCopy(logical, from, to).nest); });
}

double X86Target::cost(const Workload &workload, const Layouts &layouts) const {
  // A field that is missing from the key makes these bindings fail to compile.
  // The last three do not change the estimate.
  const auto &[kind, shapes, window, groups, permutation, types, name, op,
               place] = workload;
  std::string key = absl::StrCat("op ", static_cast<int>(kind), ";", groups,
                                 ";", absl::StrJoin(permutation, " "));
  for (auto [size, stride, dilation, before, after] : window)
    absl::StrAppend(
        &key, ";", absl::StrJoin({size, stride, dilation, before, after}, " "));
  for (ElementType type : types)
    absl::StrAppend(&key, ";", toString(type));
  for (size_t i = 0; i < layouts.size(); ++i)
    absl::StrAppend(&key, ";", layouts[i].str(), ":",
                    absl::StrJoin(shapes[i], " "));
  return remember(std::move(key),
                  [&] { return estimateOp(workload, layouts); });
}

WorkloadNest X86Target::describe(const Workload &workload,
                                 const Layouts &layouts) const {
  std::optional<std::pair<Workload, Layouts>> words =
      inWords(workload, layouts);
  WorkloadNest described = words ? WorkloadNest::of(words->first, words->second)
                                 : WorkloadNest::of(workload, layouts);
  LoopNest &nest = described.nest;
  if (workload.types.empty() || isFloat(workload.types[0]))
    return described;
  nest.isReassociable = false;
  if (words)
    std::tie(nest.stepWork, nest.scratchRegisters) =
        getDotCost(machine.hasVnni ? DotMethod::Vnni : DotMethod::Pairs);
  else if (workload.kind != Workload::Kind::Pool)
    std::tie(nest.stepWork, nest.scratchRegisters) = std::pair(2, 1);
  // Sums are mostly stored as bytes again, after a longer epilogue.
  if (multipliesBytes(workload)) {
    nest.finishWork *= 3;
    nest.accesses.back().elementBytes = 1;
  }
  return described;
}

double X86Target::estimateOp(const Workload &workload,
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

double X86Target::transformCost(const Shape &logical, const Layout &from,
                                const Layout &to) const {
  return from.sameBytesAs(to, logical) ? 0 : estimateCopy(logical, from, to);
}

double X86Target::storeCost(const Shape &logical, const Layout &from,
                            const Layout &to) const {
  // The producer's tile may suit the other layout less, which a copy does not
  // show.
  constexpr double kLeastShare = 0.05;
  double copy = transformCost(logical, from, to);
  return std::max(kLeastShare * copy, copy - estimateCopy(logical, from, from));
}

std::shared_ptr<const Target> relayout::createX86Target(X86Machine machine) {
  return std::make_shared<const X86Target>(std::move(machine));
}
