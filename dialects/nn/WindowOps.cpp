//===- WindowOps.cpp - Shapes and layouts of convolution and pooling ------===//

#include "dialects/nn/OpSupport.h"
#include "lib/window/Padding.h"
#include "lib/window/Winograd.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

WindowAttrs::WindowAttrs(MLIRContext *context, const Window &window) {
  auto collect = [&](auto... members) {
    Shape values;
    for (int64_t WindowAxis::*member : {members...})
      for (const WindowAxis &axis : window)
        values.push_back(axis.*member);
    return DenseI64ArrayAttr::get(context, values);
  };
  auto unlessAll = [](DenseI64ArrayAttr list, int64_t implied) {
    bool isImplied = llvm::count(list.asArrayRef(), implied) == list.size();
    return isImplied ? nullptr : list;
  };
  size = collect(&WindowAxis::size);
  strides = unlessAll(collect(&WindowAxis::stride), 1);
  dilations = unlessAll(collect(&WindowAxis::dilation), 1);
  pads = unlessAll(collect(&WindowAxis::padBefore, &WindowAxis::padAfter), 0);
}

/// `op` is an op or its adaptor.
template <typename Op>
static absl::StatusOr<Window> readWindow(Op op, ArrayRef<int64_t> sizes,
                                         const Shape &input) {
  if (input.size() < 3 || input.size() > 5)
    return invalid("input ", toString(input),
                   " must have a batch, channels and 1 to 3 spatial axes");
  if (sizes.size() != input.size() - kFirstSpatialAxis)
    return invalid("window ", toString(sizes.vec()),
                   " does not match the spatial axes of input ",
                   toString(input));
  if (absl::Status status = checkChannels(input); !status.ok())
    return status;
  ArrayRef<int64_t> none;
  return makeWindow(sizes, op.getStrides().value_or(none),
                    op.getDilations().value_or(none),
                    op.getPads().value_or(none));
}

/// The sizes that `window` gives over the first operand, forwards or
/// transposed. A convolution may have its window wholly in the padding, and so
/// takes a `leastExtent` of 0.
static absl::StatusOr<Sizes>
slide(const absl::StatusOr<Window> &window, SizeQuery &query, int64_t channels,
      function_ref<Size(const WindowAxis &, const Size &)> getExtent,
      int64_t leastExtent = 1) {
  if (!window.ok())
    return window.status();
  Sizes result = query.sizes[0];
  result[kChannelAxis] = channels;
  for (auto [slot, axis] : llvm::enumerate(*window)) {
    Size &size = result[kFirstSpatialAxis + slot];
    Size extent = std::exchange(size, getExtent(axis, size));
    // Such an axis is only passed through, so may be empty.
    if (axis.span() == 1 && axis.stride == 1 && !axis.padBefore &&
        !axis.padAfter)
      continue;
    if (!query.requireAtLeast(size, 1, "needs room for its window") ||
        !query.requireAtLeast(extent, leastExtent, "needs room for its window"))
      return invalid("a window of ", axis.span(), " with pads ", axis.padBefore,
                     " and ", axis.padAfter, " leaves nothing of axis ",
                     kFirstSpatialAxis + slot, " of input ",
                     toString(query.shapes[0]));
  }
  return result;
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

/// The kernel's shape without a group axis, once it suits `input` and `groups`.
static absl::StatusOr<Shape> checkKernel(const Shape &input, Shape kernel,
                                         int64_t groups, bool groupAxis) {
  if (input.size() < 3 || kernel.size() != input.size() + groupAxis)
    return invalid("kernel ", toString(kernel), " and input ", toString(input),
                   " must have the same 1 to 3 spatial axes");
  if (!isStatic(kernel))
    return invalid("kernel ", toString(kernel), " must be static");
  if (absl::Status status = checkChannels(input, groups); !status.ok())
    return status;
  if (!groupAxis)
    return kernel;
  if (kernel[0] != groups)
    return invalid("groups (", groups, ") must be the kernel's (", kernel[0],
                   ")");
  kernel.erase(kernel.begin());
  kernel[0] *= groups;
  return kernel;
}

ConvKind nn::classifyConv(int64_t inputChannels, int64_t groups) {
  if (groups == 1)
    return ConvKind::Dense;
  return groups == inputChannels ? ConvKind::Depthwise : ConvKind::Grouped;
}

absl::StatusOr<Sizes> ConvOp::inferSizes(Adaptor op, SizeQuery &query) {
  const Shape &input = query.shapes[0];
  int64_t groups = op.getGroups();
  ArrayAttr layouts = op.getLayoutsSpecAttr();
  absl::StatusOr<Shape> kernel = checkKernel(
      input, query.shapes[1], groups,
      layouts && hasGroupAxis(cast<LayoutAttr>(layouts[1]).getValue()));
  if (!kernel.ok())
    return kernel.status();
  int64_t channels = input[kChannelAxis], outputs = (*kernel)[0];
  if ((*kernel)[1] != channels / groups)
    return invalid("input channels (", channels, ") must be groups (", groups,
                   ") times the kernel's input channels (", (*kernel)[1], ")");
  if (outputs % groups != 0)
    return invalid("groups (", groups, ") must divide output channels (",
                   outputs, ")");
  ConvKind kind = classifyConv(channels, groups);
  if (op.getKind().value_or(kind) != kind)
    return invalid("kind must be ", stringifyEnum(kind).str(), " for ", groups,
                   " groups of ", channels, " input channels");
  return slide(
      readWindow(op, ArrayRef(*kernel).drop_front(2), input), query, outputs,
      [](const WindowAxis &axis, const Size &extent) {
        return countPositions(axis, extent);
      },
      /*leastExtent=*/0);
}

absl::StatusOr<Sizes> ConvTransposeOp::inferSizes(Adaptor op,
                                                  SizeQuery &query) {
  const Shape &input = query.shapes[0];
  int64_t groups = op.getGroups();
  absl::StatusOr<Shape> kernel =
      checkKernel(input, query.shapes[1], groups, /*groupAxis=*/false);
  if (!kernel.ok())
    return kernel.status();
  if ((*kernel)[0] != input[kChannelAxis])
    return invalid("input channels (", input[kChannelAxis],
                   ") must be the kernel's (", (*kernel)[0], ")");
  return slide(readWindow(op, ArrayRef(*kernel).drop_front(2), input), query,
               (*kernel)[1] * groups, countCovered);
}

template <typename Op>
static Window getConvWindow(Op op) {
  Shape input = getOperandShape(op, 0), kernel = getOperandShape(op, 1);
  return *readWindow(
      op, ArrayRef(kernel).take_back(input.size() - kFirstSpatialAxis), input);
}

Window ConvOp::getWindow() { return getConvWindow(*this); }
Window ConvTransposeOp::getWindow() { return getConvWindow(*this); }

ConvKind ConvOp::inferKind() {
  return classifyConv(getOperandShape(*this)[kChannelAxis], getGroups());
}

template <typename Op>
static Workload getConvWorkload(Op op, Workload::Kind kind) {
  Workload workload = makeWorkload(op, kind);
  workload.window = op.getWindow();
  workload.groups = op.getGroups();
  return workload;
}

Workload ConvOp::getWorkload() {
  Workload workload = getConvWorkload(*this, Workload::Kind::Conv);
  workload.shapes[1] =
      *checkKernel(workload.shapes[0], workload.shapes[1], workload.groups,
                   hasGroupAxis(getOperandLayout(*this, 1)));
  return workload;
}

Workload ConvTransposeOp::getWorkload() {
  return getConvWorkload(*this, Workload::Kind::ConvTranspose);
}

bool ConvOp::supportsLayouts(const Layouts &layouts) {
  std::vector<Shape> shapes = getLogicalShapes(*this);
  int64_t groups = getGroups();
  auto keepsGroups = [&](int position, int axis) {
    return groups == 1 ||
           layouts[position].splitAxis(axis, shapes[position][axis] / groups);
  };
  const Layout &kernel = layouts[1];
  int firstSpatial = kFirstSpatialAxis + hasGroupAxis(kernel);
  return blocksOnlyChannels(layouts[0]) && blocksOnlyChannels(layouts[2]) &&
         llvm::none_of(kernel.dims(),
                       [&](Layout::Dim dim) {
                         return dim.block && dim.axis >= firstSpatial;
                       }) &&
         keepsGroups(0, kChannelAxis) && keepsGroups(2, kChannelAxis) &&
         (hasGroupAxis(kernel) || groups == 1 ||
          kernel.splitAxis(0, shapes[2][kChannelAxis] / groups));
}

bool ConvTransposeOp::supportsLayouts(const Layouts &layouts) {
  return blocksOnlyChannels(layouts[0]) && blocksOnlyChannels(layouts[2]) &&
         !hasGroupAxis(layouts[1]);
}

//===----------------------------------------------------------------------===//
// Overlap-add, pooling and resizing
//===----------------------------------------------------------------------===//

absl::StatusOr<Sizes> OverlapAddOp::inferSizes(Adaptor op, SizeQuery &query) {
  const Shape &input = query.shapes[0];
  absl::StatusOr<Window> window = readWindow(op, op.getSize(), input);
  if (!window.ok())
    return window.status();
  int64_t channels = input[kChannelAxis];
  if (!isWithinLimit(op.getSize().vec()) ||
      channels % product(op.getSize()) != 0)
    return invalid("the taps of window ", toString(op.getSize().vec()),
                   " must divide input channels (", channels, ")");
  return slide(window, query, channels / product(op.getSize()), countCovered);
}

Window OverlapAddOp::getWindow() {
  return *readWindow(*this, getSize(), getOperandShape(*this));
}

absl::StatusOr<Sizes> PoolOp::inferSizes(Adaptor op, SizeQuery &query) {
  const Shape &input = query.shapes[0];
  absl::StatusOr<Window> window = readWindow(op, op.getSize(), input);
  if (!window.ok())
    return window.status();
  for (const WindowAxis &axis : *window)
    for (int64_t pad : {axis.padBefore, axis.padAfter})
      if (pad < 0 || pad >= axis.span())
        return invalid("pad (", pad, ") must be from 0 to ", axis.span() - 1,
                       " for a window of ", axis.span());
  return slide(window, query, input[kChannelAxis],
               [&](const WindowAxis &axis, const Size &extent) {
                 return countPositions(axis, extent, op.getCeilMode());
               });
}

Window PoolOp::getWindow() {
  return *readWindow(*this, getSize(), getOperandShape(*this));
}

Workload PoolOp::getWorkload() {
  Workload workload = makeWorkload(*this, Workload::Kind::Pool);
  workload.window = getWindow();
  return workload;
}

absl::StatusOr<Sizes> ResizeOp::inferSizes(Adaptor op, SizeQuery &query) {
  if (query.shapes[0][op.getAxis()] == kDynamic)
    return invalid("axis (", op.getAxis(), ") must be static");
  double origin = op.getOrigin();
  double step = op.getStep();
  if (!(std::abs(origin) <= kMaxElements && step >= 0 && step <= kMaxElements))
    return invalid("origin (", origin, ") or step (", step,
                   ") is out of range");
  if (op.getAntialias() &&
      step * static_cast<double>(op.getExtent()) > kMaxElements)
    return invalid("step (", step, ") gives too many taps");
  if (op.getFilter() >= Filter::Linear &&
      getElementTypeOrSelf(op.getInput()).isInteger())
    return invalid("cannot interpolate integers");
  if (op.getExtent() < 1)
    return invalid("extent must be positive");
  Sizes result = query.sizes[0];
  result[op.getAxis()] = op.getExtent();
  return result;
}

ResampleTable nn::getResampleTable(ResizeOp op) {
  static_assert(static_cast<int>(Filter::Cubic) ==
                static_cast<int>(Resampling::Filter::Cubic));
  return makeResampleTable(
      {.inputExtent = getOperandShape(op)[op.getAxis()],
       .outputExtent = op.getExtent(),
       .filter = static_cast<Resampling::Filter>(op.getFilter()),
       .origin = op.getOrigin(),
       .step = op.getStep(),
       .cubicCoefficient = op.getCubicCoefficient(),
       .excludeOutside = op.getExcludeOutside(),
       .width = op.getAntialias() ? std::max(op.getStep(), 1.0) : 1});
}

//===----------------------------------------------------------------------===//
// Winograd's transforms
//===----------------------------------------------------------------------===//

/// The number of points in a tile, once the attributes suit `input`.
template <typename Op>
static absl::StatusOr<int64_t> countPoints(Op op, const Shape &input) {
  absl::StatusOr<Window> window = readWindow(op, op.getSize(), input);
  if (!window.ok())
    return window.status();
  if (op.getStrides())
    return invalid("needs strides of 1");
  if (op.getTile().size() != window->size() ||
      !llvm::all_of_zip(op.getTile(), op.getSize(), Winograd::exists))
    return invalid("tile ", toString(op.getTile().vec()), " and window ",
                   toString(op.getSize().vec()),
                   " must make 1, 4, 6 or 8 points on each axis");
  int64_t points = 1;
  for (auto [tile, size] : llvm::zip(op.getTile(), op.getSize()))
    points *= tile + size - 1;
  if (getElementTypeOrSelf(op.getInput()).isInteger() &&
      !Winograd::isExact(op.getTile(), op.getSize()))
    return invalid("tile ", toString(op.getTile().vec()), " and window ",
                   toString(op.getSize().vec()),
                   " make too many points for integers");
  return points;
}

absl::StatusOr<Sizes> WinogradInputOp::inferSizes(Adaptor op,
                                                  SizeQuery &query) {
  const Shape &input = query.shapes[0];
  absl::StatusOr<int64_t> points = countPoints(op, input);
  if (!points.ok())
    return points.status();
  const int64_t *tile = op.getTile().begin();
  return slide(
      readWindow(op, op.getSize(), input), query, input[kChannelAxis] * *points,
      [&](const WindowAxis &axis, const Size &extent) {
        return divCeil(countPositions(axis, extent), *tile++ * axis.dilation) *
               axis.dilation;
      });
}

absl::StatusOr<Sizes> WinogradOutputOp::inferSizes(Adaptor op,
                                                   SizeQuery &query) {
  const Shape &input = query.shapes[0];
  absl::StatusOr<int64_t> points = countPoints(op, input);
  if (!points.ok())
    return points.status();
  if (input[kChannelAxis] % *points != 0)
    return invalid("points (", *points, ") must divide input channels (",
                   input[kChannelAxis], ")");
  Window window = *readWindow(op, op.getSize(), input);
  for (auto [axis, extent] :
       llvm::zip(window, llvm::drop_begin(input, kFirstSpatialAxis)))
    if (axis.padBefore != 0 || axis.padAfter < 0 ||
        (extent != kDynamic && extent % axis.dilation != 0))
      return invalid(
          "needs whole tiles of each phase, and can only crop their end");
  const int64_t *tile = op.getTile().begin();
  return slide(window, query, input[kChannelAxis] / *points,
               [&](const WindowAxis &axis, const Size &extent) {
                 return extent * *tile++ - axis.padAfter;
               });
}

Window WinogradInputOp::getWindow() {
  return *readWindow(*this, getSize(), getOperandShape(*this));
}

Workload WinogradInputOp::getWorkload() {
  return makeWorkload(*this, Workload::Kind::Winograd);
}

Window WinogradOutputOp::getWindow() {
  return *readWindow(*this, getSize(), getOperandShape(*this));
}

Workload WinogradOutputOp::getWorkload() {
  return makeWorkload(*this, Workload::Kind::Winograd);
}
