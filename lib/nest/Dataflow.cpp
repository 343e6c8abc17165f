//===- Dataflow.cpp - What stages read of one another ---------------------===//

#include "lib/nest/Dataflow.h"

#include "lib/Support.h"
#include "lib/cpu/Schedule.h"

using namespace relayout;

static void addAccess(Dataflow::Use &use, const Access &access,
                      const Shape &extents) {
  use.isIndirect |= access.indirect.has_value();
  Interval range = access.indirect ? Interval{0, kMaxElements}
                                   : access.address.range(extents);
  use.addresses = use.sites.empty() ? range : use.addresses.join(range);
  if (!access.isRare)
    use.bytes = std::min(use.bytes + estimateFootprint(access, extents),
                         use.addresses.size() * int64_t{sizeof(float)});
  use.loops.resize(extents.size());
  for (size_t loop = 0; loop < extents.size(); ++loop)
    use.loops[loop] = use.loops[loop] || access.dependsOn(loop);
}

Dataflow::Dataflow(std::vector<LoopNest> stages, std::vector<Buffer> wholes)
    : nests(std::move(stages)), buffers(std::move(wholes)), uses(nests.size()) {
  for (size_t stage = 0; stage < nests.size(); ++stage) {
    const LoopNest &nest = nests[stage];
    for (size_t number = 0; number < nest.accesses.size(); ++number) {
      const Access &access = nest.accesses[number];
      bool writes = access.role == Access::Role::Store;
      auto use = std::ranges::find_if(uses[stage], [&](const Use &other) {
        return other.buffer == access.buffer && other.writes == writes;
      });
      if (use == uses[stage].end())
        use = uses[stage].insert(use, {access.buffer, writes});
      addAccess(*use, access, nest.extents);
      std::vector<Site> &sites = buffers[access.buffer].sites;
      use->sites.push_back(sites.size());
      sites.push_back({stage, number});
    }
  }
  for (Buffer &buffer : buffers) {
    std::vector<BufferAxes::User> users;
    size_t stores = 0;
    for (auto [stage, number] : buffer.sites) {
      const Access &access = nests[stage].accesses[number];
      users.emplace_back(&access, &nests[stage].extents);
      stores += access.role == Access::Role::Store;
    }
    if (stores > 0 && stores < users.size())
      buffer.axes.emplace(users);
  }
}

bool Dataflow::staysWithin(int buffer, size_t writer, size_t last) const {
  const auto &[isTemporary, type, sites, axes] = buffers[buffer];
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
