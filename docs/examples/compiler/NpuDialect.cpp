//===- NpuDialect.cpp - An op that joins layout propagation ---------------===//

#include "Npu.h"

#include "mlir/IR/Builders.h"

#include "Npu-dialect-defs.inc"
#define GET_OP_CLASSES
#include "Npu-op-defs.inc"

using namespace npu;
using relayout::Layout;
using relayout::Layouts;

void NpuDialect::initialize() { addOperations<QuantizeOp>(); }

Layouts QuantizeOp::getLayouts() {
  Layout own = getLayout()
                   ? getLayoutAttr().getValue()
                   : Layout::plain(static_cast<int>(getType().getRank()));
  return {own, own};
}

/// Any layout will do: the op keeps zeros, so unused lanes stay zero.
std::optional<Layouts> QuantizeOp::inferLayouts(unsigned,
                                                const Layout &layout) {
  return relayout::nn::inferUniformLayouts(*this, layout);
}

void QuantizeOp::setLayouts(const Layouts &layouts) {
  relayout::Shape logical = *getLayouts()[1].logicalShape(getType().getShape());
  getResult().setType(getType().clone(layouts[1].physicalShape(logical)));
  setLayoutAttr(relayout::nn::LayoutAttr::get(getContext(), layouts[1]));
}
