//===- BufferBuilder.cpp - Deciding what is stored, and where -------------===//

#include "passes/kernel/fusion/BufferBuilder.h"

#include "dialects/kernel/StageAnalysis.h"
#include "dialects/nn/Attributes.h"
#include "lib/nest/Workspace.h"
#include "lib/runtime/Runtime.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

static MemRefType getBufferType(Type elementType, const Size &size) {
  if (elementType.isInteger(1))
    elementType = IntegerType::get(elementType.getContext(), 8);
  return MemRefType::get(size.toExtent(), elementType);
}

BufferBuilder::BufferBuilder(func::FuncOp function, SymbolTable &table,
                             const Shape &typical)
    : function(function), table(table), symbols{{}, typical} {
  while (symbols.values.size() < typical.size())
    symbols.values.push_back(placeholders.addArgument(
        IndexType::get(function.getContext()), function.getLoc()));
}

Value BufferBuilder::addPlaceholder(Type elementType, const Size &size) {
  Value buffer = placeholders.addArgument(getBufferType(elementType, size),
                                          function.getLoc());
  origins[buffer].size = size;
  return buffer;
}

View BufferBuilder::addArgument(Type elementType, const Sizes &shape) {
  return View::dense(
      body->addArgument(getBufferType(elementType, product(shape)),
                        function.getLoc()),
      shape);
}

View BufferBuilder::addConstant(ElementsAttr data) {
  View view = addTemporary(data.getElementType(),
                           toSizes(data.getShapedType().getShape()));
  origins[view.buffer].data = data;
  return view;
}

View BufferBuilder::addTemporary(Type elementType, const Sizes &shape) {
  return View::dense(addPlaceholder(elementType, product(shape)), shape);
}

void BufferBuilder::place(PendingStage &stage) {
  if (stage.isPlaced())
    return;
  stage.getOp().walk([&](LoadOp load) {
    auto waiting = deferred.find(load.getSource());
    if (waiting == deferred.end())
      return;
    PendingStage producer = std::move(*waiting->second);
    deferred.erase(waiting);
    place(producer);
  });
  stage.place(*block);
}

void BufferBuilder::startLoop(const Size &first, const Size &end,
                              Location loc) {
  ImplicitLocOpBuilder b(loc, loc.getContext());
  b.setInsertionPointToEnd(body.get());
  Value lower = symbols.build(b, first), upper = symbols.build(b, end);
  block = scf::ForOp::create(b, lower, upper, symbols.build(b, 1)).getBody();
}

void BufferBuilder::emit(std::vector<PendingStage> stages,
                         const View &destination) {
  for (PendingStage &stage : stages) {
    stage.store(destination);
    place(stage);
  }
}

const View &BufferBuilder::getSpreadView(TensorState &tensor) {
  auto outer = llvm::find_if(tensor.shape, [&](const Size &extent) {
    return extent.evaluate(symbols.typical) != 1;
  });
  if (tensor.view || outer == tensor.shape.end())
    return getView(tensor);
  Sizes strides = rowMajorStrides(tensor.shape);
  Size &stride = strides[outer - tensor.shape.begin()];
  if (!stride.isConstant() || doPlanesConflict(stride.getConstantPart()))
    stride += kLineElements;
  for (size_t dim = outer - tensor.shape.begin(); dim-- > 0;)
    strides[dim] = strides[dim + 1] * tensor.shape[dim + 1];
  Value buffer =
      addPlaceholder(tensor.elementType, strides[0] * tensor.shape[0]);
  tensor.view = View{tensor.shape, buffer, {0, strides}};
  std::vector<PendingStage> stages = std::exchange(tensor.pending, {});
  if (stages.size() == 1 && stages[0].isDeferred) {
    stages[0].store(*tensor.view);
    deferred[buffer] = std::move(stages[0]);
  } else {
    emit(std::move(stages), *tensor.view);
  }
  return *tensor.view;
}

const View &BufferBuilder::getView(TensorState &tensor) {
  if (!tensor.view) {
    tensor.view = addTemporary(tensor.elementType, tensor.shape);
    emit(std::exchange(tensor.pending, {}), *tensor.view);
  }
  return *tensor.view;
}

const View &BufferBuilder::getDenseView(TensorState &tensor, Location loc) {
  if (tensor.view && !tensor.view->isDense())
    getPending(tensor, loc);
  return getView(tensor);
}

std::vector<PendingStage> &BufferBuilder::getPending(TensorState &tensor,
                                                     Location loc) {
  if (tensor.view)
    tensor.pending.push_back(PendingStage::copyOf(
        *std::exchange(tensor.view, std::nullopt), tensor.elementType, loc));
  return tensor.pending;
}

bool BufferBuilder::isMovable(const TensorState &tensor) const {
  if (!tensor.view || !tensor.view->isDense())
    return false;
  auto origin = origins.find(tensor.view->buffer);
  return origin != origins.end() && !origin->second.data &&
         !origin->second.parent && !isDeferred(*tensor.view) &&
         origin->second.size == product(tensor.shape);
}

void BufferBuilder::storeAt(TensorState tensor, const View &destination,
                            Location loc) {
  if (!isMovable(tensor) || !destination.isDense())
    return copyTo(std::move(tensor), destination, loc);
  Origin &origin = origins[tensor.view->buffer];
  origin.parent = destination.buffer;
  origin.start = destination.address.offset;
}

memref::GlobalOp BufferBuilder::getGlobal(ElementsAttr data, Location loc) {
  memref::GlobalOp &global = globals[data];
  if (global)
    return global;
  OpBuilder b(loc.getContext());
  if (auto bits = dyn_cast<DenseElementsAttr>(data);
      bits && data.getElementType().isInteger(1))
    data = bits.mapValues(b.getI8Type(),
                          [](const APInt &bit) { return bit.zext(8); });
  global = memref::GlobalOp::create(
      b, loc,
      (function.getName() + "_weight" + Twine(globals.size() - 1)).str(),
      b.getStringAttr("private"),
      MemRefType::get(data.getShapedType().getShape(),
                      getBufferType(data.getElementType(), 1).getElementType()),
      data, /*constant=*/true,
      b.getI64IntegerAttr(runtime::kWorkspaceAlignment));
  table.insert(global, function->getIterator());
  return global;
}

Value BufferBuilder::materialize(ImplicitLocOpBuilder &b, Value buffer) {
  auto found = origins.find(buffer);
  if (found == origins.end())
    return buffer;
  auto &[data, parent, start, size, materialized] = found->second;
  auto type = cast<MemRefType>(buffer.getType());
  if (materialized)
    return materialized;
  if (parent) {
    Value whole = materialize(b, parent);
    return materialized = ViewOp::create(
               b, type, whole, start.isConstant() ? start.getConstantPart() : 0,
               start.isConstant() ? Value() : symbols.build(b, start));
  }
  if (!data)
    return materialized =
               memref::AllocOp::create(b, type, symbols.buildOpen(b, size));
  memref::GlobalOp global = getGlobal(data, b.getLoc());
  Value whole =
      memref::GetGlobalOp::create(b, global.getType(), global.getName());
  return materialized = memref::ReinterpretCastOp::create(
             b, type, whole, 0, type.getNumElements(), 1);
}

void BufferBuilder::finish() {
  deferred.clear();
  unsigned firstSymbol = body->getNumArguments();
  for (Value &symbol : symbols.values) {
    Value argument = body->addArgument(symbol.getType(), symbol.getLoc());
    std::exchange(symbol, argument).replaceAllUsesWith(argument);
  }
  body->walk([&](StageOp stage) {
    ImplicitLocOpBuilder b(stage.getLoc(), body->findAncestorOpInBlock(*stage));
    if (Symbols own = symbols.at(stage);
        !own.values.empty() && !isFixed(StageAnalysis(stage).open))
      stage.setSymbols(own.values, own.typical);
    stage.walk([&](Operation *step) {
      for (OpOperand &operand : step->getOpOperands())
        if (isa<MemRefType>(operand.get().getType()))
          operand.set(materialize(b, operand.get()));
    });
  });
  function.eraseBody();
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  function.setFunctionType(
      FunctionType::get(function.getContext(), body->getArgumentTypes(), {}));
  function.push_back(body.release());
  auto b = OpBuilder::atBlockEnd(&function.front());
  func::ReturnOp::create(b, function.getLoc());
  for (auto [number, typical] : llvm::enumerate(symbols.typical))
    function.setArgAttr(firstSymbol + number, nn::kTypicalAttr,
                        b.getDenseI64ArrayAttr(typical));
}
