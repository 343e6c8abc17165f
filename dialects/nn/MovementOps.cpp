//===- MovementOps.cpp - Shapes and layouts of ops that move elements -----===//

#include "dialects/nn/OpSupport.h"
#include "lib/layout/Reshape.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

absl::StatusOr<Shape> LayoutTransformOp::inferShape(Adaptor,
                                                    ArrayRef<Shape> shapes) {
  return shapes[0];
}

std::optional<Layouts> LayoutTransformOp::inferLayouts(unsigned,
                                                       const Layout &) {
  return std::nullopt;
}

bool LayoutTransformOp::supportsLayouts(const Layouts &) { return true; }

absl::StatusOr<Shape> ReshapeOp::inferShape(Adaptor op,
                                            ArrayRef<Shape> shapes) {
  // `rest` is the input without the axes that the result copies.
  Shape result = op.getShape().vec(), rest = shapes[0], given;
  auto mismatch = [&] {
    return invalid("cannot reshape ", toString(shapes[0]), " to ",
                   toString(op.getShape().vec()));
  };
  int64_t *unknown = nullptr;
  for (auto [axis, extent] : llvm::enumerate(result)) {
    if (extent > 0)
      given.push_back(extent);
    else if (extent == 0 && axis < rest.size())
      extent = std::exchange(rest[axis], 1);
    else if (extent != -1 || std::exchange(unknown, &extent))
      return mismatch();
  }
  if (!isWithinLimit(given))
    return mismatch();
  if (!isStatic(rest)) {
    if (!unknown)
      return mismatch();
    *unknown = kDynamic;
    return result;
  }
  int64_t left = product(rest) / product(given);
  if (left * product(given) != product(rest) || (!unknown && left != 1))
    return mismatch();
  if (unknown)
    *unknown = left;
  return result;
}

std::optional<Layouts> ReshapeOp::inferLayouts(unsigned position,
                                               const Layout &layout) {
  std::vector<Shape> shapes = getLogicalShapes(*this);
  // Numbers that share no factor with the rest behave as any dynamic ones do.
  if (!isStatic(shapes[0]) && !layout.isPlain()) {
    static constexpr std::array<int64_t, 4> kPrimes{101, 103, 107, 109};
    auto countFixed = [](Shape shape) {
      llvm::erase(shape, kDynamic);
      return product(shape);
    };
    // What an axis gives to the static ones after a split must divide it.
    int64_t fixed = countFixed(shapes[1]) /
                    std::gcd(countFixed(shapes[0]), countFixed(shapes[1]));
    if (llvm::count(shapes[0], kDynamic) > std::ssize(kPrimes) ||
        countFixed(shapes[0]) * fixed > kMaxElements)
      return std::nullopt;
    const int64_t *prime = kPrimes.begin();
    ArrayRef<int64_t> spec = getShape();
    for (auto [axis, extent] : llvm::enumerate(shapes[0])) {
      bool isCopied = axis < spec.size() && spec[axis] == 0;
      if (extent == kDynamic)
        extent = *prime++ * (isCopied ? 1 : std::exchange(fixed, 1));
    }
    Shape result = spec;
    for (auto [axis, extent] : llvm::enumerate(result))
      extent = extent == 0 ? shapes[0][axis] : extent;
    if (auto rest = llvm::find(result, -1); rest != result.end())
      *rest = product(shapes[0]) / -product(result);
    shapes[1] = result;
  }
  std::optional<Layout> other =
      reshapeLayout(layout, shapes[position], shapes[1 - position]);
  if (!other)
    return std::nullopt;
  return position == 0 ? Layouts{layout, *other} : Layouts{*other, layout};
}

Workload ReshapeOp::getWorkload() {
  return makeWorkload(*this, Workload::Kind::View);
}

absl::StatusOr<Shape> TransposeOp::inferShape(Adaptor op,
                                              ArrayRef<Shape> shapes) {
  Shape sorted = op.getPermutation().vec();
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq<int64_t>(std::ssize(shapes[0]))))
    return invalid(toString(op.getPermutation().vec()),
                   " is not a permutation of the axes of ",
                   toString(shapes[0]));
  return ArrayRef<int64_t>(
             applyPermutation(ArrayRef(shapes[0]), op.getPermutation()))
      .vec();
}

std::optional<Layouts> TransposeOp::inferLayouts(unsigned position,
                                                 const Layout &layout) {
  Shape permutation = getPermutation().vec();
  if (position == 0)
    return Layouts{layout, layout.transposed(permutation)};
  Shape inverse = ArrayRef<int64_t>(invertPermutationVector(permutation)).vec();
  return Layouts{layout.transposed(inverse), layout};
}

bool TransposeOp::supportsLayouts(const Layouts &layouts) {
  return (layouts[0].isPlain() && layouts[1].isPlain()) ||
         layouts[0].transposed(getPermutation().vec()) == layouts[1];
}

Workload TransposeOp::getWorkload() {
  Workload workload = makeWorkload(*this, Workload::Kind::Transpose);
  workload.permutation = getPermutation().vec();
  return workload;
}

absl::StatusOr<Shape> ShuffleOp::inferShape(Adaptor op,
                                            ArrayRef<Shape> shapes) {
  if (absl::Status status = checkAxis(op.getAxis(), shapes[0]); !status.ok())
    return status;
  int64_t groups = op.getGroups(), extent = shapes[0][op.getAxis()];
  if (groups < 1 || extent == kDynamic || extent % groups != 0)
    return invalid("groups (", groups, ") must divide axis ", op.getAxis(),
                   " of ", toString(shapes[0]));
  return shapes[0];
}

std::optional<Layouts> ShuffleOp::inferLayouts(unsigned, const Layout &layout) {
  return inferLayoutsKeeping(*this, layout, getAxis());
}

absl::StatusOr<Shape> ConcatOp::inferShape(Adaptor op, ArrayRef<Shape> shapes) {
  Shape result = shapes[0];
  if (absl::Status status = checkAxis(op.getAxis(), result); !status.ok())
    return status;
  for (const Shape &shape : shapes.drop_front()) {
    bool fits = shape.size() == result.size();
    for (int64_t axis = 0; fits && axis < std::ssize(shape); ++axis) {
      int64_t &merged = result[axis], extent = shape[axis];
      if (axis == op.getAxis()) {
        merged = isStatic({merged, extent}) ? merged + extent : kDynamic;
        continue;
      }
      fits = mayEqual(merged, extent);
      merged = std::max(merged, extent);
    }
    if (!fits)
      return invalid("cannot join ", toString(shapes[0]), " and ",
                     toString(shape), " along axis ", op.getAxis());
  }
  return result;
}

std::optional<Layouts> ConcatOp::inferLayouts(unsigned, const Layout &layout) {
  std::optional<Layouts> layouts = inferUniformLayouts(*this, layout);
  if (layouts &&
      llvm::any_of(ArrayRef(*layouts).drop_back(2), [&](const Layout &input) {
        return input.padding(getAxis()) != 0;
      }))
    return std::nullopt;
  return layouts;
}

absl::StatusOr<Shape> SliceOp::inferShape(Adaptor op, ArrayRef<Shape> shapes) {
  Shape shape = shapes[0];
  if (absl::Status status = checkAxis(op.getAxis(), shape); !status.ok())
    return status;
  int64_t start = op.getStart(), extent = op.getExtent(), step = op.getStep();
  int64_t limit =
      shape[op.getAxis()] == kDynamic ? kMaxElements : shape[op.getAxis()];
  if (start < 0 || start >= limit || step < 1 || step > kMaxElements ||
      extent < 1 || extent > divCeil(limit - start, step))
    return invalid(extent, " elements from ", start, " in steps of ", step,
                   " are not within axis ", op.getAxis(), " of ",
                   toString(shape));
  shape[op.getAxis()] = extent;
  return shape;
}

std::optional<Layouts> SliceOp::inferLayouts(unsigned, const Layout &layout) {
  int64_t block = layout.block(getAxis());
  if (block && (getStep() != 1 || getStart() % block != 0))
    return std::nullopt;
  return inferUniformLayouts(*this, layout);
}

absl::StatusOr<Shape> PadOp::inferShape(Adaptor op, ArrayRef<Shape> shapes) {
  Shape shape = shapes[0];
  ArrayRef<int64_t> pads = op.getPads();
  if (pads.size() != 2 * shape.size() || llvm::any_of(pads, [](int64_t pad) {
        return pad < 0 || pad > kMaxElements;
      }))
    return invalid("pads ", toString(pads.vec()), " must be ", 2 * shape.size(),
                   " numbers from 0 to ", kMaxElements);
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (extent != kDynamic)
      extent += pads[axis] + pads[axis + shape.size()];
  return shape;
}

std::optional<Layouts> PadOp::inferLayouts(unsigned, const Layout &layout) {
  for (auto [index, pad] : llvm::enumerate(getPads()))
    if (pad && layout.isBlocked(index % layout.rank()))
      return std::nullopt;
  return inferUniformLayouts(*this, layout);
}

absl::StatusOr<Shape> GatherOp::inferShape(Adaptor op, ArrayRef<Shape> shapes) {
  Shape shape = shapes[0];
  if (absl::Status status = checkAxis(op.getAxis(), shape); !status.ok())
    return status;
  if (shapes[1].size() != 1)
    return invalid("indices ", toString(shapes[1]), " must be a list");
  shape[op.getAxis()] = shapes[1][0];
  return shape;
}

std::optional<Layouts> GatherOp::inferLayouts(unsigned position,
                                              const Layout &layout) {
  std::optional<Layout> input = layout.fitTo(getOperandShape(*this));
  if (position == 1 || !input || layout.isBlocked(getAxis()))
    return std::nullopt;
  return Layouts{*input, Layout::plain(1), *input};
}

absl::StatusOr<Shape> TakeAlongOp::inferShape(Adaptor op,
                                              ArrayRef<Shape> shapes) {
  Shape input = shapes[0];
  if (absl::Status status = checkAxis(op.getAxis(), input); !status.ok())
    return status;
  if (shapes[1].size() != input.size())
    return invalid("indices ", toString(shapes[1]), " must have the rank of ",
                   toString(input));
  input[op.getAxis()] = 1;
  return broadcastShapes({input, shapes[1]});
}

std::optional<Layouts> TakeAlongOp::inferLayouts(unsigned,
                                                 const Layout &layout) {
  return inferPlainLayouts(*this, layout);
}
