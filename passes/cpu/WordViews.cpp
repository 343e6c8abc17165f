//===- WordViews.cpp - Buffers of narrow integers as words ----------------===//

#include "passes/cpu/WordViews.h"

#include "dialects/kernel/Kernel.h"
#include "dialects/nn/Constants.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

memref::GetGlobalOp kernel::findConstant(Value buffer) {
  auto flat = buffer.getDefiningOp<memref::ReinterpretCastOp>();
  return flat ? flat.getSource().getDefiningOp<memref::GetGlobalOp>() : nullptr;
}

bool WordViews::canView(Value buffer) {
  if (getElementBytes(buffer) == 1 || buffer.getDefiningOp<memref::ViewOp>())
    return true;
  memref::GetGlobalOp constant = findConstant(buffer);
  auto global = constant
                    ? SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
                          constant, constant.getNameAttr())
                    : nullptr;
  return global && global.getConstantInitValue() &&
         nn::checkReadable(global.getConstantInitValue()).ok();
}

static ElementsAttr toBytes(ElementsAttr value, RankedTensorType type) {
  if (auto blob = dyn_cast<DenseResourceElementsAttr>(value))
    return DenseResourceElementsAttr::get(type, blob.getRawHandle());
  Tensor all = *nn::toTensor(value);
  return nn::toAttr(type.getContext(),
                    *Tensor::fromBytes(ElementType::U8, {all.byteSize()},
                                       all.data(), all.byteSize()));
}

Value WordViews::getBytes(ImplicitLocOpBuilder &b,
                          memref::GetGlobalOp constant) {
  auto global = symbols.lookup<memref::GlobalOp>(constant.getName());
  memref::GlobalOp &bytes = asBytes[global];
  if (!bytes) {
    int64_t count =
        global.getType().getNumElements() * getElementBytes(constant);
    bytes = global.clone();
    bytes.setType(MemRefType::get(count, b.getI8Type()));
    bytes.setInitialValueAttr(
        toBytes(global.getConstantInitValue(),
                RankedTensorType::get(count, b.getI8Type())));
    bytes.setSymName((global.getSymName() + "_bytes").str());
    symbols.insert(bytes, global->getIterator());
  }
  return memref::ReinterpretCastOp::create(
      b, bytes.getType(),
      memref::GetGlobalOp::create(b, bytes.getType(), bytes.getName()), 0,
      bytes.getType().getNumElements(), 1);
}

Value WordViews::get(ImplicitLocOpBuilder &b, Value buffer, int64_t depth) {
  int64_t count = countElements(buffer), width = getElementBytes(buffer);
  SmallVector<Value, 1> open;
  if (count == kDynamic)
    open.push_back(
        arith::DivUIOp::create(b, b.createOrFold<memref::DimOp>(buffer, 0),
                               arith::ConstantIndexOp::create(b, depth)));
  auto type = MemRefType::get(open.empty() ? count / depth : kDynamic,
                              b.getIntegerType(8 * width * depth));
  if (width > 1)
    replaced.insert(buffer.getDefiningOp());
  if (auto view = buffer.getDefiningOp<memref::ViewOp>(); view && width > 1)
    return memref::ViewOp::create(b, type, view.getSource(),
                                  view.getByteShift(), open);
  Value bytes = width > 1 ? getBytes(b, findConstant(buffer)) : buffer;
  return memref::ViewOp::create(b, type, bytes,
                                arith::ConstantIndexOp::create(b, 0), open);
}

void WordViews::eraseReplaced() {
  for (Operation *op : replaced) {
    if (!op->use_empty())
      continue;
    memref::GetGlobalOp constant = findConstant(op->getResult(0));
    op->erase();
    if (constant && constant->use_empty())
      constant.erase();
  }
  if (asBytes.empty())
    return;
  SymbolTableCollection tables;
  SymbolUserMap users(tables, symbols.getOp());
  for (memref::GlobalOp global : llvm::make_first_range(asBytes))
    if (global.isPrivate() && users.useEmpty(global))
      symbols.erase(global);
}
