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

BlockArgument
KernelFunction::getArgument(const std::variant<Value, Size> &source,
                            Type type) {
  unsigned number = llvm::find(sources, source) - sources.begin();
  if (number == sources.size()) {
    sources.push_back(source);
    std::ignore = op.insertArgument(number, type, {}, op.getLoc());
  }
  return op.getArgument(number);
}

Value KernelFunction::importBuffer(Value buffer, int64_t alignment) {
  BlockArgument argument = getArgument(buffer, buffer.getType());
  op.setArgAttr(argument.getArgNumber(), "llvm.noalias",
                UnitAttr::get(op.getContext()));
  alignments[argument] = alignment;
  return argument;
}

Value KernelFunction::importIndex(Value index) {
  return getArgument(index, index.getType());
}

Value KernelFunction::importSize(const Size &size) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(op.getLoc(), &op.front());
  Value argument = getArgument(size, b.getIndexType());
  if (argument.use_empty())
    arith::IndexCastOp::create(b, b.getI32Type(), argument);
  return argument.user_begin()->getResult(0);
}

/// LLVM may widen a read of an array's last elements to a whole vector.
static int64_t fillVectors(int64_t size, Type type) {
  constexpr int64_t kVectorBits = 128;
  return llvm::alignTo(
      size,
      kVectorBits /
          (type.isIndex() ? 64 : std::max(type.getIntOrFloatBitWidth(), 8U)));
}

Value KernelFunction::addArray(int64_t size, Type type) {
  // Fragments of matrices need this much.
  constexpr int64_t kAlignment = 32;
  Builder b(op);
  Value array = op.addWorkgroupAttribution(
      MemRefType::get(
          fillVectors(size, type), type, AffineMap(),
          b.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup)),
      op.getLoc());
  op.setWorkgroupAttributionAttr(op.getNumWorkgroupAttributions() - 1,
                                 b.getStringAttr("llvm.align"),
                                 b.getI64IntegerAttr(kAlignment));
  alignments[array] = kAlignment;
  return array;
}

Value KernelFunction::borrowArray(int64_t size, Type type) {
  for (Value array : pool) {
    auto old = cast<MemRefType>(array.getType());
    if (old.getElementType() == type && borrowed.insert(array).second) {
      array.setType(
          old.clone(std::max(fillVectors(size, type), old.getNumElements())));
      return array;
    }
  }
  borrowed.insert(pool.emplace_back(addArray(size, type)));
  return pool.back();
}
