//===- Constraints.cpp - Which layouts an op may take ---------------------===//

#include "passes/layout/Constraints.h"

#include "dialects/nn/Constants.h"
#include "dialects/nn/OpSupport.h"
#include "passes/support/Costs.h"
#include "passes/support/Evaluator.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using Option = LogicalGraph::Option;

Constraints::Constraints(LogicalGraph::Node &node, const Target &target,
                         Place place)
    : node(node), target(target), workload(node.op.getWorkload()),
      shapes(getLogicalShapes(node.op)) {
  workload.place = place;
  // An op of another dialect may have made its workload by hand.
  workload.name = node.op->getName().getStringRef();
  workload.op = node.op;
  if (isa<ConvOp>(node.op))
    shapes[1] = workload.shapes[1];
  for (unsigned position = 0; position < shapes.size(); ++position)
    required.push_back(getRequiredLayout(target, workload, position));
}

bool Constraints::hasKernel() const {
  return node.op->getNumOperands() == 2 && node.op->getNumResults() == 1 &&
         (workload.kind == Workload::Kind::Conv ||
          workload.kind == Workload::Kind::ConvTranspose ||
          workload.kind == Workload::Kind::MatMul);
}

absl::StatusOr<Layout> Constraints::fit(const Layout &pattern,
                                        unsigned position) const {
  Shape shape = shapes[position];
  if (isa<ConvOp>(node.op) && position == 1 && hasGroupAxis(pattern))
    shape = addGroupAxis(shape, workload.groups);
  if (std::optional<Layout> fitted = pattern.fitTo(shape))
    return *fitted;
  std::string subject = describePosition(node.op, position);
  if (pattern.rank() != std::ssize(shape))
    return invalid(subject, " has ", shape.size(), " axes, and ",
                   pattern.name(), " has ", pattern.rank());
  return invalid(pattern.name(), " blocks a dynamic axis of ", subject);
}

absl::Status Constraints::checkRequired(const Layouts &layouts) const {
  for (auto [position, layout, wanted] : llvm::enumerate(layouts, required)) {
    if (const std::optional<LogicalGraph::Kept> &kept = node.kept[position];
        kept && kept->layout != layout)
      return invalid(describePosition(node.op, position), " ", kept->reason);
    if (!wanted || (wanted->dims() == layout.dims() &&
                    hasGroupAxis(*wanted) == hasGroupAxis(layout)))
      continue;
    // An operand that is broadcast has the required layout with blocks of 1.
    if (workload.kind == Workload::Kind::Elementwise &&
        getBroadcastLayout(*wanted, shapes.back(), shapes[position]) == layout)
      continue;
    return invalid("the target requires ", wanted->name(), " for ",
                   describePosition(node.op, position));
  }
  return absl::OkStatus();
}

/// What it costs to bring a kernel from the plain layout into `layout`.
static double priceKernel(const Target &target, const Workload &conv,
                          const Layout &layout) {
  Value kernel = conv.op->getOperand(1);
  if (layout.isPlain() || isConstant(kernel))
    return 0;
  return target.priceTransform({conv.shapes[1], conv.types[1],
                                Layout::plain(layout.rank(), layout.notation()),
                                layout, conv.place});
}

absl::StatusOr<Option> Constraints::admit(const Layouts &layouts,
                                          bool isForeign) const {
  if (absl::Status status = checkRequired(layouts); !status.ok())
    return status;
  Option option{layouts, workload.place};
  Workload seen = workload;
  bool isConv = isa<ConvOp>(node.op);
  bool isGrouped = isConv && hasGroupAxis(layouts[1]);
  if (isGrouped)
    seen.shapes[1] = addGroupAxis(seen.shapes[1], seen.groups);
  if (absl::Status status = target.checkSupport(seen, layouts); !status.ok())
    return status;

  // A target need only price a group axis if it has asked for one.
  option.cost =
      isGrouped && isForeign
          ? target.cost(workload, {layouts[0],
                                   Layout::plain(std::ssize(shapes[1]),
                                                 Layout::Notation::Kernel),
                                   layouts[2]})
          : target.cost(seen, layouts);
  if (!std::isfinite(option.cost))
    return invalid("the target gives it no finite cost");

  if (Layout now = isConv ? getOperandLayout(node.op, 1) : Layout();
      isGrouped != hasGroupAxis(now)) {
    option.kernelBeforeReshape =
        Layout::plain(now.rank(), isGrouped ? Layout::Notation::Kernel
                                            : Layout::Notation::GroupedKernel);
    option.cost += priceKernel(target, seen, layouts[1]);
    if (!std::isfinite(option.cost))
      return invalid("the target cannot transform the kernel to ",
                     layouts[1].name());
  }
  return option;
}

absl::Status Constraints::offer(const Layouts &layouts, bool isForeign) {
  if (llvm::any_of(getOptions(), [&](const Option &option) {
        return option.layouts == layouts;
      }))
    return absl::OkStatus();
  absl::StatusOr<Option> option = admit(layouts, isForeign);
  if (option.ok()) {
    node.options.push_back(*std::move(option));
    return absl::OkStatus();
  }
  if (!llvm::is_contained(refusals, option.status().message()))
    refusals.push_back(messageOf(option.status()));
  return option.status();
}

absl::Status Constraints::offerInferred(unsigned position,
                                        const Layout &pattern) {
  if (pattern.hasDoubleBlocks())
    return invalid("only a kernel may have an axis blocked twice");
  absl::StatusOr<Layout> fitted = fit(pattern, position);
  if (!fitted.ok())
    return fitted.status();
  std::optional<Layouts> layouts = node.op.inferLayouts(position, *fitted);
  if (!layouts)
    return invalid(workload.name, " cannot work in it");
  auto fits = [](const Layout &layout, const Shape &shape) {
    return layout.fitTo(shape) == layout;
  };
  if (!isNNOp(node.op) && !llvm::all_of_zip(*layouts, shapes, fits))
    return invalid("the layouts that ", workload.name,
                   " infers do not fit its operands and results");
  return offer(*layouts);
}

absl::Status Constraints::offerPatterns(const Layouts &patterns,
                                        bool isForeign) {
  Layouts layouts;
  for (const Layout &pattern : patterns) {
    absl::StatusOr<Layout> fitted = fit(pattern, layouts.size());
    if (!fitted.ok())
      return fitted.status();
    layouts.push_back(*fitted);
  }
  if (!allowsDoubleBlocks(node.op, layouts))
    return invalid("only a kernel may have an axis blocked twice");
  if (!node.op.supportsLayouts(layouts))
    return invalid(workload.name, " cannot work in it");
  return offer(layouts, isForeign);
}
