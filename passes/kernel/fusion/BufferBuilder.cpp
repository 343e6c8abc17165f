//===- BufferBuilder.cpp - Deciding what is stored, and where -------------===//

#include "passes/kernel/fusion/BufferBuilder.h"

#include "lib/Support.h"
#include "lib/runtime/Runtime.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

static MemRefType getBufferType(Type elementType, int64_t size) {
  if (elementType.isInteger(1))
    elementType = IntegerType::get(elementType.getContext(), 8);
  return MemRefType::get(size, elementType);
}

Value BufferBuilder::addPlaceholder(Type elementType, int64_t size) {
  Value buffer = placeholders.addArgument(getBufferType(elementType, size),
                                          function.getLoc());
  origins.try_emplace(buffer);
  return buffer;
}

View BufferBuilder::addArgument(ShapedType type) {
  return View::dense(body->addArgument(getBufferType(type.getElementType(),
                                                     type.getNumElements()),
                                       function.getLoc()),
                     type.getShape());
}

View BufferBuilder::addConstant(ElementsAttr data) {
  View view =
      addTemporary(data.getElementType(), data.getShapedType().getShape());
  origins[view.buffer].data = data;
  return view;
}

View BufferBuilder::addTemporary(Type elementType, const Shape &shape) {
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
  stage.place(*body);
}

void BufferBuilder::emit(std::vector<PendingStage> stages,
                         const View &destination) {
  for (PendingStage &stage : stages) {
    stage.store(destination);
    place(stage);
  }
}

const View &BufferBuilder::getSpreadView(TensorState &tensor) {
  constexpr int64_t kLineElements = 16, kConflictingElements = 256;
  auto outer =
      llvm::find_if(tensor.shape, [](int64_t extent) { return extent > 1; });
  if (tensor.view || outer == tensor.shape.end())
    return getView(tensor);
  Shape strides = rowMajorStrides(tensor.shape);
  int64_t &stride = strides[outer - tensor.shape.begin()];
  if (stride % kConflictingElements == 0)
    stride += kLineElements;
  Value buffer = addPlaceholder(tensor.elementType, stride * *outer);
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
         countElements(tensor.view->buffer) == product(tensor.shape);
}

void BufferBuilder::storeAt(TensorState tensor, const View &destination,
                            Location loc) {
  if (!isMovable(tensor) || !destination.isDense())
    return emit(std::move(getPending(tensor, loc)), destination);
  origins[tensor.view->buffer] = {.parent = destination.buffer,
                                  .start = destination.address.offset};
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
  symbols.insert(global, function->getIterator());
  return global;
}

Value BufferBuilder::materialize(ImplicitLocOpBuilder &b, Value buffer) {
  auto found = origins.find(buffer);
  if (found == origins.end())
    return buffer;
  auto &[data, parent, start, materialized] = found->second;
  auto type = cast<MemRefType>(buffer.getType());
  if (materialized)
    return materialized;
  if (parent)
    return materialized =
               ViewOp::create(b, type, materialize(b, parent), start);
  if (!data)
    return materialized = memref::AllocOp::create(b, type);
  memref::GlobalOp global = getGlobal(data, b.getLoc());
  Value whole =
      memref::GetGlobalOp::create(b, global.getType(), global.getName());
  return materialized = memref::ReinterpretCastOp::create(
             b, type, whole, 0, type.getNumElements(), 1);
}

void BufferBuilder::finish() {
  deferred.clear();
  for (auto stage : body->getOps<StageOp>()) {
    ImplicitLocOpBuilder b(stage.getLoc(), stage);
    stage.walk([&](Operation *step) {
      for (OpOperand &operand : step->getOpOperands())
        if (isa<MemRefType>(operand.get().getType()))
          operand.set(materialize(b, operand.get()));
    });
  }
  function.eraseBody();
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  function.setFunctionType(
      FunctionType::get(function.getContext(), body->getArgumentTypes(), {}));
  function.push_back(body.release());
  auto b = OpBuilder::atBlockEnd(&function.front());
  func::ReturnOp::create(b, function.getLoc());
}
