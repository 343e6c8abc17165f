//===- Resize.cpp - Rules for Resize and Upsample -------------------------===//

#include "dialects/nn/Constants.h"
#include "dialects/onnx/rules/OpenResize.h"

#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

namespace {
using ResizedAxes = SmallVector<ResizedAxis>;

/// Element `i` of the result samples the input at `origin + i * step`.
struct Sampling {
  double origin, step;
};
} // namespace

/// The simple fraction that `scale` was rounded from, if there is one. With it,
/// a scale of 1/3 picks every third element however long the axis is.
static std::optional<std::pair<int64_t, int64_t>> recoverFraction(float scale) {
  for (int64_t bottom = 1; bottom <= 1024 && scale > 0 && scale < 0x1p20;
       ++bottom) {
    double top = std::round(double{scale} * static_cast<double>(bottom));
    if (static_cast<float>(top / static_cast<double>(bottom)) == scale)
      return {{static_cast<int64_t>(top), bottom}};
  }
  return std::nullopt;
}

/// Whether f32 arithmetic, which defines the result's extent, agrees with the
/// fraction for all extents that an image is likely to have.
static bool roundsAlike(float scale, int64_t top, int64_t bottom) {
  return llvm::all_of(llvm::seq<int64_t>(1 << 14), [&](int64_t extent) {
    return static_cast<int64_t>(scale * static_cast<float>(extent)) ==
           extent * top / bottom;
  });
}

/// The real `from * scale`, as f32 has it.
static Size scaleInFloats(SizedBuilder &graph, const Size &from,
                          const Size &scale) {
  Type f32 = Float32Type::get(graph.getContext());
  return computeReal(f32, SizeFunction::RealProduct, toReal({from}, f32),
                     scale);
}

/// An axis with a scale that is `real`, and in each run `value`.
static ResizedAxis applyComputedScale(int64_t axis, const Size &from,
                                      const Size &real, Value value) {
  Size to = applyFunction(SizeFunction::Floor, real);
  return {axis, from, to, getMagnitude(to) / getMagnitude(from), 1, 1, value};
}

/// `scales` are reals. Those that are open are elements of `list`.
static FailureOr<ResizedAxes> applyScales(Node &node, SizedBuilder &graph,
                                          ArrayRef<int64_t> axes,
                                          ArrayRef<Size> scales,
                                          Value list = nullptr) {
  Shape shape = getShape(node.getInput(0));
  if (scales.size() != axes.size())
    return node.emitError() << "there must be " << axes.size()
                            << " scales, not " << scales.size();
  ResizedAxes resized;
  for (auto [number, axis, real] : llvm::enumerate(axes, scales)) {
    Size from = graph.getSizes(node.getInput(0))[axis];
    Size scaled = scaleInFloats(graph, from, real);
    if (!real.isConstant()) {
      Value own = graph.slice(list, 0, static_cast<int64_t>(number), 1);
      resized.push_back(applyComputedScale(axis, from, scaled, own));
      continue;
    }
    auto scale =
        static_cast<float>(std::bit_cast<double>(real.getConstantPart()));
    if (scale == 1)
      continue;
    auto fraction = recoverFraction(scale);
    auto [top, bottom] = fraction.value_or(std::pair(1, 1));
    if (shape[axis] == kDynamic && fraction) {
      resized.push_back({axis, from,
                         roundsAlike(scale, top, bottom)
                             ? divFloor(from * top, bottom)
                             : applyFunction(SizeFunction::Floor, scaled),
                         scale, top, bottom});
      continue;
    }
    if (shape[axis] == kDynamic && scale > 0) {
      Tensor own(ElementType::F32, {});
      own.set(0, scale);
      resized.push_back(applyComputedScale(axis, from, scaled,
                                           graph.constant(std::move(own))));
      continue;
    }
    double extent = std::floor(scale * static_cast<float>(shape[axis]));
    if (std::isnan(extent) || scale <= 0 || extent > kMaxElements)
      return node.emitError()
             << "scale " << absl::StrCat(scale) << " must give axis " << axis
             << " of " << toString(shape) << " from 0 to " << kMaxElements
             << " elements";
    resized.push_back(
        {axis, shape[axis], static_cast<int64_t>(extent),
         fraction ? static_cast<double>(top) / static_cast<double>(bottom)
                  : scale});
  }
  return resized;
}

static FailureOr<ResizedAxes> readScales(Node &node, SizedBuilder &graph,
                                         ArrayRef<int64_t> axes,
                                         unsigned input) {
  if (Value list = node.getInput(input);
      node.getEvaluator().comesFromSizes(list) && getRank(list) == 1 &&
      getElementTypeOrSelf(list).isF32())
    if (std::optional<Sizes> reals = node.getEvaluator().findReals(list))
      return applyScales(node, graph, axes, *reals, list);
  FailureOr<const Tensor *> tensor = node.getConstant(input, "scales");
  if (failed(tensor))
    return failure();
  return applyScales(
      node, graph, axes,
      llvm::map_to_vector(llvm::seq((*tensor)->size()), [&](int64_t i) {
        return Size::real(static_cast<float>((*tensor)->get(i)));
      }));
}

/// Gives all axes the least or the greatest of their scales.
static ResizedAxes keepOpenAspectRatio(SizedBuilder &graph, ResizedAxes axes,
                                       bool takesLeast) {
  using enum SizeFunction;
  Type f32 = Float32Type::get(graph.getContext());
  // The greatest is the negative of the least negative.
  int64_t sign = takesLeast ? 1 : -1;
  Size scale;
  Value value;
  for (const ResizedAxis &axis : axes) {
    Size real = computeReal(f32, RealQuotient, toReal({sign * axis.to}, f32),
                            toReal({axis.from}, f32));
    Value own = graph.div(graph.castTo(graph.scalar(sign * axis.to), f32),
                          graph.castTo(graph.scalar(axis.from), f32));
    scale = value ? applyFunction(RealMinimum, scale, real) : real;
    value = value ? graph.create<MinOp>(value, own) : own;
  }
  if (!takesLeast) {
    scale = applyFunction(RealProduct, scale, Size::real(-1));
    value = graph.create<NegOp>(value);
  }
  for (ResizedAxis &axis : axes)
    axis = applyComputedScale(
        axis.axis, axis.from,
        applyFunction(RealSum, scaleInFloats(graph, axis.from, scale),
                      Size::real(0.5)),
        value);
  return axes;
}

static FailureOr<ResizedAxes> readSizes(Node &node, SizedBuilder &graph,
                                        ArrayRef<int64_t> axes,
                                        StringRef policy) {
  Sizes from = graph.getSizes(node.getInput(0));
  FailureOr<Sizes> sizes = node.getSizes(3, "sizes");
  if (failed(sizes))
    return failure();
  if (sizes->size() != axes.size() ||
      llvm::any_of(*sizes, [](const Size &size) {
        return isAtMost(size, -1) || !size.isModest();
      }))
    return node.emitError()
           << "sizes " << graph.describe(*sizes) << " must be " << axes.size()
           << " numbers from 0 to " << kMaxElements;
  ResizedAxes resized;
  for (auto [axis, size] : llvm::zip(axes, *sizes)) {
    if (size == from[axis] && policy == "stretch")
      continue;
    resized.push_back({axis, from[axis], size,
                       getMagnitude(size) / getMagnitude(from[axis]), size,
                       from[axis]});
  }
  if (policy == "stretch")
    return resized;
  if (llvm::any_of(resized, std::mem_fn(&ResizedAxis::isOpen)))
    return keepOpenAspectRatio(graph, resized, policy == "not_larger");

  auto [least, most] = std::ranges::minmax(resized, {}, &ResizedAxis::scale);
  for (ResizedAxis &axis : resized) {
    axis.scale = policy == "not_larger" ? least.scale : most.scale;
    axis.to = std::llround(axis.scale * getMagnitude(axis.from));
  }
  llvm::erase_if(resized,
                 [](const ResizedAxis &axis) { return axis.scale == 1; });
  return resized;
}

static FailureOr<Sampling> getSampling(Node &node, StringRef mode,
                                       const ResizedAxis &axis) {
  double from = getMagnitude(axis.from), to = getMagnitude(axis.to);
  double step = 1 / axis.scale, centered = (step - 1) / 2;
  if (mode == "align_corners") {
    // ONNX's own tests divide by the unrounded extent, and ONNX Runtime and
    // PyTorch by the rounded one.
    if (to > 1 && std::abs(from * axis.scale - to) > 1e-6 * to)
      return node.emitError()
             << "align_corners is ambiguous for a scale that gives "
             << absl::StrCat(from * axis.scale)
             << " elements; resize to sizes instead";
    return Sampling{0, to > 1 ? (from - 1) / (to - 1) : step};
  }
  return Sampling{
      llvm::StringSwitch<double>(mode)
          .Case("asymmetric", 0)
          .Case("pytorch_half_pixel", to > 1 ? centered : 0)
          .Case("half_pixel_symmetric", centered + (from - to * step) / 2)
          .Case("tf_half_pixel_for_nn", step / 2)
          .Default(centered),
      step};
}

static FailureOr<Resampling::Filter> getFilter(Node &node) {
  using Filter = Resampling::Filter;
  FailureOr<StringRef> mode =
      node.getChoice("mode", {"nearest", "linear", "cubic"});
  FailureOr<StringRef> rounding =
      node.getChoice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil",
                                      "floor", "ceil"});
  if (failed(mode) || failed(rounding))
    return failure();
  return llvm::StringSwitch<Filter>(*mode == "nearest" ? *rounding : *mode)
      .Case("round_prefer_floor", Filter::RoundDown)
      .Case("round_prefer_ceil", Filter::RoundUp)
      .Case("floor", Filter::Floor)
      .Case("ceil", Filter::Ceil)
      .Case("linear", Filter::Linear)
      .Default(Filter::Cubic);
}

/// The axes that change, in the order to resize them.
static FailureOr<ResizedAxes> getResizedAxes(Node &node, SizedBuilder &graph) {
  int64_t rank = getRank(node.getInput(0));
  FailureOr<Shape> axes = node.resolveAxes(
      node.getInts("axes").value_or(getAxesFrom(0, rank)), rank);
  FailureOr<StringRef> policy = node.getChoice(
      "keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (failed(axes) || failed(policy))
    return failure();
  if (node.hasInput(2) == node.hasInput(3))
    return node.emitError() << "Resize needs either scales or sizes";
  FailureOr<ResizedAxes> resized = node.hasInput(2)
                                       ? readScales(node, graph, *axes, 2)
                                       : readSizes(node, graph, *axes, *policy);
  // The innermost axis is the slowest to resize, so takes its turn while the
  // image is smallest.
  if (succeeded(resized))
    std::ranges::sort(*resized, {}, [&](const ResizedAxis &axis) {
      return getMagnitude(axis.to) < getMagnitude(axis.from)
                 ? axis.axis
                 : 2 * rank - axis.axis;
    });
  return resized;
}

/// Resizes with gathers, where `nn.resize` cannot.
static FailureOr<Value> resizeByTable(Node &node, SizedBuilder &graph, Value x,
                                      int64_t axis, const Resampling &how) {
  if (holdsIntegers(x) && how.interpolates())
    return node.emitError() << "only the mode 'nearest' resizes integers";
  if (static_cast<double>(how.outputExtent) * 4 * how.width >
      kMaxEvaluatedElements)
    return node.emitError() << "the filter's taps are past the limit of "
                            << kMaxEvaluatedElements;
  ResampleTable table = makeResampleTable(how);
  Value taps = take(graph, x, axis, std::ssize(table.indices),
                    [&](int64_t i) { return table.indices[i]; });
  if (graph.failed() || !how.interpolates())
    return taps;

  Sizes shape = graph.getSizes(x);
  shape[axis] = how.outputExtent;
  Sizes split = shape;
  split.insert(split.begin() + axis + 1, table.taps);
  Shape entries{how.outputExtent, table.taps};
  entries.resize(split.size() - axis, 1);
  Tensor weights(*getElementType(x.getType()), entries);
  for (auto [i, weight] : llvm::enumerate(table.weights))
    weights.set(i, weight);
  Value terms = graph.reshape(taps, split);
  terms = graph.mul(terms, graph.constant(std::move(weights)));
  return graph.reshape(
      graph.create<ReduceOp>(ReduceKind::Sum, terms, Shape{axis + 1}), shape);
}

static FailureOr<Value> resizeAxis(Node &node, SizedBuilder &graph, Value x,
                                   int64_t axis, const Resampling &how) {
  if (how.outputExtent == 0)
    return graph.slice(x, axis, 0, 0);
  if (how.inputExtent == 0)
    return node.emitError()
           << "axis " << axis << " of " << toString(getShape(x))
           << " has no elements to resize";
  // The op widens its filter by its step, or else not at all.
  if (holdsIntegers(x) || (how.width != 1 && how.width != how.step))
    return resizeByTable(node, graph, x, axis, how);
  Builder b(graph.getContext());
  auto unitIf = [&](bool isSet) { return isSet ? b.getUnitAttr() : nullptr; };
  return graph.create<ResizeOp>(
      x, b.getI64IntegerAttr(axis), b.getI64IntegerAttr(how.outputExtent),
      FilterAttr::get(b.getContext(), static_cast<Filter>(how.filter)),
      b.getF64FloatAttr(how.origin), b.getF64FloatAttr(how.step),
      how.filter == Resampling::Filter::Cubic
          ? b.getF64FloatAttr(how.cubicCoefficient)
          : nullptr,
      unitIf(how.excludeOutside), unitIf(how.width != 1));
}

static LogicalResult importResize(Node &node, SizedBuilder &graph) {
  FailureOr<StringRef> mode = node.getChoice(
      "coordinate_transformation_mode",
      {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
       "align_corners", "asymmetric", "tf_half_pixel_for_nn"});
  FailureOr<Resampling::Filter> filter = getFilter(node);
  FailureOr<ResizedAxes> axes = getResizedAxes(node, graph);
  if (failed(mode) || failed(filter) || failed(axes))
    return failure();
  // The region and this value concern only `tf_crop_and_resize`.
  node.getInput(1);
  node.skip("extrapolation_value");

  Resampling how{.filter = *filter,
                 .cubicCoefficient =
                     node.getFloat("cubic_coeff_a").value_or(-0.75)};
  how.excludeOutside = node.getFlag("exclude_outside") && how.interpolates();
  bool antialias = node.getFlag("antialias") && how.interpolates();
  FailureOr<Value> x = node.getInput(0);
  for (const ResizedAxis &axis : *axes) {
    if (failed(x))
      return failure();
    if (axis.isOpen()) {
      if (antialias && !graph.isAtMost(axis.from, axis.to))
        return refuseOpenSize(node.getLoc());
      x = resizeOpenAxis(node, graph, *x, axis, *mode, how);
      continue;
    }
    FailureOr<Sampling> sampling = getSampling(node, *mode, axis);
    if (failed(sampling))
      return failure();
    how.inputExtent = axis.from.toExtent();
    how.outputExtent = axis.to.toExtent();
    how.origin = sampling->origin;
    how.step = sampling->step;
    how.width = antialias ? std::max(1 / axis.scale, 1.0) : 1;
    x = resizeAxis(node, graph, *x, axis.axis, how);
  }
  return node.yieldOrFail(x);
}

/// Before opset 7, Upsample has a scale for the height and one for the width.
static std::vector<float> getScaleAttributes(Node &node) {
  if (node.getOpset() < 7)
    if (auto height = node.getFloat("height_scale"),
        width = node.getFloat("width_scale");
        height && width)
      return {1, 1, static_cast<float>(*height), static_cast<float>(*width)};
  return node.getFloats("scales").value_or(std::vector<float>());
}

/// Upsample, and Resize before opset 11, which sample from the origin.
static LogicalResult importUpsample(Node &node, SizedBuilder &graph) {
  using enum Resampling::Filter;
  FailureOr<Value> x = node.getInput(0);
  Shape all = getAxesFrom(0, getRank(*x));
  FailureOr<StringRef> mode =
      node.getChoice("mode", {"nearest", "linear", "bilinear"});
  FailureOr<ResizedAxes> axes =
      node.getOpset() >= 9
          ? readScales(node, graph, all, 1)
          : applyScales(
                node, graph, all,
                llvm::map_to_vector(getScaleAttributes(node), Size::real));
  if (failed(mode) || failed(axes))
    return failure();

  for (const ResizedAxis &axis : llvm::reverse(*axes)) {
    // The specification leaves the rounding open. This is ONNX Runtime's.
    Resampling::Filter nearest = axis.scale < 1 ? Ceil : Floor;
    Resampling how{.inputExtent = axis.from.toExtent(),
                   .outputExtent = axis.to.toExtent(),
                   .filter = *mode == "nearest" ? nearest : Linear,
                   .step = 1 / axis.scale};
    x = axis.isOpen() ? resizeOpenAxis(node, graph, *x, axis, "asymmetric", how)
                      : resizeAxis(node, graph, *x, axis.axis, how);
    if (failed(x))
      return failure();
  }
  return node.yield(*x);
}

ArrayRef<Rule> importer::getResizeRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"Resize", 10, 2, importUpsample},
      {"Resize", 11, 1, importResize},
      {"Upsample", 1, 1, importUpsample},
      {"Upsample", 9, 2, importUpsample},
  });
  return kRules;
}
