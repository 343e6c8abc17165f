//===- X86Target.cpp - Layout candidates and costs for x86 ----------------===//
//
// Costs are estimated cycles on one core with two vector FMA units. They only
// have to rank the layouts of one op, and weigh them against transforms.
//
//===----------------------------------------------------------------------===//

#include "lib/target/Targets.h"

using namespace relayout;

namespace {

/// Cycles for each element that crosses the outer caches once.
constexpr double kStreamCycles = 0.15;
/// Extra cycles for each element that changes lanes on its way.
constexpr double kShuffleCycles = 0.6;
/// Cycles for each element that comes from main memory.
constexpr double kFetchCycles = 0.9;
/// Cycles to start a kernel and wait for its threads.
constexpr double kLaunchCycles = 200;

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

private:
  double vectors(int64_t elements) const {
    return static_cast<double>(divCeil(elements, machine.lanes));
  }
  double channelLanesCost(const Workload &conv, const Layouts &layouts) const;
  double spatialLanesCost(const Workload &conv, const Layouts &layouts) const;

  X86Machine machine;
};
} // namespace

static bool hasChannelsInnermost(const Shape &logical, const Layout &layout) {
  return getInnermostAxis(logical, layout) == kChannels;
}

/// The taps of an average window that are not in the padding, as only they run.
static double countTapsOnInput(const Workload &conv) {
  double taps = 1;
  for (size_t i = 0; i < conv.window.size(); ++i) {
    const WindowAxis &axis = conv.window[i];
    int64_t extent = conv.shapes[0][2 + i], positions = conv.shapes[2][2 + i],
            contacts = 0;
    for (int64_t tap = 0; tap < axis.size; ++tap) {
      int64_t first = axis.element(0, tap);
      contacts +=
          std::clamp<int64_t>(divCeil(extent - first, axis.stride), 0,
                              positions) -
          std::clamp<int64_t>(divCeil(-first, axis.stride), 0, positions);
    }
    taps *= static_cast<double>(contacts) / static_cast<double>(positions);
  }
  return taps;
}

static double countPixels(const Shape &shape) {
  return static_cast<double>(product(shape)) /
         static_cast<double>(shape[kChannels]);
}

std::vector<Layout> X86Target::dataLayouts(int rank) const {
  Layout plain = Layout::plain(rank);
  if (rank < 3)
    return {plain};
  return {plain.withBlock(kChannels, machine.lanes), Layout::channelsLast(rank),
          plain};
}

std::vector<Layout> X86Target::kernelLayouts(const Workload &workload,
                                             const Layout &data,
                                             const Layout &result) const {
  int rank = static_cast<int>(workload.shapes[1].size());
  if (workload.kind == Workload::Kind::MatMul)
    return {Layout::plain(rank).withBlock(rank - 1, machine.lanes),
            Layout::plain(rank)};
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
  Layout packed = oihw;
  if (int64_t block = data.block(kChannels)) {
    if (workload.groups == 1 || workload.shapes[1][1] % block == 0)
      packed = oihw.withBlock(1, block);
  } else if (!data.isPlain()) {
    packed = Layout::ordered(order, Layout::Notation::Kernel);
  }
  int64_t lanes =
      result.isBlocked(kChannels) ? result.block(kChannels) : machine.lanes;
  return {packed.withBlock(0, lanes),
          Layout::ordered(hwio, Layout::Notation::Kernel), oihw};
}

/// A convolution whose vectors hold output channels.
double X86Target::channelLanesCost(const Workload &conv,
                                   const Layouts &layouts) const {
  const Shape &data = conv.shapes[0], &kernel = conv.shapes[1],
              &result = conv.shapes[2];
  int64_t inputs = kernel[1], outputs = kernel[0] / conv.groups;
  int64_t block = layouts[1].block(0);
  bool lanesSpanGroups = conv.groups > 1 && outputs < machine.lanes &&
                         machine.lanes % outputs == 0;
  double outputVectors = static_cast<double>(conv.groups) * vectors(outputs);
  if (lanesSpanGroups)
    outputVectors = vectors(kernel[0]);
  if (block && block < machine.lanes)
    outputVectors = static_cast<double>(divCeil(kernel[0], block));

  // A broadcast input feeds several FMAs; a vector of inputs feeds just one.
  double cyclesPerFma = 0.5;
  if (lanesSpanGroups)
    cyclesPerFma = hasChannelsInnermost(data, layouts[0]) ? 0.8 : 6;
  else if (outputs <= machine.lanes)
    cyclesPerFma = 0.65;
  if (!block)
    cyclesPerFma *= lanesSpanGroups ? 1.02 : 1.2;
  // Each plane of a plain tensor is another cache line and another page.
  if (!hasChannelsInnermost(data, layouts[0]) && inputs > 4)
    cyclesPerFma *= inputs > 16 ? 1.4 : 1.1;
  if (!layouts[0].isBlocked(kChannels))
    cyclesPerFma *= 1.02;

  if (conv.groups == 1)
    inputs += layouts[0].padding(kChannels);
  // Few pixels cannot fill a register tile, and each tile has its start and
  // end.
  cyclesPerFma *= 1 + 0.5 / countPixels(result);
  double cycles =
      outputVectors * countPixels(result) *
      (cyclesPerFma * static_cast<double>(inputs) * countTapsOnInput(conv) + 2);
  if (!hasChannelsInnermost(result, layouts[2]))
    cycles += kShuffleCycles * static_cast<double>(product(result));

  // Blocks that hold different groups make the lowering copy the data.
  int64_t dataBlock = layouts[0].block(kChannels);
  if (conv.groups > 1 && dataBlock > inputs && block > outputs &&
      dataBlock / inputs != block / outputs)
    cycles += 2 * kShuffleCycles * static_cast<double>(product(data));
  return cycles;
}

/// A convolution or pool whose vectors run along the last spatial axis.
double X86Target::spatialLanesCost(const Workload &conv,
                                   const Layouts &layouts) const {
  const Shape &result = conv.shapes.back();
  bool isPointwise = std::ranges::all_of(
      conv.window, [](const WindowAxis &axis) { return axis == WindowAxis(); });
  int64_t row = isPointwise ? product(result) / (result[0] * result[kChannels])
                            : result.back();
  double cyclesPerFma = isPointwise ? 0.7 : 0.9;
  if (conv.window.back().stride > 1)
    cyclesPerFma *= 1.5;
  if (hasChannelsInnermost(conv.shapes[0], layouts[0]) &&
      conv.shapes[0][kChannels] > 1)
    cyclesPerFma *= 8;
  double inputs = conv.kind == Workload::Kind::Conv
                      ? static_cast<double>(conv.shapes[1][1])
                      : 1.5;
  int64_t rows = product(result) / row;
  double cycles = cyclesPerFma * static_cast<double>(rows) * vectors(row) *
                  inputs * countTaps(conv.window);
  if (hasChannelsInnermost(result, layouts.back()) && result[kChannels] > 1)
    cycles += 2 * kShuffleCycles * countElements(result, layouts.back());
  return cycles;
}

double X86Target::cost(const Workload &workload, const Layouts &layouts) const {
  const std::vector<Shape> &shapes = workload.shapes;
  const Shape &result = shapes.back();
  double traffic = 0;
  for (size_t i = 0; i < shapes.size(); ++i)
    traffic += kStreamCycles * countElements(shapes[i], layouts[i]);

  switch (workload.kind) {
  case Workload::Kind::View:
    return 0;
  case Workload::Kind::Transpose:
    return transformCost(result, layouts[0].transposed(workload.permutation),
                         layouts[1]);
  case Workload::Kind::Conv: {
    double arithmetic = layouts[1].dims().back().axis == 0
                            ? channelLanesCost(workload, layouts)
                            : spatialLanesCost(workload, layouts);
    // Weights come from main memory, mostly while the arithmetic goes on.
    double fetch = kFetchCycles * countElements(shapes[1], layouts[1]);
    return traffic + std::max(arithmetic, fetch) + kLaunchCycles;
  }
  case Workload::Kind::Winograd: {
    size_t side = shapes[0][kChannels] > result[kChannels] ? 0 : 1;
    const Shape &tiles = shapes[1 - side];
    double points = countElements(shapes[side], layouts[side]);
    auto channels = static_cast<double>(tiles[kChannels]);
    double filled = channels / (vectors(tiles[kChannels]) *
                                static_cast<double>(machine.lanes));
    double cycles =
        hasChannelsInnermost(tiles, layouts[1 - side]) ? 0.6 / filled : 3;
    return traffic + kLaunchCycles + cycles * points;
  }
  case Workload::Kind::Pool:
    if (!hasChannelsInnermost(result, layouts.back()))
      return traffic + spatialLanesCost(workload, layouts);
    return traffic + countPixels(result) * vectors(result[kChannels]) *
                         countTaps(workload.window);
  case Workload::Kind::MatMul: {
    bool isPacked = layouts[1].isBlocked(layouts[1].rank() - 1);
    int64_t rows = product(result) / result.back();
    return traffic + (isPacked ? 0.5 : 0.65) * vectors(result.back()) *
                         static_cast<double>(rows * shapes[0].back());
  }
  case Workload::Kind::Elementwise:
    // It usually runs in the epilogue of its producer.
    return 0.1 * traffic;
  case Workload::Kind::ConvTranspose:
  case Workload::Kind::Stream:
    break;
  }
  return traffic;
}

double X86Target::transformCost(const Shape &logical, const Layout &from,
                                const Layout &to) const {
  if (from.sameBytesAs(to, logical))
    return 0;
  double cycles = kLaunchCycles + 2 * kStreamCycles *
                                      (countElements(logical, from) +
                                       countElements(logical, to));
  if (getInnermostAxis(logical, from) != getInnermostAxis(logical, to))
    cycles += kShuffleCycles * static_cast<double>(product(logical));
  return cycles;
}

std::shared_ptr<const Target> relayout::createX86Target(X86Machine machine) {
  return std::make_shared<const X86Target>(std::move(machine));
}
