//===- Caller.cpp - The function that calls the kernels -------------------===//

#include "passes/kernel/Caller.h"

#include "lib/Support.h"
#include "lib/runtime/Runtime.h"
#include "passes/kernel/Attributes.h"

using namespace mlir;
using namespace relayout;

SmallVector<func::FuncOp> relayout::findTensorFunctions(ModuleOp module) {
  return llvm::filter_to_vector(
      module.getOps<func::FuncOp>(), [](func::FuncOp function) {
        return !function.isExternal() &&
               llvm::any_of(function.getResultTypes(),
                            llvm::IsaPred<TensorType>);
      });
}

DistinctKernels::DistinctKernels(const Program &program) {
  llvm::StringMap<size_t> numbers;
  for (const Stage &stage : program.stages) {
    auto [entry, isNew] =
        numbers.try_emplace(stage.kernel.str(), stages.size());
    if (isNew)
      stages.push_back(&stage);
    numberOfStage.push_back(entry->second);
  }
}

void relayout::annotateKernel(Operation *function, const Kernel &kernel,
                              const std::string &schedule, double cycles) {
  Builder b(function);
  const Shape &extents = kernel.nest.extents;
  function->setAttr(
      kScheduleAttr,
      b.getStringAttr("loops " + toString(extents) + ", " + schedule));
  function->setAttr(kCyclesAttr, b.getI64IntegerAttr(std::llround(cycles)));
  if (kernel.reduction &&
      kernel.matchMultiplyAdd(kernel.scalars[kernel.reduction->update]))
    function->setAttr(kFlopsAttr, b.getI64IntegerAttr(2 * product(extents)));
  if (kernel.isCopy())
    function->setAttr(
        kCopiesAttr,
        b.getI64IntegerAttr(
            product(extents) *
            kernel.parameters.back().elementType.getIntOrFloatBitWidth() / 8));
}

CallerBuilder::CallerBuilder(func::FuncOp function, const Program &program,
                             SymbolTable &symbols, TypeRange extra)
    : ImplicitLocOpBuilder(function.getLoc(), function.getContext()),
      function(function), program(program), symbols(symbols),
      inputs(function.getNumArguments()) {
  SmallVector<Type> types;
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes())) {
    auto tensor = cast<ShapedType>(type);
    types.push_back(MemRefType::get(
        tensor.getNumElements() * divCeil(tensor.getElementTypeBitWidth(), 8),
        getI8Type()));
  }
  types.push_back(MemRefType::get(program.workspaceBytes, getI8Type()));
  llvm::append_range(types, extra);
  function.eraseBody();
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  function.setFunctionType(getFunctionType(types, {}));
  function->setAttr(kWorkspaceAttr, getI64IntegerAttr(program.workspaceBytes));
  setInsertionPointToStart(function.addEntryBlock());
  setInsertionPoint(func::ReturnOp::create(*this));
  workspace = function.getArguments().drop_back(extra.size()).back();
}

SmallVector<Value> CallerBuilder::getOperands(const Stage &stage) {
  setLoc(stage.loc);
  return llvm::map_to_vector(stage.buffers, [&](int buffer) {
    return getBuffer(program.buffers[buffer]);
  });
}

Value CallerBuilder::getBuffer(const Buffer &buffer) {
  ImplicitLocOpBuilder &b = *this;
  auto type = MemRefType::get(buffer.size, buffer.elementType);
  if (buffer.kind != Buffer::Kind::Constant) {
    Value whole = buffer.kind == Buffer::Kind::Workspace
                      ? workspace
                      : function.getArgument(
                            buffer.number +
                            (buffer.kind == Buffer::Kind::Output ? inputs : 0));
    return memref::ViewOp::create(
        b, type, whole, arith::ConstantIndexOp::create(b, buffer.byteOffset),
        ValueRange());
  }

  memref::GlobalOp &global = globals[buffer.data];
  if (!global) {
    ElementsAttr data = buffer.data;
    if (auto bits = dyn_cast<DenseElementsAttr>(data);
        data.getElementType().isInteger(1) && bits)
      data = bits.mapValues(b.getI8Type(),
                            [](const APInt &bit) { return bit.zext(8); });
    OpBuilder detached(b.getContext());
    global = memref::GlobalOp::create(
        detached, b.getLoc(),
        (function.getName() + "_weight" + Twine(globals.size() - 1)).str(),
        b.getStringAttr("private"),
        MemRefType::get(data.getShapedType().getShape(), buffer.elementType),
        data, /*constant=*/true,
        b.getI64IntegerAttr(runtime::kWorkspaceAlignment));
    symbols.insert(global, function->getIterator());
  }
  Value whole =
      memref::GetGlobalOp::create(b, global.getType(), global.getName());
  return memref::ReinterpretCastOp::create(b, type, whole, 0, buffer.size, 1);
}
