//===- Route.h - Getting a value to where it is read ------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_LAYOUT_ROUTE_H
#define RELAYOUT_PASSES_LAYOUT_ROUTE_H

#include "passes/layout/LogicalGraph.h"

namespace relayout {

/// The cheapest way from one form of a value to another: a transform if their
/// layouts differ, and a crossing before or after it wherever places do.
struct Route {
  /// Infinite if there is no way.
  double cost;
  /// Where the transform runs.
  Place place;
};

/// Finds the routes of one value.
class Router {
public:
  using Form = LogicalGraph::Form;

  /// `edge` is any use of the value.
  Router(const LogicalGraph::Edge &edge, const Target &target);

  /// From the op that computes the value, which may store it in any layout.
  Route findFromProducer(const Form &from, const Form &to) {
    return find(from, to, isWritten);
  }
  /// From where it has been stored.
  Route findFromMemory(const Form &from, const Form &to) {
    return find(from, to, /*isStore=*/false);
  }
  /// Why there is no route.
  std::string explain(const Form &from, const Form &to);

private:
  Route find(const Form &from, const Form &to, bool isStore);
  double priceCrossing(const Layout &layout, Place from, Place to) const;
  double priceTransform(const Layout &from, const Layout &to, Place place,
                        bool isStore);

  const LogicalGraph::Edge &edge;
  const Target &target;
  bool isWritten;
  std::vector<std::pair<Transform, double>> known;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_LAYOUT_ROUTE_H
