//===- MovementOps.cpp - Shapes and layouts of ops that move elements -----===//

#include "dialects/nn/Attributes.h"
#include "dialects/nn/Constants.h"
#include "dialects/nn/OpSupport.h"
#include "lib/layout/Reshape.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

absl::StatusOr<Sizes> LayoutTransformOp::inferSizes(Adaptor, SizeQuery &query) {
  return query.sizes[0];
}

bool LayoutTransformOp::supportsLayouts(const Layouts &) { return true; }

absl::StatusOr<Sizes> ReshapeOp::inferSizes(Adaptor op, SizeQuery &query) {
  auto mismatch = [&] {
    return invalid("cannot reshape ", toString(query.shapes[0]), " to ",
                   toString(op.getShape().vec()));
  };
  // `rest` is the input without the axes that the result copies.
  Sizes result = toSizes(op.getShape()), rest = query.sizes[0];
  Shape given;
  Size *unknown = nullptr;
  for (auto [axis, extent, size] : llvm::enumerate(op.getShape(), result)) {
    if (extent > 0)
      given.push_back(extent);
    else if (extent == 0 && axis < rest.size())
      size = std::exchange(rest[axis], 1);
    else if (extent != -1 || std::exchange(unknown, &size))
      return mismatch();
  }
  Size count = product(rest), left = 1;
  if (!isWithinLimit(given) || (!unknown && !count.isConstant()))
    return mismatch();
  if (unknown)
    left = *unknown = divFloor(count, product(given));
  if (!query.unify(count, left * product(given), "reshapes a tensor"))
    return mismatch();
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
    absl::StatusOr<Shape> result = inferShape(
        shapes[0], [&](SizeQuery &query) { return inferSizes(*this, query); });
    if (!result.ok())
      return std::nullopt;
    shapes[1] = *result;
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

absl::StatusOr<Sizes> TransposeOp::inferSizes(Adaptor op, SizeQuery &query) {
  Shape sorted = op.getPermutation().vec();
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq<int64_t>(std::ssize(query.shapes[0]))))
    return invalid(toString(op.getPermutation().vec()),
                   " is not a permutation of the axes of ",
                   toString(query.shapes[0]));
  return ArrayRef<Size>(
             applyPermutation(ArrayRef(query.sizes[0]), op.getPermutation()))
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

absl::StatusOr<Sizes> ShuffleOp::inferSizes(Adaptor op, SizeQuery &query) {
  int64_t groups = op.getGroups(), extent = query.shapes[0][op.getAxis()];
  if (groups < 1 || extent == kDynamic || extent % groups != 0)
    return invalid("groups (", groups, ") must divide axis ", op.getAxis(),
                   " of ", toString(query.shapes[0]));
  return query.sizes[0];
}

absl::StatusOr<Sizes> ConcatOp::inferSizes(Adaptor op, SizeQuery &query) {
  Sizes result = query.sizes[0];
  for (const Sizes &part : query.sizes.drop_front()) {
    bool fits = part.size() == result.size();
    for (int64_t axis = 0; fits && axis < std::ssize(part); ++axis) {
      if (axis == op.getAxis())
        result[axis] += part[axis];
      else
        fits = query.unify(result[axis], part[axis], "joins tensors");
    }
    if (!fits)
      return invalid("cannot join ", toString(query.shapes[0]), " and ",
                     toString(toShape(part)), " along axis ", op.getAxis());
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

absl::StatusOr<Sizes> SliceOp::inferSizes(Adaptor op, SizeQuery &query) {
  Sizes result = query.sizes[0];
  int64_t start = op.getStart(), extent = op.getExtent(), step = op.getStep();
  if (start < 0 || start >= kMaxElements || step < 1 || step > kMaxElements ||
      extent < 1 || extent > divCeil(kMaxElements - start, step) ||
      !query.requireAtLeast(result[op.getAxis()],
                            start + (extent - 1) * step + 1, "takes a slice"))
    return invalid(extent, " elements from ", start, " in steps of ", step,
                   " are not within axis ", op.getAxis(), " of ",
                   toString(query.shapes[0]));
  result[op.getAxis()] = extent;
  return result;
}

std::optional<Layouts> SliceOp::inferLayouts(unsigned, const Layout &layout) {
  int64_t block = layout.block(getAxis());
  if (block && (getStep() != 1 || getStart() % block != 0))
    return std::nullopt;
  return inferUniformLayouts(*this, layout);
}

absl::StatusOr<Sizes> PadOp::inferSizes(Adaptor op, SizeQuery &query) {
  Sizes result = query.sizes[0];
  ArrayRef<int64_t> pads = op.getPads();
  if (pads.size() != 2 * result.size() || llvm::any_of(pads, [](int64_t pad) {
        return pad < 0 || pad > kMaxElements;
      }))
    return invalid("pads ", toString(pads.vec()), " must be ",
                   2 * result.size(), " numbers from 0 to ", kMaxElements);
  for (auto [axis, size] : llvm::enumerate(result))
    size += pads[axis] + pads[axis + result.size()];
  return result;
}

std::optional<Layouts> PadOp::inferLayouts(unsigned, const Layout &layout) {
  for (auto [index, pad] : llvm::enumerate(getPads()))
    if (pad && layout.isBlocked(index % layout.rank()))
      return std::nullopt;
  return inferUniformLayouts(*this, layout);
}

/// The least extent that has all of `indices`.
static int64_t findReach(const Tensor &indices) {
  int64_t reach = 0;
  for (int64_t i : llvm::seq(indices.size())) {
    int64_t index =
        std::clamp(indices.getInteger(i), -kMaxElements, kMaxElements);
    reach = std::max(reach, index < 0 ? -index : index + 1);
  }
  return reach;
}

/// Even an index that is clamped needs an element along `axis`.
static absl::Status checkNotEmpty(SizeQuery &query, int64_t axis,
                                  const Size &indices) {
  if (query.requireAtLeast(query.sizes[0][axis], getMinimum(indices, 1),
                           "takes elements by their indices"))
    return absl::OkStatus();
  return invalid("axis ", axis, " of ", toString(query.shapes[0]),
                 " has no element to take");
}

absl::StatusOr<Sizes> GatherOp::inferSizes(Adaptor op, SizeQuery &query) {
  if (query.shapes[1].size() != 1)
    return invalid("indices ", toString(query.shapes[1]), " must be a list");
  Sizes result = query.sizes[0];
  if (query.keepsRequirements() && op.getAttributes().contains(kCheckedAttr))
    if (ElementsAttr list = getConstantAttr(op.getIndices()))
      if (absl::StatusOr<Tensor> indices = toTensor(list); indices.ok())
        query.requireAtLeast(result[op.getAxis()], findReach(*indices),
                             "takes elements by their indices");
  if (absl::Status status =
          checkNotEmpty(query, op.getAxis(), query.sizes[1][0]);
      !status.ok())
    return status;
  result[op.getAxis()] = query.sizes[1][0];
  return result;
}

std::optional<Layouts> GatherOp::inferLayouts(unsigned position,
                                              const Layout &layout) {
  std::optional<Layout> input = layout.fitTo(getOperandShape(*this));
  if (position == 1 || !input || layout.isBlocked(getAxis()))
    return std::nullopt;
  return Layouts{*input, Layout::plain(1), *input};
}

absl::StatusOr<Sizes> TakeAlongOp::inferSizes(Adaptor op, SizeQuery &query) {
  Shape input = query.shapes[0];
  if (query.shapes[1].size() != input.size())
    return invalid("indices ", toString(query.shapes[1]),
                   " must have the rank of ", toString(input));
  if (absl::Status status =
          checkNotEmpty(query, op.getAxis(), product(query.sizes[1]));
      !status.ok())
    return status;
  input[op.getAxis()] = 1;
  return query.broadcast({input, query.shapes[1]}, query.sizes);
}
