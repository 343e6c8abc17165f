//===- ReadMovement.cpp - Ops that become views or places to store --------===//

#include "passes/kernel/FunctionReader.h"

#include "dialects/nn/OpSupport.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using nn::getShape;

static void forEachStrand(std::vector<Piece> &pieces,
                          function_ref<void(Strand &)> visit) {
  for (Piece &piece : pieces)
    llvm::for_each(piece.strands, visit);
}

template <typename T>
static std::vector<T> permute(const std::vector<T> &items,
                              ArrayRef<int64_t> permutation) {
  return ArrayRef<T>(applyPermutation(ArrayRef(items), permutation)).vec();
}

void FunctionReader::pad(TensorState &tensor, ArrayRef<int64_t> before,
                         const Shape &shape, TypedAttr value, Location loc) {
  if (shape == tensor.shape)
    return;
  std::optional<View> padded =
      builder.getSpreadView(tensor).padded(before, shape, value);
  tensor.view =
      padded ? padded
             : builder.getDenseView(tensor, loc).padded(before, shape, value);
  tensor.shape = shape;
}

void FunctionReader::slice(TensorState &tensor, ArrayRef<int64_t> starts,
                           ArrayRef<int64_t> steps, const Shape &shape) {
  if (tensor.view ||
      llvm::any_of(steps, [](int64_t step) { return step != 1; }))
    tensor.view = builder.getView(tensor).sliced(starts, steps, shape);
  forEachStrand(tensor.pieces, [&](Strand &strand) {
    for (auto [dim, index] : llvm::enumerate(strand.position)) {
      index.offset -= starts[dim];
      if (shape[dim] != tensor.shape[dim])
        strand.crop.push_back({index, shape[dim]});
    }
  });
  tensor.shape = shape;
}

void FunctionReader::expand(TensorState &tensor, Groups groups,
                            const Shape &shape) {
  std::vector<Piece> expanded = tensor.pieces;
  if (!tensor.view && llvm::all_of(expanded, [&](Piece &piece) {
        return piece.expand(groups, shape);
      }))
    tensor.pieces = std::move(expanded);
  else
    tensor.view = builder.getView(tensor).expanded(groups, shape);
  tensor.shape = shape;
}

void FunctionReader::collapse(TensorState &tensor, Groups groups,
                              const Shape &shape, Location loc) {
  if (auto view =
          tensor.view ? tensor.view->collapsed(groups, shape) : std::nullopt)
    tensor.view = view;
  else
    forEachStrand(builder.getPieces(tensor, loc), [&](Strand &strand) {
      strand.position = joinIndices(strand.position, groups, tensor.shape);
    });
  tensor.shape = shape;
}

/// A transpose is never a view: its result was asked for in memory, because
/// that is how its users read best.
void FunctionReader::transpose(TensorState &tensor,
                               ArrayRef<int64_t> permutation, Location loc) {
  forEachStrand(builder.getPieces(tensor, loc), [&](Strand &strand) {
    strand.position = permute(strand.position, permutation);
  });
  tensor.shape = permute(tensor.shape, permutation);
}

void FunctionReader::broadcast(TensorState &tensor, linalg::BroadcastOp op) {
  // A few copies are extra stores of the producer. More are a loop of a copy.
  constexpr size_t kMaxRepeats = 2, kMaxStrands = 64;
  size_t repeats = product(getShape(op.getInit())) / product(tensor.shape);
  bool repeatsStores = repeats <= kMaxRepeats &&
                       llvm::all_of(tensor.pieces, [&](const Piece &piece) {
                         return piece.strands.size() * repeats <= kMaxStrands;
                       });
  if (!repeatsStores && llvm::any_of(tensor.pieces, [](const Piece &piece) {
        return piece.kernel.scalars.size() > piece.strands.size();
      }))
    builder.getView(tensor);
  tensor.shape = getShape(op.getInit());
  for (Piece &piece : builder.getPieces(tensor, op.getLoc())) {
    for (int64_t dim = 0; dim < std::ssize(tensor.shape); ++dim) {
      if (!llvm::is_contained(op.getDimensions(), dim))
        continue;
      int64_t copies = repeatsStores ? tensor.shape[dim] : 1;
      Linear index =
          repeatsStores ? Linear() : piece.addLoop(tensor.shape[dim]);
      for (const Strand &strand : std::exchange(piece.strands, {})) {
        for (int64_t copy = 0; copy < copies; ++copy) {
          std::vector<Linear> &position =
              piece.strands.emplace_back(strand).position;
          position.insert(position.begin() + dim, index + copy);
        }
      }
    }
  }
}

namespace {
/// A pack as a pad, a split of each tiled dimension in two, and a transpose.
struct PackSteps {
  template <typename Op>
  PackSteps(Op op, Shape unpacked) : padded(std::move(unpacked)) {
    SmallVector<int64_t> inner(op.getInnerDimsPos().size());
    for (auto [dim, extent] : llvm::enumerate(padded)) {
      order.push_back(std::ssize(split));
      groups.push_back({order.back()});
      const auto *tiled = llvm::find(op.getInnerDimsPos(), dim);
      if (tiled == op.getInnerDimsPos().end()) {
        split.push_back(extent);
        continue;
      }
      size_t index = tiled - op.getInnerDimsPos().begin();
      int64_t tile = op.getStaticInnerTiles()[index];
      extent = roundUp(extent, tile);
      split.insert(split.end(), {extent / tile, tile});
      groups.back().push_back(inner[index] = order.back() + 1);
    }
    if (!op.getOuterDimsPerm().empty())
      applyPermutationToVector(order, op.getOuterDimsPerm());
    order.append(inner);
  }

  Shape padded, split;
  SmallVector<ReassociationIndices> groups;
  SmallVector<int64_t> order;
};
} // namespace

void FunctionReader::pack(TensorState &tensor, linalg::PackOp op,
                          TypedAttr fill) {
  PackSteps steps(op, tensor.shape);
  pad(tensor, Shape(tensor.shape.size()), steps.padded, fill, op.getLoc());
  expand(tensor, steps.groups, steps.split);
  transpose(tensor, steps.order, op.getLoc());
}

void FunctionReader::unpack(TensorState &tensor, linalg::UnPackOp op) {
  Shape shape = getShape(op.getDest());
  PackSteps steps(op, shape);
  transpose(tensor, invertPermutationVector(steps.order), op.getLoc());
  collapse(tensor, steps.groups,
           tensor.shape == steps.split ? steps.padded : shape, op.getLoc());
  slice(tensor, Shape(shape.size()), Shape(shape.size(), 1), shape);
}

/// If one half of a concat is stored and the other is not, has the kernel of
/// the second copy the first as it goes.
static bool joinHalves(MutableArrayRef<TensorState> halves, size_t dim) {
  size_t stored = halves[0].view ? 0 : 1;
  TensorState &copied = halves[stored], &computed = halves[1 - stored];
  if (!copied.view || computed.view || copied.shape != computed.shape)
    return false;
  for (Piece &piece : computed.pieces) {
    for (Strand strand : std::exchange(piece.strands, {})) {
      std::array<unsigned, 2> values{strand.value, strand.value};
      values[stored] = piece.load(*copied.view, copied.elementType,
                                  strand.position, strand.crop);
      for (unsigned value : values) {
        piece.strands.push_back({value, strand.position, strand.crop});
        strand.position[dim].offset += copied.shape[dim];
      }
    }
  }
  return true;
}

TensorState FunctionReader::concat(tensor::ConcatOp op) {
  TensorState whole{getShape(op), op.getType().getElementType(), {}, {}};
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
    whole.pieces = std::move(parts[parts[0].view ? 1 : 0].pieces);
    return whole;
  }

  Shape starts(whole.shape.size()), steps(starts.size(), 1);
  for (TensorState &part : parts) {
    int64_t extent = part.shape[dim];
    if (whole.view) {
      View place = whole.view->sliced(starts, steps, part.shape);
      builder.storeAt(std::move(part), place, op.getLoc());
    } else {
      forEachStrand(builder.getPieces(part, op.getLoc()), [&](Strand &strand) {
        strand.position[dim].offset += starts[dim];
      });
      llvm::move(part.pieces, std::back_inserter(whole.pieces));
    }
    starts[dim] += extent;
  }
  return whole;
}

static TypedAttr getConstant(Value value) {
  TypedAttr attr;
  return value && matchPattern(value, m_Constant(&attr)) ? attr : TypedAttr();
}

LogicalResult FunctionReader::readMovement(Operation *op) {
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
  Shape shape = getShape(result);
  Location loc = op->getLoc();
  bool isSupported = true;
  TypeSwitch<Operation *>(op)
      .Case([&](tensor::CastOp) {})
      .Case([&](tensor::PadOp padding) {
        TypedAttr value = getConstant(padding.getConstantPaddingValue());
        isSupported = value && padding.getLow().empty();
        if (isSupported)
          pad(tensor, padding.getStaticLow(), shape, value, loc);
      })
      .Case([&](tensor::ExtractSliceOp part) {
        isSupported = op->getNumOperands() == 1;
        if (!isSupported)
          return;
        slice(tensor, part.getStaticOffsets(), part.getStaticStrides(),
              part.getStaticSizes().vec());
        if (tensor.shape != shape)
          collapse(tensor,
                   *getReassociationIndicesForCollapse(tensor.shape, shape),
                   shape, loc);
      })
      .Case([&](tensor::ExpandShapeOp reshape) {
        expand(tensor, reshape.getReassociationIndices(), shape);
      })
      .Case([&](tensor::CollapseShapeOp reshape) {
        collapse(tensor, reshape.getReassociationIndices(), shape, loc);
      })
      .Case([&](linalg::TransposeOp move) {
        transpose(tensor, move.getPermutation(), loc);
      })
      .Case([&](linalg::BroadcastOp repeat) { broadcast(tensor, repeat); })
      .Case([&](linalg::PackOp packing) {
        TypedAttr value = getConstant(packing.getPaddingValue());
        isSupported = (value || !packing.getPaddingValue()) &&
                      packing.getInnerTiles().empty();
        if (isSupported)
          pack(tensor, packing, value);
      })
      .Case([&](linalg::UnPackOp unpacking) {
        isSupported = unpacking.getInnerTiles().empty();
        if (isSupported)
          unpack(tensor, unpacking);
      })
      .Default([&](auto) { isSupported = false; });
  if (!isSupported || tensor.shape != shape)
    return unsupported();
  define(result, std::move(tensor));
  return success();
}
