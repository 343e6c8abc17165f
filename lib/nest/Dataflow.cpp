//===- Dataflow.cpp - What stages read of one another ---------------------===//

#include "lib/nest/Dataflow.h"

using namespace relayout;

static void addAccess(Dataflow::Use &use, const OpenAccess &access,
                      const Sizes &extents) {
  use.isIndirect |= access.indirect.has_value();
  OpenInterval range = access.indirect ? OpenInterval{0, kMaxElements}
                                       : access.address.range(extents);
  use.addresses = use.sites.empty() ? range : getHull(use.addresses, range);
  use.loops.resize(extents.size());
  for (size_t loop = 0; loop < extents.size(); ++loop)
    use.loops[loop] = use.loops[loop] || access.dependsOn(loop);
}

static void findQuadratic(Dataflow &flow) {
  constexpr int64_t kScale = 8;
  Shape larger = flow.typical;
  for (int64_t &symbol : larger)
    symbol *= kScale;
  std::vector<double> growths(flow.buffers.size());
  double linear = 1;
  for (size_t stage = 0; stage < flow.open.size(); ++stage) {
    const LoopNest &small = flow.nests[stage];
    LoopNest large = toTypical(flow.open[stage], larger);
    for (size_t i = 0; i < small.accesses.size(); ++i) {
      double growth = static_cast<double>(
                          estimateFootprint(large.accesses[i], large.extents)) /
                      static_cast<double>(
                          estimateFootprint(small.accesses[i], small.extents));
      // The first access to a buffer is a load if it comes from elsewhere.
      int buffer = small.accesses[i].buffer;
      if (!growths[buffer] && small.accesses[i].role != Access::Role::Store)
        linear = std::max(linear, growth);
      growths[buffer] = std::max(growths[buffer], growth);
    }
  }
  for (size_t i = 0; i < growths.size(); ++i)
    flow.buffers[i].isQuadratic = growths[i] > linear * kScale / 2;
}

Dataflow::Dataflow(std::vector<OpenNest> stages, std::vector<Buffer> wholes,
                   Shape symbols)
    : open(std::move(stages)), typical(std::move(symbols)),
      buffers(std::move(wholes)), uses(open.size()) {
  for (size_t stage = 0; stage < open.size(); ++stage) {
    const LoopNest &nest = nests.emplace_back(toTypical(open[stage], typical));
    for (size_t number = 0; number < nest.accesses.size(); ++number) {
      const Access &access = nest.accesses[number];
      bool writes = access.role == Access::Role::Store;
      auto use = std::ranges::find_if(uses[stage], [&](const Use &other) {
        return other.buffer == access.buffer && other.writes == writes;
      });
      if (use == uses[stage].end())
        use = uses[stage].insert(use, {access.buffer, writes});
      addAccess(*use, open[stage].accesses[number], open[stage].extents);
      if (!access.isRare)
        use->bytes = std::min(
            use->bytes + estimateFootprint(access, nest.extents),
            use->addresses.size().evaluate(typical) * int64_t{sizeof(float)});
      std::vector<Site> &sites = buffers[access.buffer].sites;
      use->sites.push_back(sites.size());
      sites.push_back({stage, number});
    }
  }
  for (Buffer &buffer : buffers) {
    std::vector<BufferAxes::User> users;
    size_t stores = 0;
    for (auto [stage, number] : buffer.sites) {
      const OpenAccess &access = open[stage].accesses[number];
      users.emplace_back(&access, &open[stage].extents);
      stores += access.role == Access::Role::Store;
    }
    if (stores > 0 && stores < users.size())
      buffer.axes.emplace(users);
  }
  if (!typical.empty())
    findQuadratic(*this);
}

bool Dataflow::staysWithin(int buffer, size_t writer, size_t last) const {
  const auto &[isTemporary, type, sites, axes, isQuadratic] = buffers[buffer];
  return isTemporary && axes && sites.front().stage == writer &&
         sites.back().stage <= last &&
         std::ranges::all_of(sites, [&](Site site) {
           return (site.stage == writer) ==
                  (nests[site.stage].accesses[site.access].role ==
                   Access::Role::Store);
         });
}

bool Dataflow::staysWithin(size_t writer, size_t last) const {
  return std::ranges::all_of(uses[writer], [&](const Use &use) {
    return !use.writes || staysWithin(use.buffer, writer, last);
  });
}
