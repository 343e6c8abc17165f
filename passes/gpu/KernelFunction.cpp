//===- KernelFunction.cpp - A GPU kernel that is being built --------------===//

#include "passes/gpu/KernelFunction.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace relayout;

KernelFunction::KernelFunction(gpu::GPUModuleOp module, Location loc,
                               StringRef name, int64_t threads) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(loc, module.getBody());
  op = gpu::GPUFuncOp::create(b, name, b.getFunctionType({}, {}));
  op->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  op.setKnownBlockSizeAttr(
      b.getDenseI32ArrayAttr({static_cast<int32_t>(threads), 1, 1}));
  b.setInsertionPointToStart(&op.front());
  thread = arith::IndexCastOp::create(
      b, b.getI32Type(), gpu::ThreadIdOp::create(b, gpu::Dimension::x));
  block = arith::IndexCastOp::create(
      b, b.getI32Type(), gpu::BlockIdOp::create(b, gpu::Dimension::x));
  gpu::ReturnOp::create(b);
}

Value KernelFunction::addArgument(Type type) {
  unsigned number = op.getNumArguments();
  std::ignore = op.insertArgument(number, type, {}, op.getLoc());
  return op.getArgument(number);
}

Value KernelFunction::importBuffer(Value buffer, bool isAligned) {
  Value &argument = buffers[buffer];
  if (argument)
    return argument;
  assert(sizes.empty() && "buffers come first");
  argument = addArgument(buffer.getType());
  op.setArgAttr(op.getNumArguments() - 1, "llvm.noalias",
                UnitAttr::get(op.getContext()));
  if (isAligned)
    aligned.insert(argument);
  return argument;
}

Value KernelFunction::importSize(const Size &size) {
  for (const auto &[known, value] : sizes)
    if (known == size)
      return value;
  auto b = ImplicitLocOpBuilder::atBlockBegin(op.getLoc(), &op.front());
  return sizes
      .emplace_back(size, arith::IndexCastOp::create(
                              b, b.getI32Type(), addArgument(b.getIndexType())))
      .second;
}

Value KernelFunction::addArray(int64_t size, Type type) {
  constexpr int64_t kVectorBytes = 16;
  Builder b(op);
  Value array = op.addWorkgroupAttribution(
      MemRefType::get(
          size, type, AffineMap(),
          b.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup)),
      op.getLoc());
  op.setWorkgroupAttributionAttr(op.getNumWorkgroupAttributions() - 1,
                                 b.getStringAttr("llvm.align"),
                                 b.getI64IntegerAttr(kVectorBytes));
  aligned.insert(array);
  return array;
}

Value KernelFunction::borrowArray(int64_t size, Type type) {
  for (Value array : pool) {
    auto old = cast<MemRefType>(array.getType());
    if (old.getElementType() == type && borrowed.insert(array).second) {
      array.setType(old.clone(std::max(size, old.getNumElements())));
      return array;
    }
  }
  borrowed.insert(pool.emplace_back(addArray(size, type)));
  return pool.back();
}
