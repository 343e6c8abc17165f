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

void ProgramBuilder::emit(std::vector<Piece> pieces, const View &destination) {
  for (Piece &piece : pieces) {
    piece.store(destination);
    program.stages.push_back({std::move(piece.kernel), {}, piece.loc});
  }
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
         !aliases.contains(*tensor.view->buffer);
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

Program ProgramBuilder::finish() {
  planBuffers();
  for (Stage &stage : program.stages) {
    for (Access &access : stage.kernel.nest.accesses) {
      const Buffer &buffer = program.buffers[access.buffer];
      auto found = llvm::find(stage.buffers, access.buffer);
      if (found == stage.buffers.end()) {
        found = stage.buffers.insert(found, access.buffer);
        stage.kernel.parameters.push_back({buffer.elementType, buffer.size});
      }
      access.buffer = static_cast<int>(found - stage.buffers.begin());
      bool hasSlack = buffer.kind == Buffer::Kind::Workspace ||
                      buffer.kind == Buffer::Kind::Constant;
      access.readable =
          buffer.size +
          (hasSlack ? runtime::kSlackBytes / buffer.getElementBytes() : 0);
    }
    stage.kernel.simplify();
  }
  return std::move(program);
}
