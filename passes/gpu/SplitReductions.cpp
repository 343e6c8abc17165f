//===- SplitReductions.cpp - Spreading reductions over blocks -------------===//

#include "passes/gpu/SplitReductions.h"

#include "lib/Support.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace relayout;
using Kind = Scalar::Kind;

Factors relayout::findFactors(const Kernel &kernel) {
  if (!kernel.reduction || !kernel.nest.reduces())
    return std::nullopt;
  auto operands =
      kernel.matchMultiplyAdd(kernel.scalars[kernel.reduction->update]);
  if (!operands || kernel.scalars[operands->back()].kind != Kind::Accumulator)
    return std::nullopt;
  std::array<unsigned, 2> accesses{};
  for (auto [access, id] : llvm::zip(accesses, *operands)) {
    const Scalar &factor = kernel.scalars[id];
    if (factor.kind != Kind::Load || !factor.operands.empty() ||
        (factor.attr && !matchPattern(factor.attr, m_AnyZeroFloat())))
      return std::nullopt;
    access = factor.access;
  }
  return accesses;
}

/// Adds an access to the last parameter of `kernel`.
static unsigned addAccess(Kernel &kernel, Access::Role role, Shape strides) {
  kernel.nest.accesses.push_back(
      {.role = role,
       .buffer = static_cast<int>(kernel.parameters.size()) - 1,
       .address = {0, std::move(strides)}});
  return kernel.nest.accesses.size() - 1;
}

/// Makes `kernel` store its parts in its last parameter, as `[parts, results]`.
static void computeParts(Kernel &kernel, ReductionSplit split) {
  LoopNest &nest = kernel.nest;
  if (int64_t extent = nest.extents[split.loop]; extent % split.parts)
    for (Access &access : nest.accesses)
      if (access.role == Access::Role::Step)
        access.bounds.push_back({Linear::variable(split.loop), extent});
  kernel.substituteLoops(splitExtents(nest, split));
  Shape strides =
      rowMajorStrides(ArrayRef(nest.extents).take_front(nest.parallelLoops));
  Type type = kernel.parameters.back().elementType;
  kernel.stores = {{addAccess(kernel, Access::Role::Store, strides),
                    kernel.add({.kind = Kind::Accumulator, .type = type})}};
  nest.finishWork = 0;
}

/// Makes `kernel` reduce those parts, in place of its own operands.
static void joinParts(Kernel &kernel, int64_t parts) {
  LoopNest &nest = kernel.nest;
  std::vector<Linear> oldLoops(nest.extents.size());
  for (size_t loop = 0; loop < nest.parallelLoops; ++loop)
    oldLoops[loop] = Linear::variable(loop);
  kernel.substituteLoops(oldLoops);
  nest.extents.resize(nest.parallelLoops);
  Shape strides = rowMajorStrides(nest.extents);
  strides.push_back(product(nest.extents));
  nest.extents.push_back(parts);

  for (Access &access : nest.accesses)
    if (access.role == Access::Role::Step)
      access.role = Access::Role::Finish;
  Scalar join = kernel.scalars[kernel.reduction->update];
  join.operands = {
      kernel.add({.kind = Kind::Accumulator, .type = join.type}),
      kernel.add({.kind = Kind::Load,
                  .type = join.type,
                  .access = addAccess(kernel, Access::Role::Step, strides)})};
  kernel.reduction->update = kernel.add(std::move(join));
}

void relayout::splitReductions(Program &program) {
  int64_t start = program.workspaceBytes;
  for (Stage &stage : std::exchange(program.stages, {})) {
    Kernel &kernel = stage.kernel;
    const LoopNest &nest = kernel.nest;
    if (auto split = chooseSplit(nest, findFactors(kernel))) {
      Buffer parts{
          .kind = Buffer::Kind::Workspace,
          .elementType = kernel.scalars[kernel.reduction->update].type,
          .size =
              split->parts *
              product(ArrayRef(nest.extents).take_front(nest.parallelLoops)),
          .byteOffset = start};
      program.workspaceBytes =
          std::max(program.workspaceBytes, start + parts.getByteSize());
      stage.buffers.push_back(static_cast<int>(program.buffers.size()));
      program.buffers.push_back(parts);
      kernel.parameters.push_back({parts.elementType, parts.size});
      computeParts(program.stages.emplace_back(stage).kernel, *split);
      joinParts(kernel, split->parts);
    }
    program.stages.push_back(std::move(stage));
  }
}
