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
  if (input[kChannelAxis] == kDynamic)
    return invalid("input ", toString(input), " must have static channels");
  ArrayRef<int64_t> none;
  return makeWindow(sizes, op.getStrides().value_or(none),
                    op.getDilations().value_or(none),
                    op.getPads().value_or(none));
}

/// The shape that `window` gives over `input`, forwards or transposed.
static absl::StatusOr<Shape>
slide(const absl::StatusOr<Window> &window, const Shape &input,
      int64_t channels,
      const std::function<int64_t(WindowAxis, int64_t)> &getExtent) {
  if (!window.ok())
    return window.status();
  Shape result{input[0], channels};
  for (const WindowAxis &axis : *window) {
    int64_t extent = getExtent(axis, input[result.size()]);
    if (extent != kDynamic && extent < 1)
      return invalid("a window of ", axis.span(), " with pads ", axis.padBefore,
                     " and ", axis.padAfter, " leaves nothing of axis ",
                     result.size(), " of input ", toString(input));
    result.push_back(extent);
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
  if (input[kChannelAxis] == kDynamic)
    return invalid("input ", toString(input), " must have static channels");
  if (groups < 1 || input[kChannelAxis] % groups != 0)
    return invalid("groups (", groups, ") must divide input channels (",
                   input[kChannelAxis], ")");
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

absl::StatusOr<Shape> ConvOp::inferShape(Adaptor op, ArrayRef<Shape> shapes) {
  const Shape &input = shapes[0];
  int64_t groups = op.getGroups();
  ArrayAttr layouts = op.getLayoutsSpecAttr();
  absl::StatusOr<Shape> kernel = checkKernel(
      input, shapes[1], groups,
      layouts && hasGroupAxis(cast<LayoutAttr>(layouts[1]).getValue()));
  if (!kernel.ok())
    return kernel;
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
  return slide(readWindow(op, ArrayRef(*kernel).drop_front(2), input), input,
               outputs,
               [](WindowAxis axis, int64_t n) { return axis.positions(n); });
}

absl::StatusOr<Shape> ConvTransposeOp::inferShape(Adaptor op,
                                                  ArrayRef<Shape> shapes) {
  const Shape &input = shapes[0];
  int64_t groups = op.getGroups();
  absl::StatusOr<Shape> kernel =
      checkKernel(input, shapes[1], groups, /*groupAxis=*/false);
  if (!kernel.ok())
    return kernel;
  if ((*kernel)[0] != input[kChannelAxis])
    return invalid("input channels (", input[kChannelAxis],
                   ") must be the kernel's (", (*kernel)[0], ")");
  return slide(readWindow(op, ArrayRef(*kernel).drop_front(2), input), input,
               (*kernel)[1] * groups, &WindowAxis::coveredExtent);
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

// No one layout of a convolution determines another, so a target proposes them.
std::optional<Layouts> ConvOp::inferLayouts(unsigned, const Layout &) {
  return std::nullopt;
}

std::optional<Layouts> ConvTransposeOp::inferLayouts(unsigned, const Layout &) {
  return std::nullopt;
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

absl::StatusOr<Shape> OverlapAddOp::inferShape(Adaptor op,
                                               ArrayRef<Shape> shapes) {
  absl::StatusOr<Window> window = readWindow(op, op.getSize(), shapes[0]);
  if (!window.ok())
    return window.status();
  int64_t channels = shapes[0][kChannelAxis];
  if (!isWithinLimit(op.getSize().vec()) ||
      channels % product(op.getSize()) != 0)
    return invalid("the taps of window ", toString(op.getSize().vec()),
                   " must divide input channels (", channels, ")");
  return slide(window, shapes[0], channels / product(op.getSize()),
               &WindowAxis::coveredExtent);
}

Window OverlapAddOp::getWindow() {
  return *readWindow(*this, getSize(), getOperandShape(*this));
}

/// For an op with several sets of channels, each of which must start on a
/// block's edge.
static std::optional<Layouts> inferUnpaddedLayouts(Operation *op,
                                                   const Layout &layout) {
  std::optional<Layouts> layouts = inferUniformLayouts(op, layout);
  if (!layouts || !blocksOnlyChannels(layout) ||
      llvm::any_of(*layouts, std::mem_fn(&Layout::hasPadding)))
    return std::nullopt;
  return layouts;
}

std::optional<Layouts> OverlapAddOp::inferLayouts(unsigned,
                                                  const Layout &layout) {
  return inferUnpaddedLayouts(*this, layout);
}

absl::StatusOr<Shape> PoolOp::inferShape(Adaptor op, ArrayRef<Shape> shapes) {
  absl::StatusOr<Window> window = readWindow(op, op.getSize(), shapes[0]);
  if (!window.ok())
    return window.status();
  for (const WindowAxis &axis : *window)
    for (int64_t pad : {axis.padBefore, axis.padAfter})
      if (pad < 0 || pad >= axis.span())
        return invalid("pad (", pad, ") must be from 0 to ", axis.span() - 1,
                       " for a window of ", axis.span());
  return slide(window, shapes[0], shapes[0][kChannelAxis],
               [&](WindowAxis axis, int64_t extent) {
                 return axis.positions(extent, op.getCeilMode());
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

std::optional<Layouts> PoolOp::inferLayouts(unsigned, const Layout &layout) {
  if (!blocksOnlyChannels(layout))
    return std::nullopt;
  return inferUniformLayouts(*this, layout);
}

absl::StatusOr<Shape> ResizeOp::inferShape(Adaptor op, ArrayRef<Shape> shapes) {
  Shape shape = shapes[0];
  if (absl::Status status = checkAxis(op.getAxis(), shape); !status.ok())
    return status;
  if (shape[op.getAxis()] == kDynamic)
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
  shape[op.getAxis()] = op.getExtent();
  return shape;
}

std::optional<Layouts> ResizeOp::inferLayouts(unsigned, const Layout &layout) {
  return inferLayoutsKeeping(*this, layout, getAxis());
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
  return points;
}

absl::StatusOr<Shape> WinogradInputOp::inferShape(Adaptor op,
                                                  ArrayRef<Shape> shapes) {
  absl::StatusOr<int64_t> points = countPoints(op, shapes[0]);
  if (!points.ok())
    return points.status();
  const int64_t *tile = op.getTile().begin();
  return slide(
      readWindow(op, op.getSize(), shapes[0]), shapes[0],
      shapes[0][kChannelAxis] * *points, [&](WindowAxis axis, int64_t extent) {
        int64_t outputs = *tile++ * axis.dilation;
        return extent == kDynamic
                   ? kDynamic
                   : divCeil(axis.positions(extent), outputs) * axis.dilation;
      });
}

absl::StatusOr<Shape> WinogradOutputOp::inferShape(Adaptor op,
                                                   ArrayRef<Shape> shapes) {
  absl::StatusOr<int64_t> points = countPoints(op, shapes[0]);
  if (!points.ok())
    return points.status();
  if (shapes[0][kChannelAxis] % *points != 0)
    return invalid("points (", *points, ") must divide input channels (",
                   shapes[0][kChannelAxis], ")");
  Window window = *readWindow(op, op.getSize(), shapes[0]);
  for (auto [axis, extent] :
       llvm::zip(window, llvm::drop_begin(shapes[0], kFirstSpatialAxis)))
    if (axis.padBefore != 0 || axis.padAfter < 0 ||
        (extent != kDynamic && extent % axis.dilation != 0))
      return invalid(
          "needs whole tiles of each phase, and can only crop their end");
  const int64_t *tile = op.getTile().begin();
  return slide(window, shapes[0], shapes[0][kChannelAxis] / *points,
               [&](WindowAxis axis, int64_t extent) {
                 int64_t size = *tile++;
                 return extent == kDynamic ? kDynamic
                                           : extent * size - axis.padAfter;
               });
}

Window WinogradInputOp::getWindow() {
  return *readWindow(*this, getSize(), getOperandShape(*this));
}

Workload WinogradInputOp::getWorkload() {
  return makeWorkload(*this, Workload::Kind::Winograd);
}

std::optional<Layouts> WinogradInputOp::inferLayouts(unsigned,
                                                     const Layout &layout) {
  return inferUnpaddedLayouts(*this, layout);
}

Window WinogradOutputOp::getWindow() {
  return *readWindow(*this, getSize(), getOperandShape(*this));
}

Workload WinogradOutputOp::getWorkload() {
  return makeWorkload(*this, Workload::Kind::Winograd);
}

std::optional<Layouts> WinogradOutputOp::inferLayouts(unsigned,
                                                      const Layout &layout) {
  return inferUnpaddedLayouts(*this, layout);
}
