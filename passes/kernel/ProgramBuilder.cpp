//===- ProgramBuilder.cpp - Deciding what is stored, and where ------------===//

#include "passes/kernel/ProgramBuilder.h"

#include "lib/Support.h"
#include "lib/runtime/Runtime.h"
#include "lib/schedule/Workspace.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace relayout;

int ProgramBuilder::addBuffer(Buffer::Kind kind, Type elementType, int64_t size,
                              unsigned number, ElementsAttr data) {
  if (elementType.isInteger(1))
    elementType = IntegerType::get(elementType.getContext(), 8);
  program.buffers.push_back({kind, elementType, size, number, 0, data});
  return static_cast<int>(program.buffers.size()) - 1;
}

void ProgramBuilder::addStage(Piece piece) {
  for (const Access &access : piece.kernel.nest.accesses) {
    auto waiting = deferred.find(access.buffer);
    if (waiting == deferred.end())
      continue;
    std::vector<Piece> producers = std::move(waiting->second);
    deferred.erase(waiting);
    for (Piece &producer : producers)
      addStage(std::move(producer));
  }
  program.stages.push_back({std::move(piece.kernel), {}, piece.loc});
}

void ProgramBuilder::emit(std::vector<Piece> pieces, const View &destination) {
  for (Piece &piece : pieces) {
    piece.store(destination);
    addStage(std::move(piece));
  }
}

const View &ProgramBuilder::getSpreadView(TensorState &tensor) {
  constexpr int64_t kLineElements = 16, kConflictingElements = 256;
  auto outer =
      llvm::find_if(tensor.shape, [](int64_t extent) { return extent > 1; });
  if (tensor.view || outer == tensor.shape.end())
    return getView(tensor);
  Shape strides = rowMajorStrides(tensor.shape);
  int64_t &stride = strides[outer - tensor.shape.begin()];
  if (stride % kConflictingElements == 0)
    stride += kLineElements;
  int buffer =
      addBuffer(Buffer::Kind::Workspace, tensor.elementType, stride * *outer);
  tensor.view = View{tensor.shape, buffer, {0, strides}};
  if (tensor.pieces.size() == 1 && tensor.pieces[0].isDeferred) {
    tensor.pieces[0].store(*tensor.view);
    deferred[buffer] = std::exchange(tensor.pieces, {});
  }
  emit(std::exchange(tensor.pieces, {}), *tensor.view);
  return *tensor.view;
}

const View &ProgramBuilder::getView(TensorState &tensor) {
  if (!tensor.view) {
    tensor.view =
        View::dense(addBuffer(Buffer::Kind::Workspace, tensor.elementType,
                              product(tensor.shape)),
                    tensor.shape);
    emit(std::exchange(tensor.pieces, {}), *tensor.view);
  }
  return *tensor.view;
}

const View &ProgramBuilder::getDenseView(TensorState &tensor, Location loc) {
  if (tensor.view && !tensor.view->isDense())
    getPieces(tensor, loc);
  return getView(tensor);
}

std::vector<Piece> &ProgramBuilder::getPieces(TensorState &tensor,
                                              Location loc) {
  if (tensor.view)
    tensor.pieces.push_back(Piece::copyOf(
        *std::exchange(tensor.view, std::nullopt), tensor.elementType, loc));
  return tensor.pieces;
}

bool ProgramBuilder::isMovable(const TensorState &tensor) const {
  if (!tensor.view || !tensor.view->isDense())
    return false;
  const Buffer &buffer = program.buffers[*tensor.view->buffer];
  return buffer.kind == Buffer::Kind::Workspace &&
         buffer.size == product(tensor.shape) &&
         !aliases.contains(*tensor.view->buffer) && !isDeferred(*tensor.view);
}

void ProgramBuilder::storeAt(TensorState tensor, const View &destination,
                             Location loc) {
  if (!isMovable(tensor) || !destination.isDense())
    return emit(std::move(getPieces(tensor, loc)), destination);
  int64_t elementBytes = program.buffers[*destination.buffer].getElementBytes();
  aliases[*tensor.view->buffer] = {*destination.buffer,
                                   destination.address.offset * elementBytes};
}

ProgramBuilder::Alias ProgramBuilder::findRoot(int buffer) const {
  Alias root{buffer, 0};
  for (auto next = aliases.find(buffer); next != aliases.end();
       next = aliases.find(root.parent))
    root = {next->second.parent, root.byteOffset + next->second.byteOffset};
  return root;
}

void ProgramBuilder::planBuffers() {
  llvm::MapVector<int, Lifetime> lifetimes;
  for (auto [step, stage] : llvm::enumerate(program.stages)) {
    for (const Access &access : stage.kernel.nest.accesses) {
      int root = findRoot(access.buffer).parent;
      const Buffer &buffer = program.buffers[root];
      if (buffer.kind == Buffer::Kind::Workspace)
        lifetimes.insert({root, {step, step, buffer.getByteSize()}})
            .first->second.last = step;
    }
  }
  auto values = llvm::make_second_range(lifetimes);
  WorkspacePlan plan = planWorkspace({values.begin(), values.end()},
                                     runtime::kWorkspaceAlignment);
  for (auto [entry, offset] : llvm::zip(lifetimes, plan.offsets))
    program.buffers[entry.first].byteOffset = offset;
  if (plan.bytes)
    program.workspaceBytes = roundUp(plan.bytes + runtime::kSlackBytes,
                                     runtime::kWorkspaceAlignment);

  for (int alias : aliases.keys()) {
    auto [parent, byteOffset] = findRoot(alias);
    Buffer &buffer = program.buffers[alias], &root = program.buffers[parent];
    buffer.kind = root.kind;
    buffer.number = root.number;
    buffer.byteOffset = root.byteOffset + byteOffset;
  }
}

/// Returns a buffer for just the part of `whole` that `kernel` uses. Kernels
/// that differ only in where that part lies then have equal descriptions.
int ProgramBuilder::narrow(Kernel &kernel, int whole) {
  Buffer buffer = program.buffers[whole];
  auto accesses =
      llvm::make_filter_range(kernel.nest.accesses, [&](const Access &access) {
        return access.buffer == whole;
      });
  int64_t first = buffer.size - 1, last = 0;
  for (const Access &access : accesses) {
    Interval used = access.address.range(kernel.nest.extents);
    if (access.indirect || buffer.kind == Buffer::Kind::Constant)
      used = {0, buffer.size - 1};
    first = std::clamp<int64_t>(used.least, 0, first);
    last = std::clamp<int64_t>(used.most, last, buffer.size - 1);
  }
  bool hasSlack = buffer.kind == Buffer::Kind::Workspace ||
                  buffer.kind == Buffer::Kind::Constant;
  buffer.byteOffset += first * buffer.getElementBytes();
  buffer.size = last - first + 1;
  for (Access &access : accesses) {
    access.address.offset -= first;
    access.readable =
        buffer.size +
        (hasSlack ? runtime::kSlackBytes / buffer.getElementBytes() : 0);
  }
  program.buffers.push_back(buffer);
  return static_cast<int>(program.buffers.size()) - 1;
}

Program ProgramBuilder::finish() {
  planBuffers();
  for (Stage &stage : program.stages) {
    Kernel &kernel = stage.kernel;
    kernel.simplify();
    llvm::MapVector<int, int> parameters;
    for (const Access &access : kernel.nest.accesses)
      parameters.try_emplace(access.buffer, parameters.size());
    for (int whole : parameters.keys()) {
      const Buffer &part =
          program.buffers[stage.buffers.emplace_back(narrow(kernel, whole))];
      kernel.parameters.push_back({part.elementType, part.size});
    }
    for (Access &access : kernel.nest.accesses)
      access.buffer = parameters[access.buffer];
  }
  return std::move(program);
}
