//===- Route.cpp - Getting a value to where it is read --------------------===//

#include "passes/layout/Route.h"

#include "dialects/nn/Constants.h"
#include "dialects/nn/OpSupport.h"
#include "passes/support/Costs.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

static constexpr double kNoRoute = std::numeric_limits<double>::infinity();

/// Whether `value` comes from an op that writes it, and so can write any
/// layout.
static bool isWrittenByProducer(Value value) {
  auto op = value.getDefiningOp<LayoutOpInterface>();
  return op && isNNOp(op) &&
         !isa<SliceOp, PadOp, DynamicSliceOp, DynamicPadOp>(*op) &&
         op.getWorkload().kind != Workload::Kind::View;
}

Router::Router(const LogicalGraph::Edge &edge, const Target &target)
    : edge(edge), target(target), isWritten(isWrittenByProducer(edge.source)) {}

double Router::priceCrossing(const Layout &layout, Place from, Place to) const {
  if (from == to)
    return 0;
  // Any other element is taken to be the size of a pointer.
  Type element = getElementTypeOrSelf(edge.source);
  int64_t bits = element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 64;
  return target.crossingCost(
      product(layout.physicalShape(edge.shape)) * divCeil(bits, 8), to);
}

double Router::priceTransform(const Layout &from, const Layout &to, Place place,
                              bool isStore) {
  if (edge.rigidity)
    return kNoRoute;
  for (const auto &[other, cost] : known)
    if (other.from == from && other.to == to && other.place == place &&
        other.isStore == isStore)
      return cost;
  Transform transform{edge.shape, *getElementType(edge.source.getType()),
                      from,       to,
                      place,      isStore};
  double cost = target.priceTransform(transform);
  // What an op cannot store, a copy after it may still give.
  if (isStore && !std::isfinite(cost))
    cost = priceTransform(from, to, place, /*isStore=*/false);
  return known.emplace_back(std::move(transform), cost).second;
}

Route Router::find(const Form &from, const Form &to, bool isStore) {
  Route best{kNoRoute, from.place};
  auto consider = [&](double cost, Place place) {
    if (cost < best.cost && std::isfinite(cost))
      best = {cost, place};
  };
  if (from.layout == to.layout) {
    consider(priceCrossing(from.layout, from.place, to.place), from.place);
    return best;
  }
  for (Place place : getPlaces(target))
    consider(priceCrossing(from.layout, from.place, place) +
                 priceTransform(from.layout, to.layout, place,
                                isStore && place == from.place) +
                 priceCrossing(to.layout, place, to.place),
             place);
  return best;
}

std::string Router::explain(const Form &from, const Form &to) {
  if (from.layout != to.layout && edge.rigidity)
    return "it " + *edge.rigidity;
  if (from.layout != to.layout &&
      llvm::none_of(getPlaces(target), [&](Place place) {
        return std::isfinite(
            priceTransform(from.layout, to.layout, place, isWritten));
      }))
    return "the target gives that transform no finite cost";
  return "the target gives the crossing no finite cost";
}
