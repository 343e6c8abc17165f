//===- FuseMovement.cpp - Ops that become views or places to store --------===//

#include "passes/kernel/fusion/Fuser.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

static void forEachOutput(std::vector<PendingStage> &stages,
                          function_ref<void(Output &)> visit) {
  for (PendingStage &stage : stages)
    llvm::for_each(stage.outputs, visit);
}

template <typename T>
static std::vector<T> permute(const std::vector<T> &items,
                              ArrayRef<int64_t> permutation) {
  return ArrayRef<T>(applyPermutation(ArrayRef(items), permutation)).vec();
}

/// Stores the padding around `tensor`, with a stage for each side.
void Fuser::surround(TensorState &tensor, ArrayRef<Size> before,
                     const Sizes &shape, TypedAttr value, Location loc) {
  std::vector<PendingStage> &stages = builder.getPending(tensor, loc);
  for (size_t dim : llvm::reverse(llvm::seq(shape.size()))) {
    forEachOutput(stages, [&](Output &output) {
      output.position[dim].offset += before[dim];
    });
    Size end = before[dim] + tensor.shape[dim];
    for (const auto &[start, extent] :
         {std::pair(Size(0), before[dim]), std::pair(end, shape[dim] - end)}) {
      if (extent == 0)
        continue;
      View side{.shape = tensor.shape, .fill = value};
      side.shape[dim] = extent;
      stages.push_back(PendingStage::copyOf(side, tensor.elementType, loc));
      stages.back().outputs[0].position[dim].offset += start;
    }
    tensor.shape[dim] = shape[dim];
  }
}

void Fuser::pad(TensorState &tensor, ArrayRef<Size> before, const Sizes &shape,
                TypedAttr value, Location loc) {
  if (shape == tensor.shape)
    return;
  // A window cannot skip a zero point, as it does zeros, and would test each
  // tap.
  auto isFixed = [&](size_t dim) {
    Size after = shape[dim] - tensor.shape[dim] - before[dim];
    return before[dim].isConstant() && after.isConstant() &&
           isAtMost(0, before[dim]) && isAtMost(0, after);
  };
  if (value.getType().isInteger(8) && !matchPattern(value, m_Zero()) &&
      llvm::all_of(llvm::seq(shape.size()), isFixed))
    return surround(tensor, before, shape, value, loc);
  std::optional<View> padded =
      builder.getSpreadView(tensor).padded(before, shape, value);
  tensor.view =
      padded ? padded
             : builder.getDenseView(tensor, loc).padded(before, shape, value);
  tensor.shape = shape;
}

void Fuser::slice(TensorState &tensor, ArrayRef<Size> starts,
                  ArrayRef<Size> steps, const Sizes &shape) {
  if (tensor.view ||
      llvm::any_of(steps, [](const Size &step) { return step != 1; }))
    tensor.view = builder.getView(tensor).sliced(starts, steps, shape);
  forEachOutput(tensor.pending, [&](Output &output) {
    for (auto [dim, index] : llvm::enumerate(output.position)) {
      index.offset -= starts[dim];
      if (shape[dim] != tensor.shape[dim])
        output.crop.push_back({index, shape[dim]});
    }
  });
  tensor.shape = shape;
}

void Fuser::expand(TensorState &tensor, Groups groups, const Sizes &shape) {
  std::vector<Domain> domains;
  if (!tensor.view &&
      llvm::all_of(tensor.pending, [&](const PendingStage &stage) {
        Domain &domain = domains.emplace_back(stage.getDomain());
        return domain.expand(groups, shape) &&
               !(stage.isPlaced() && domain.hasNewLoops());
      }))
    for (auto [stage, domain] : llvm::zip(tensor.pending, domains))
      stage.setDomain(std::move(domain));
  else
    tensor.view = builder.getView(tensor).expanded(groups, shape);
  tensor.shape = shape;
}

void Fuser::collapse(TensorState &tensor, Groups groups, const Sizes &shape,
                     Location loc) {
  if (auto view =
          tensor.view ? tensor.view->collapsed(groups, shape) : std::nullopt)
    tensor.view = view;
  else
    forEachOutput(builder.getPending(tensor, loc), [&](Output &output) {
      output.position = joinIndices(output.position, groups, tensor.shape);
    });
  tensor.shape = shape;
}

/// A reordering is never a view: its result was asked for in memory, because
/// that is how its users read best.
void Fuser::reorder(TensorState &tensor, ReorderOp op) {
  auto order = llvm::filter_to_vector(op.getAxes(),
                                      [](int64_t axis) { return axis != -1; });
  bool repeats = order.size() < op.getAxes().size();
  if (!repeats || !isIdentityPermutation(order)) {
    forEachOutput(builder.getPending(tensor, op.getLoc()), [&](Output &output) {
      output.position = permute(output.position, order);
    });
    tensor.shape = permute(tensor.shape, order);
  }
  if (repeats)
    repeat(tensor, op);
}

void Fuser::repeat(TensorState &tensor, ReorderOp op) {
  // A few copies are extra stores of the producer. More are a loop of a copy.
  constexpr int64_t kMaxRepeats = 2, kMaxOutputs = 64;
  Sizes shape = sizes.getShape(op);
  Size repeats = 1;
  for (auto [axis, extent] : llvm::zip(op.getAxes(), shape))
    repeats *= axis == -1 ? extent : 1;
  bool repeatsStores =
      repeats.isConstant() && isAtMost(repeats, kMaxRepeats) &&
      llvm::all_of(tensor.pending, [&](const PendingStage &stage) {
        return isAtMost(repeats * std::ssize(stage.outputs), kMaxOutputs);
      });
  if (!repeatsStores &&
      llvm::any_of(tensor.pending, [](const PendingStage &stage) {
        return stage.isPlaced() || stage.countScalars() > stage.outputs.size();
      }))
    builder.getView(tensor);
  for (PendingStage &stage : builder.getPending(tensor, op.getLoc())) {
    Domain domain = stage.getDomain();
    for (auto [dim, axis, extent] : llvm::enumerate(op.getAxes(), shape)) {
      if (axis != -1)
        continue;
      OpenLinear index = repeatsStores ? OpenLinear() : domain.addLoop(extent);
      for (const Output &output : std::exchange(domain.outputs, {})) {
        for (int64_t copy = 0;
             copy < (repeatsStores ? extent.getConstantPart() : 1); ++copy) {
          std::vector<OpenLinear> &position =
              domain.outputs.emplace_back(output).position;
          position.insert(position.begin() + dim, index + copy);
        }
      }
    }
    stage.setDomain(std::move(domain));
  }
  tensor.shape = shape;
}

/// If one half of a concat is stored and the other is not, has the stage of
/// the second copy the first as it goes.
static bool joinHalves(MutableArrayRef<TensorState> halves, size_t dim) {
  size_t stored = halves[0].view ? 0 : 1;
  TensorState &copied = halves[stored], &computed = halves[1 - stored];
  if (!copied.view || computed.view || computed.hasPlacedStage() ||
      copied.shape != computed.shape)
    return false;
  for (PendingStage &stage : computed.pending) {
    ImplicitLocOpBuilder b = stage.getBuilder();
    for (Output output : std::exchange(stage.outputs, {})) {
      std::array<Value, 2> values{output.value, output.value};
      values[stored] = stage.load(b, *copied.view, copied.elementType,
                                  output.position, output.crop);
      for (Value value : values) {
        stage.outputs.push_back({value, output.position, output.crop});
        output.position[dim].offset += copied.shape[dim];
      }
    }
  }
  return true;
}

TensorState Fuser::concat(tensor::ConcatOp op) {
  TensorState whole{sizes.getShape(op), op.getType().getElementType(), {}, {}};
  size_t dim = op.getDim();
  SmallVector<TensorState, 2> parts;
  for (Value input : op.getInputs())
    parts.push_back(take(input));

  // A part that is already stored can be placed inside the whole, if it is
  // contiguous there. Otherwise the whole is left for its users to place.
  if (product(ArrayRef(whole.shape).take_front(dim)) == 1 &&
      llvm::any_of(parts, [&](auto &part) { return builder.isMovable(part); }))
    builder.getView(whole);

  if (!whole.view && parts.size() == 2 && joinHalves(parts, dim)) {
    whole.pending = std::move(parts[parts[0].view ? 1 : 0].pending);
    return whole;
  }

  Sizes starts(whole.shape.size()), steps(starts.size(), 1);
  for (TensorState &part : parts) {
    Size extent = part.shape[dim];
    if (whole.view) {
      View place = whole.view->sliced(starts, steps, part.shape);
      builder.storeAt(std::move(part), place, op.getLoc());
    } else {
      forEachOutput(builder.getPending(part, op.getLoc()), [&](Output &output) {
        output.position[dim].offset += starts[dim];
      });
      llvm::move(part.pending, std::back_inserter(whole.pending));
    }
    starts[dim] += extent;
  }
  return whole;
}

static TypedAttr getConstant(Value value) {
  TypedAttr attr;
  return value && matchPattern(value, m_Constant(&attr)) ? attr : TypedAttr();
}

/// Puts each dropped dimension in the group of a neighbour.
static SmallVector<ReassociationIndices>
joinDropped(const llvm::SmallBitVector &dropped) {
  SmallVector<ReassociationIndices> groups;
  ReassociationIndices next;
  for (size_t dim = 0; dim < dropped.size(); ++dim) {
    next.push_back(static_cast<int64_t>(dim));
    if (!dropped[dim])
      groups.push_back(std::exchange(next, {}));
  }
  if (!groups.empty())
    groups.back().append(next);
  return groups;
}

LogicalResult Fuser::visitMovement(Operation *op) {
  auto unsupported = [&] {
    return op->emitOpError("cannot be part of a kernel");
  };
  if (op->getNumResults() != 1 || op->getNumOperands() == 0 ||
      !isa<TensorType>(op->getResult(0).getType()) ||
      !isa<TensorType>(op->getOperand(0).getType()))
    return unsupported();
  Value result = op->getResult(0);
  if (auto join = dyn_cast<tensor::ConcatOp>(op)) {
    define(result, concat(join));
    return success();
  }

  TensorState tensor = take(op->getOperand(0));
  Sizes shape = sizes.getShape(result);
  Location loc = op->getLoc();
  bool isSupported = true;
  TypeSwitch<Operation *>(op)
      .Case([&](tensor::CastOp) {})
      .Case([&](tensor::PadOp padding) {
        TypedAttr value = getConstant(padding.getConstantPaddingValue());
        std::optional<Sizes> before = sizes.find(padding.getMixedLowPad());
        isSupported = value && before;
        if (isSupported)
          pad(tensor, *before, shape, value, loc);
      })
      .Case([&](tensor::ExtractSliceOp part) {
        std::optional<Sizes> starts = sizes.find(part.getMixedOffsets()),
                             extents = sizes.find(part.getMixedSizes());
        isSupported = starts && extents && part.getStrides().empty();
        if (!isSupported)
          return;
        slice(tensor, *starts, toSizes(part.getStaticStrides()), *extents);
        if (extents->size() != shape.size())
          collapse(tensor, joinDropped(part.getDroppedDims()), shape, loc);
      })
      .Case([&](tensor::ExpandShapeOp reshape) {
        expand(tensor, reshape.getReassociationIndices(), shape);
      })
      .Case([&](tensor::CollapseShapeOp reshape) {
        collapse(tensor, reshape.getReassociationIndices(), shape, loc);
      })
      .Case([&](ReorderOp move) { reorder(tensor, move); })
      .Default([&](auto) { isSupported = false; });
  if (!isSupported)
    return unsupported();
  // The type may know an extent that the expression for it does not show.
  tensor.shape = shape;
  define(result, std::move(tensor));
  return success();
}
