//===- RaiseContractions.cpp - Convolutions, pools and products -----------===//
//
// The role of each loop is read from the indexing maps, so the same code serves
// named and generic ops, in any layout. In
//
//   y[n, h, g, o] += x[n, 2 * h + t, g, i] * w[t, i, g, o]
//
// `h` is a position and `t` its tap, as they are added. `g` indexes all three
// tensors, and so counts groups. `n` is the batch, `i` the input channels and
// `o` the output channels. Several loops in one role are merged.
//
//===----------------------------------------------------------------------===//

#include "passes/raise/Factors.h"
#include "passes/raise/ScalarOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using linalg::LinalgOp;

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

bool relayout::isProduct(LinalgOp op) {
  if (!Factors::match(op))
    return false;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  bool hasDepth = false, hasSide = false;
  for (auto [loop, kind] : llvm::enumerate(op.getIteratorTypesArray())) {
    int users = maps[0].isFunctionOfDim(loop) + maps[1].isFunctionOfDim(loop);
    if (kind == utils::IteratorType::reduction && users < 2)
      return false;
    hasDepth |= kind == utils::IteratorType::reduction;
    hasSide |= users == 1;
  }
  return hasDepth && hasSide;
}

Value relayout::raiseProduct(LoopSpace &space) {
  LoopTensor lhs = space.read(space.op->getOpOperand(0), Keep::ReducedLoops);
  LoopTensor rhs = space.read(space.op->getOpOperand(1), Keep::ReducedLoops);
  Shape batch, rows, columns, depth;
  for (int64_t loop : space.getResultLoops(0))
    if (loop != LoopTensor::kNoLoop && (lhs.uses(loop) || rhs.uses(loop)))
      (!rhs.uses(loop)  ? rows
       : lhs.uses(loop) ? batch
                        : columns)
          .push_back(loop);
  for (int64_t loop : lhs.loops)
    if (loop != LoopTensor::kNoLoop && space.isReduced(loop))
      depth.push_back(loop);

  // Without a batch, `nn.matmul` takes the rows on as many axes as they are.
  std::vector<Shape> left = separate(batch), right = left;
  llvm::append_range(left, batch.empty() && !rows.empty()
                               ? separate(rows)
                               : std::vector<Shape>{rows});
  std::vector<Shape> result = left;
  left.push_back(depth);
  llvm::append_values(right, depth, columns);
  result.push_back(columns);

  Value a = space.arrange(lhs, left), b = space.arrange(rhs, right);
  GraphBuilder &graph = space.draft.graph;
  Value sums = Factors::match(space.op)->multiply(
      space, a, b,
      [&](Bytes x, Bytes y) { return buildIntegerMatMul(graph, x, y); },
      [&](Value x, Value y) { return graph.create<MatMulOp>(x, y); });
  return Accumulation::match(space.op)->finish(space,
                                               space.split(sums, result));
}

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

/// The input that is indexed by a sum of a parallel and a reduced loop.
static OpOperand *findImage(LinalgOp op) {
  SmallVector<unsigned> parallel, reduced;
  op.getParallelDims(parallel);
  op.getReductionDims(reduced);
  for (OpOperand *input : op.getDpsInputOperands()) {
    for (AffineExpr expr : op.getMatchingIndexingMap(input).getResults()) {
      auto isUsed = [&](unsigned loop) { return expr.isFunctionOfDim(loop); };
      if (llvm::any_of(parallel, isUsed) && llvm::any_of(reduced, isUsed))
        return input;
    }
  }
  return nullptr;
}

bool relayout::hasWindow(LinalgOp op) {
  return op->getNumResults() == 1 &&
         (op.getNumDpsInputs() == 2 || Factors::match(op)) && findImage(op);
}

namespace {
/// The role of each loop of a convolution or pool, and the image's dimensions.
struct WindowLoops {
  LogicalResult read(LoopSpace &space, OpOperand &image, OpOperand *filter);
  LogicalResult readAxis(LoopSpace &space, AffineExpr expr);

  Shape batch, groups, inputs, outputs, positions;
  /// For each spatial axis, at most one loop.
  std::vector<Shape> taps;
  /// For each dimension of the image. A spatial one has its position.
  Shape imageLoops;
  /// The leading pads crop the image to where the first window starts.
  Window window;
};
} // namespace

/// Reads `position * stride + tap * dilation + offset`.
LogicalResult WindowLoops::readAxis(LoopSpace &space, AffineExpr expr) {
  auto map = AffineMap::get(space.size(), 0, expr);
  Shape point(space.size()), own, &tap = taps.emplace_back();
  WindowAxis &axis = window.emplace_back();
  bool isLinear =
      expr.isPureAffine() &&
      !expr.walk([](AffineExpr part) {
             return part.getKind() > AffineExprKind::Mul &&
                            part.getKind() <=
                                AffineExprKind::LAST_AFFINE_BINARY_OP
                        ? WalkResult::interrupt()
                        : WalkResult::advance();
           })
           .wasInterrupted();
  if (!isLinear)
    return failure();
  axis.padBefore = -map.compose(point)[0];
  for (int64_t loop : llvm::seq(space.size())) {
    if (!expr.isFunctionOfDim(loop))
      continue;
    point[loop] = 1;
    (space.isReduced(loop) ? axis.dilation : axis.stride) =
        map.compose(point)[0] + axis.padBefore;
    point[loop] = 0;
    (space.isReduced(loop) ? tap : own).push_back(loop);
  }
  axis.size = space.count(tap);
  llvm::append_range(positions, own);
  return success(own.size() == 1 && tap.size() <= 1 && axis.size != kDynamic &&
                 axis.stride > 0 && axis.dilation > 0 && axis.padBefore <= 0);
}

LogicalResult WindowLoops::read(LoopSpace &space, OpOperand &image,
                                OpOperand *filter) {
  AffineMap imageMap = space.op.getMatchingIndexingMap(&image);
  auto isInFilter = [&](int64_t loop) {
    return filter &&
           space.op.getMatchingIndexingMap(filter).isFunctionOfDim(loop);
  };
  for (auto [expr, extent] :
       llvm::zip(imageMap.getResults(), getShape(image.get()))) {
    auto dim = dyn_cast<AffineDimExpr>(expr);
    if (expr == 0 && extent == 1) {
      imageLoops.push_back(LoopTensor::kNoLoop);
    } else if (!dim) {
      if (failed(readAxis(space, expr)) || isInFilter(positions.back()))
        return failure();
      imageLoops.push_back(positions.back());
    } else {
      int64_t loop = dim.getPosition();
      imageLoops.push_back(loop);
      // A pool has no filter to tell its channels from its batch by.
      bool isGroup = filter ? isInFilter(loop)
                            : !batch.empty() && space.extents[loop] != kDynamic;
      (space.isReduced(loop) ? inputs
       : isGroup             ? groups
                             : batch)
          .push_back(loop);
    }
  }
  for (int64_t loop : space.getResultLoops(0))
    if (loop != LoopTensor::kNoLoop && !imageMap.isFunctionOfDim(loop) &&
        isInFilter(loop))
      outputs.push_back(loop);

  // Each loop may index the image once, and every reduced one must.
  for (int64_t loop : llvm::seq(space.size())) {
    int64_t uses = llvm::count_if(imageMap.getResults(), [&](AffineExpr expr) {
      return expr.isFunctionOfDim(loop);
    });
    if (uses > 1 ||
        (space.isReduced(loop) && (!uses || (filter && !isInFilter(loop)))))
      return failure();
  }
  return success(filter || space.count(inputs) == 1);
}

static Shape join(Shape a, const Shape &b) {
  llvm::append_range(a, b);
  return a;
}

/// Gives `raised` the result's extents where it has more positions, as linalg
/// lets a result stop short of the image's end.
static Value cropPositions(LoopSpace &space, const WindowLoops &loops,
                           Value image, Value raised) {
  Draft &draft = space.draft;
  Value init = space.op.getDpsInits()[0];
  for (auto [slot, axis] : llvm::enumerate(loops.window)) {
    int64_t loop = loops.positions[slot];
    int64_t dim = kFirstSpatialAxis + static_cast<int64_t>(slot);
    if (space.extents[loop] != kDynamic) {
      raised = draft.graph.slice(raised, dim, 0, space.extents[loop]);
      continue;
    }
    auto findDim = [&](const Shape &all) {
      return llvm::find(all, loop) - all.begin();
    };
    int64_t resultDim = findDim(space.getResultLoops(0));
    Size room = draft.getSize(image, findDim(loops.imageLoops)) +
                axis.padBefore - axis.span();
    if (draft.isDeclined() ||
        divFloor(room, axis.stride) + 1 == draft.getSize(init, resultDim))
      continue;
    OpBuilder &builder = draft.builder;
    Location loc = space.op.getLoc();
    SmallVector<OpFoldResult> sizes =
        tensor::getMixedSizes(builder, loc, raised);
    sizes[dim] =
        tensor::DimOp::create(builder, loc, init, resultDim).getResult();
    SmallVector<OpFoldResult> zeros(sizes.size(), builder.getIndexAttr(0)),
        ones(sizes.size(), builder.getIndexAttr(1));
    raised = tensor::ExtractSliceOp::create(builder, loc, raised, zeros, sizes,
                                            ones);
  }
  return raised;
}

Value relayout::raiseWindow(LoopSpace &space) {
  LinalgOp op = space.op;
  Draft &draft = space.draft;
  OpOperand &image = *findImage(op);
  OpOperand *filter = &op->getOpOperand(1 - image.getOperandNumber());
  std::optional<Accumulation> accumulation = Accumulation::match(op);
  if (!accumulation ||
      isa<arith::MaxNumFOp, arith::MinNumFOp>(accumulation->combine))
    return draft.decline("it is no sum, maximum or minimum");
  auto pooled =
      ConvertedInput::match(op, accumulation->term, image.getOperandNumber());
  std::optional<Factors> factors = Factors::match(op);
  if (pooled)
    filter = nullptr;
  else if (!factors)
    return draft.decline("it does more to its window than weigh or combine it");
  else if (image.getOperandNumber() == 1)
    std::swap(factors->inputs[0], factors->inputs[1]);
  WindowLoops loops;
  if (failed(loops.read(space, image, filter)))
    return draft.decline("its indexing maps are not those of a static window");

  // The image is longer than the loops over its positions.
  LoopSpace imageSpace = space;
  Window window = loops.window;
  for (auto [loop, extent] : llvm::zip(loops.imageLoops, getShape(image.get())))
    if (loop != LoopTensor::kNoLoop &&
        (extent != kDynamic || llvm::is_contained(loops.positions, loop)))
      imageSpace.extents[loop] = extent;
  std::vector<Shape> axes{loops.batch, join(loops.groups, loops.inputs)};
  llvm::append_range(axes, separate(loops.positions));
  Value input = imageSpace.arrange(
      imageSpace.split(image.get(), separate(loops.imageLoops)), axes);

  for (auto [slot, axis] : llvm::enumerate(window)) {
    int64_t count = space.extents[loops.positions[slot]];
    int64_t extent = imageSpace.extents[loops.positions[slot]];
    if (!isStatic({count, extent}) ||
        (axis.padBefore == 0 && axis.positions(extent) == count))
      continue;
    axis.padAfter = axis.coveredExtent(count) - extent;
    // Only a convolution takes pads that crop.
    if (filter)
      continue;
    input = draft.graph.slice(
        input, kFirstSpatialAxis + static_cast<int64_t>(slot), -axis.padBefore,
        extent + axis.padBefore + axis.padAfter);
    axis.padBefore = axis.padAfter = 0;
  }

  axes[kChannelAxis] = join(loops.groups, loops.outputs);
  GraphBuilder &graph = draft.graph;
  Value result;
  if (filter) {
    std::vector<Shape> filterAxes{axes[kChannelAxis], loops.inputs};
    llvm::append_range(filterAxes, loops.taps);
    Value kernel =
        space.arrange(space.read(*filter, Keep::AllLoops), filterAxes);
    int64_t groups = space.count(loops.groups);
    result = factors->multiply(
        space, input, kernel,
        [&](Bytes x, Bytes w) {
          return buildIntegerConv(graph, x, w, window, groups);
        },
        [&](Value x, Value w) { return graph.conv(x, w, window, groups); });
  } else {
    bool hasSign = accumulation->ordersSignedBytes();
    input = pooled->apply(space, input);
    draft.heir =
        graph.pool(accumulation->kind,
                   hasSign ? withSign(graph, input, true) : input, window);
    result = hasSign ? withSign(graph, draft.heir, false) : draft.heir;
  }
  return accumulation->finish(
      space,
      space.split(cropPositions(space, loops, image.get(), result), axes));
}
