//===- NpuDialect.cpp - Ops that join layout propagation ------------------===//

#include "Npu.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace npu;
using namespace relayout;

/// One layout for each operand and result. Without it, all are plain.
static constexpr StringLiteral kLayoutsAttr = "npu.layouts";

static Layouts readLayouts(Operation *op) {
  Layouts layouts;
  if (auto list = op->getAttrOfType<ArrayAttr>(kLayoutsAttr)) {
    for (auto layout : list.getAsRange<nn::LayoutAttr>())
      layouts.push_back(layout.getValue());
    return layouts;
  }
  for (TypeRange types :
       {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())}) {
    for (Type type : types) {
      auto tensor = dyn_cast<RankedTensorType>(type);
      layouts.push_back(tensor ? Layout::plain(std::ssize(tensor.getShape()))
                               : Layout());
    }
  }
  return layouts;
}

static void writeLayouts(Operation *op, const Layouts &layouts) {
  Shape physical =
      layouts.back().physicalShape(nn::getLogicalShapes(op).back());
  Value result = op->getResult(0);
  result.setType(cast<RankedTensorType>(result.getType()).clone(physical));
  SmallVector<Attribute> list;
  for (const Layout &layout : layouts)
    list.push_back(nn::LayoutAttr::get(op->getContext(), layout));
  op->setAttr(kLayoutsAttr, ArrayAttr::get(op->getContext(), list));
}

#include "Npu-dialect-defs.inc"
#define GET_OP_CLASSES
#include "Npu-op-defs.inc"

void NpuDialect::initialize() { addOperations<ConvertOp, GateOp>(); }

/// A mask of one channel stays one channel wide, whatever the input's blocks.
std::optional<Layouts> GateOp::inferLayouts(unsigned, const Layout &layout) {
  return nn::inferBroadcastLayouts(*this, layout);
}

Workload GateOp::getWorkload() {
  return nn::makeWorkload(*this, Workload::Kind::Elementwise);
}

std::optional<Layouts> ConvertOp::inferLayouts(unsigned, const Layout &layout) {
  return nn::inferUniformLayouts(*this, layout);
}

namespace {
/// Lets layouts flow through an upstream op. The cube root of 0 is 0, so unused
/// lanes stay zero.
struct CbrtModel
    : nn::LayoutOpInterface::ExternalModel<CbrtModel, math::CbrtOp> {
  static Layouts getLayouts(Operation *op) { return readLayouts(op); }
  static void setLayouts(Operation *op, const Layouts &layouts) {
    writeLayouts(op, layouts);
  }
  static std::optional<Layouts> inferLayouts(Operation *op, unsigned,
                                             const Layout &layout) {
    return nn::inferUniformLayouts(op, layout);
  }
};
} // namespace

void npu::registerDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, func::FuncDialect, linalg::LinalgDialect,
                  math::MathDialect, scf::SCFDialect, NpuDialect>();
  registry.addExtension(+[](MLIRContext *context, math::MathDialect *) {
    math::CbrtOp::attachInterface<CbrtModel>(*context);
  });
}
