//===- WorkloadNest.cpp - The loop nest that an op will become ------------===//
//
// An op has logical loops, and each of its tensors an index along each logical
// axis. A layout that blocks an axis splits that axis's loop in two, for all
// the tensors. A 1x1 convolution from NCW to NCW8c, with 16 channels and 10
// pixels:
//
//   logical   x[i, w]              y[o, w]
//   nest      x[10 * i + w]        y[80 * O + 8 * w + o]   for O < 2 and o < 8
//
//===----------------------------------------------------------------------===//

#include "lib/nest/WorkloadNest.h"

#include "lib/machine/DotInstructions.h"

using namespace relayout;

namespace {
/// A tensor, and its index along each logical axis over the logical loops.
struct IndexedTensor {
  Shape shape;
  Layout layout;
  std::vector<Linear> indices;
  int64_t elementBytes = sizeof(float);

  /// The loop that alone indexes `axis`, if one does.
  std::optional<size_t> findLoop(int axis) const {
    const Shape &strides = indices[axis].strides;
    if (strides.empty() || indices[axis].offset ||
        strides != Linear::variable(strides.size() - 1).strides)
      return std::nullopt;
    return strides.size() - 1;
  }
};

class NestBuilder {
public:
  Linear addLoop(int64_t extent) {
    extents.push_back(extent);
    return Linear::variable(extents.size() - 1);
  }
  /// The loops that do not index the result, which is the last tensor, reduce.
  WorkloadNest build(const std::vector<IndexedTensor> &tensors, double stepWork,
                     double finishWork);

private:
  void placeLoops(const IndexedTensor &tensor);
  void addAccess(const IndexedTensor &tensor, Access::Role role);

  /// For each logical loop.
  Shape extents, blocks;
  std::vector<Linear> outer, inner;
  WorkloadNest built;
};
} // namespace

/// Gives the nest a loop for each part of a logical one that `tensor` uses, in
/// the order of its dimensions.
void NestBuilder::placeLoops(const IndexedTensor &tensor) {
  auto place = [&](Linear &part, int64_t extent) {
    if (!part.isConstant())
      return;
    part = Linear::variable(built.nest.extents.size());
    built.nest.extents.push_back(extent);
  };
  for (auto [axis, block] : tensor.layout.dims()) {
    const Shape &strides = tensor.indices[axis].strides;
    for (size_t loop = 0; loop < strides.size(); ++loop) {
      if (strides[loop] && !block)
        place(outer[loop], divCeil(extents[loop], blocks[loop]));
      if (strides[loop] && (block || !tensor.layout.isBlocked(axis)))
        place(inner[loop], blocks[loop]);
    }
  }
}

void NestBuilder::addAccess(const IndexedTensor &tensor, Access::Role role) {
  std::vector<Linear> whole;
  whole.reserve(extents.size());
  for (size_t loop = 0; loop < extents.size(); ++loop)
    whole.push_back(outer[loop] * blocks[loop] + inner[loop]);
  Layout layout = tensor.layout;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    std::optional<size_t> loop = tensor.findLoop(axis);
    if (!layout.isBlocked(axis) ||
        (loop && layout.block(axis) == blocks[*loop]))
      continue;
    layout = loop ? layout.withBlock(axis, blocks[*loop])
                  : layout.withoutBlock(axis);
    if (tensor.shape[axis] > 1)
      built.reblocked.push_back(tensor.shape);
  }
  layout = *layout.fitTo(tensor.shape);

  Access access{.role = role,
                .buffer = static_cast<int>(built.nest.accesses.size()),
                .elementBytes = tensor.elementBytes};
  Shape strides = rowMajorStrides(layout.physicalShape(tensor.shape));
  for (size_t dim = 0; dim < strides.size(); ++dim) {
    auto [axis, block] = layout.dims()[dim];
    Linear index = tensor.indices[axis].compose(whole);
    if (layout.isBlocked(axis))
      index = (block ? inner : outer)[*tensor.findLoop(axis)];
    else
      (role == Access::Role::Store ? access.guards : access.bounds)
          .push_back({index, tensor.shape[axis]});
    access.address = access.address + index * strides[dim];
  }
  access.isSkippable = role == Access::Role::Step;
  built.nest.accesses.push_back(std::move(access));
}

WorkloadNest NestBuilder::build(const std::vector<IndexedTensor> &tensors,
                                double stepWork, double finishWork) {
  blocks.assign(extents.size(), 0);
  outer = inner = std::vector<Linear>(extents.size());
  for (const IndexedTensor &tensor : tensors)
    for (auto [axis, block] : tensor.layout.dims())
      if (std::optional<size_t> loop = tensor.findLoop(axis);
          loop && !blocks[*loop])
        blocks[*loop] = block;
  std::ranges::replace(blocks, 0, 1);

  LoopNest &nest = built.nest;
  placeLoops(tensors.back());
  nest.parallelLoops = nest.extents.size();
  // A reduction follows the order of its weights.
  for (size_t i = tensors.size() - 1; i-- > 0;)
    placeLoops(tensors[i]);
  for (const IndexedTensor &tensor : tensors)
    addAccess(tensor, &tensor == &tensors.back() ? Access::Role::Store
                      : stepWork > 0             ? Access::Role::Step
                                                 : Access::Role::Finish);
  nest.stepWork = stepWork;
  nest.finishWork = finishWork;
  nest.isReassociable = stepWork > 0;
  nest.simplify();
  return std::move(built);
}

/// Reads `axis` as groups and their members. A block that straddles groups
/// goes.
static void splitGroups(IndexedTensor &tensor, int axis, int64_t groups) {
  int64_t members = tensor.shape[axis] / groups;
  std::optional<Layout> split = tensor.layout.splitAxis(axis, members);
  tensor.layout =
      split ? *split
            : *tensor.layout.withoutBlock(axis).splitAxis(axis, members);
  tensor.shape[axis] = members;
  tensor.shape.insert(tensor.shape.begin() + axis, groups);
}

/// A bias and an activation.
static constexpr double kTypicalEpilogue = 3;

static WorkloadNest describeConv(const Workload &conv,
                                 std::vector<IndexedTensor> tensors) {
  IndexedTensor &data = tensors[0], &filter = tensors[1], &result = tensors[2];
  NestBuilder b;
  Linear n = b.addLoop(result.shape[0]), i = b.addLoop(filter.shape[1]),
         o = b.addLoop(filter.shape[0] / conv.groups);
  data.indices = {n, i};
  filter.indices = {o, i};
  result.indices = {n, o};
  if (conv.groups > 1) {
    Linear group = b.addLoop(conv.groups);
    for (IndexedTensor &tensor : tensors) {
      int axis = &tensor == &filter ? 0 : kChannels;
      splitGroups(tensor, axis, conv.groups);
      tensor.indices.insert(tensor.indices.begin() + axis, group);
    }
  }
  for (const WindowAxis &axis : conv.window) {
    Linear position = b.addLoop(result.shape[result.indices.size()]),
           tap = b.addLoop(axis.size);
    data.indices.push_back(position * axis.stride + tap * axis.dilation +
                           -axis.padBefore);
    filter.indices.push_back(tap);
    result.indices.push_back(position);
  }
  return b.build(tensors, /*stepWork=*/1, kTypicalEpilogue);
}

static WorkloadNest describeProduct(std::vector<IndexedTensor> tensors) {
  IndexedTensor &lhs = tensors[0], &rhs = tensors[1], &result = tensors[2];
  NestBuilder b;
  for (int64_t extent : result.shape)
    result.indices.push_back(b.addLoop(extent));
  for (IndexedTensor *tensor : {&lhs, &rhs}) {
    tensor->indices.assign(result.indices.end() - std::ssize(tensor->shape),
                           result.indices.end());
    for (size_t axis = 0; axis < tensor->shape.size(); ++axis)
      if (tensor->shape[axis] == 1)
        tensor->indices[axis] = {};
  }
  lhs.indices.back() = rhs.indices.end()[-2] = b.addLoop(lhs.shape.back());
  return b.build(tensors, /*stepWork=*/1, kTypicalEpilogue);
}

static WorkloadNest describePool(const Window &window,
                                 std::vector<IndexedTensor> tensors) {
  IndexedTensor &data = tensors[0], &result = tensors[1];
  NestBuilder b;
  for (int64_t extent : result.shape)
    result.indices.push_back(b.addLoop(extent));
  data.indices = result.indices;
  for (size_t i = 0; i < window.size(); ++i) {
    Linear &index = data.indices[kChannels + 1 + i];
    index = index * window[i].stride +
            b.addLoop(window[i].size) * window[i].dilation +
            -window[i].padBefore;
  }
  return b.build(tensors, /*stepWork=*/2, /*finishWork=*/0);
}

/// Like the real nest, this has a load and a store for each point of a tile.
/// With a loop over the points, one gathered vector would seem to serve all.
static WorkloadNest describeWinograd(std::vector<IndexedTensor> tensors) {
  // The sums for a point of a 6x6 tile, and the moves that spill them.
  constexpr double kWorkForEachPoint = 8;
  bool isInput = tensors[0].shape[kChannels] < tensors[1].shape[kChannels];
  IndexedTensor &image = tensors[isInput ? 0 : 1],
                &points = tensors[isInput ? 1 : 0];
  NestBuilder b;
  int64_t count = points.shape[kChannels] / image.shape[kChannels];
  splitGroups(points, kChannels, count);
  points.shape[kChannels] = 1;
  for (int64_t extent : points.shape)
    points.indices.push_back(b.addLoop(extent));
  image.indices = points.indices;
  image.indices.erase(image.indices.begin() + kChannels);
  for (size_t axis = kChannels + 1; axis < image.shape.size(); ++axis)
    image.indices[axis] =
        image.indices[axis] *
        std::max<int64_t>(image.shape[axis] / points.shape[axis + 1], 1);
  // The points have all the loops, so they take the place of the result.
  WorkloadNest built = b.build({image, points}, /*stepWork=*/0,
                               kWorkForEachPoint * static_cast<double>(count));
  Access pixel = built.nest.accesses[0], point = built.nest.accesses[1];
  if (!isInput)
    std::swap(pixel.role, point.role);
  built.nest.accesses.clear();
  for (int64_t i = 0; i < count; ++i)
    built.nest.accesses.insert(built.nest.accesses.end(), {pixel, point});
  return built;
}

WorkloadNest WorkloadNest::of(const Workload &workload,
                              const Layouts &layouts) {
  std::vector<IndexedTensor> tensors;
  tensors.reserve(layouts.size());
  for (size_t i = 0; i < layouts.size(); ++i) {
    IndexedTensor &tensor =
        tensors.emplace_back(IndexedTensor{workload.shapes[i], layouts[i], {}});
    // A block that is cut in two costs what it does whole.
    for (int axis = 0; axis < tensor.layout.rank(); ++axis)
      if (tensor.layout.secondInnerDim(axis))
        tensor.layout =
            *tensor.layout.withBlock(axis, tensor.layout.block(axis))
                 .fitTo(tensor.shape);
    if (i < workload.types.size())
      tensor.elementBytes = byteWidth(workload.types[i]);
  }
  using enum Workload::Kind;
  if (workload.kind == Winograd)
    return describeWinograd(std::move(tensors));
  WorkloadNest built = workload.kind == Conv
                           ? describeConv(workload, std::move(tensors))
                       : workload.kind == MatMul
                           ? describeProduct(std::move(tensors))
                           : describePool(workload.window, std::move(tensors));
  bool isExact = !workload.types.empty() && !isFloat(workload.types[0]);
  built.nest.isReassociable &= !isExact;
  if (workload.kind != Pool) {
    built.nest.contraction.emplace();
    built.nest.setInstruction(*DotInstruction::find(isExact ? "mul" : "fma"));
  }
  return built;
}

WorkloadNest WorkloadNest::ofCopy(const Shape &logical, const Layout &from,
                                  const Layout &to) {
  NestBuilder b;
  std::vector<Linear> loops;
  for (int64_t extent : logical)
    loops.push_back(b.addLoop(extent));
  return b.build({{logical, from, loops}, {logical, to, loops}}, /*stepWork=*/0,
                 /*finishWork=*/0);
}
