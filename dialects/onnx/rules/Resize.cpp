//===- Resize.cpp - Rules for Resize and Upsample -------------------------===//

#include "dialects/onnx/rules/Rules.h"

#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

namespace {
/// An axis that changes.
struct ResizedAxis {
  int64_t axis, from, to;
  /// Need not be `to / from`, as `to` is rounded.
  double scale;
};
using ResizedAxes = SmallVector<ResizedAxis>;

/// Element `i` of the result samples the input at `origin + i * step`.
struct Sampling {
  double origin, step;
};
} // namespace

/// The simple fraction that `scale` was rounded from, if there is one. With it,
/// a scale of 1/3 picks every third element however long the axis is.
static double recoverFraction(float scale) {
  for (int denominator = 1; denominator <= 1024; ++denominator) {
    double fraction = std::round(double{scale} * denominator) / denominator;
    if (static_cast<float>(fraction) == scale)
      return fraction;
  }
  return scale;
}

static FailureOr<ResizedAxes> applyScales(Node &node, ArrayRef<int64_t> axes,
                                          ArrayRef<float> scales) {
  Shape shape = getShape(node.getInput(0));
  if (scales.size() != axes.size())
    return node.emitError() << "there must be " << axes.size()
                            << " scales, not " << scales.size();
  ResizedAxes resized;
  for (auto [axis, scale] : llvm::zip(axes, scales)) {
    if (scale == 1)
      continue;
    if (shape[axis] == kDynamic)
      return refuseSymbolicBatch(node.getLoc());
    double extent = std::floor(scale * static_cast<float>(shape[axis]));
    if (std::isnan(extent) || extent < 1 || extent > kMaxElements)
      return node.emitError()
             << "scale " << absl::StrCat(scale) << " must give axis " << axis
             << " of " << toString(shape) << " from 1 to " << kMaxElements
             << " elements";
    resized.push_back({axis, shape[axis], static_cast<int64_t>(extent),
                       recoverFraction(scale)});
  }
  return resized;
}

static FailureOr<ResizedAxes> readScales(Node &node, ArrayRef<int64_t> axes,
                                         unsigned input) {
  FailureOr<const Tensor *> tensor = node.getConstant(input, "scales");
  if (failed(tensor))
    return failure();
  return applyScales(
      node, axes,
      llvm::map_to_vector(llvm::seq((*tensor)->size()), [&](int64_t i) {
        return static_cast<float>((*tensor)->get(i));
      }));
}

static FailureOr<ResizedAxes> readSizes(Node &node, ArrayRef<int64_t> axes,
                                        StringRef policy) {
  Extents from = node.getBatch().getExtents(node.getInput(0));
  FailureOr<Extents> sizes = node.getExtents(3, "sizes");
  if (failed(sizes))
    return failure();
  if (sizes->size() != axes.size() || llvm::any_of(*sizes, [](Extent size) {
        return size.count < 1 || size.count > kMaxElements;
      }))
    return node.emitError()
           << "sizes " << describe(*sizes) << " must be " << axes.size()
           << " numbers from 1 to " << kMaxElements;
  ResizedAxes resized;
  for (auto [axis, size] : llvm::zip(axes, *sizes)) {
    if (size == from[axis] && policy == "stretch")
      continue;
    if (size.isBatched || from[axis].isBatched)
      return refuseSymbolicBatch(node.getLoc());
    resized.push_back({axis, from[axis].count, size.count,
                       static_cast<double>(size.count) /
                           static_cast<double>(from[axis].count)});
  }
  if (policy == "stretch")
    return resized;

  auto [least, most] = std::ranges::minmax(resized, {}, &ResizedAxis::scale);
  for (ResizedAxis &axis : resized) {
    axis.scale = policy == "not_larger" ? least.scale : most.scale;
    axis.to = std::llround(axis.scale * static_cast<double>(axis.from));
  }
  llvm::erase_if(resized,
                 [](const ResizedAxis &axis) { return axis.scale == 1; });
  return resized;
}

static FailureOr<Sampling> getSampling(Node &node, StringRef mode,
                                       const ResizedAxis &axis) {
  auto from = static_cast<double>(axis.from), to = static_cast<double>(axis.to);
  double step = 1 / axis.scale, centered = (step - 1) / 2;
  if (mode == "align_corners") {
    // ONNX's own tests divide by the unrounded extent, and ONNX Runtime and
    // PyTorch by the rounded one.
    if (axis.to > 1 && std::abs(from * axis.scale - to) > 1e-6 * to)
      return node.emitError()
             << "align_corners is ambiguous for a scale that gives "
             << absl::StrCat(from * axis.scale)
             << " elements; resize to sizes instead";
    return Sampling{0, axis.to > 1 ? (from - 1) / (to - 1) : step};
  }
  return Sampling{
      llvm::StringSwitch<double>(mode)
          .Case("asymmetric", 0)
          .Case("pytorch_half_pixel", axis.to > 1 ? centered : 0)
          .Case("half_pixel_symmetric", centered + (from - to * step) / 2)
          .Case("tf_half_pixel_for_nn", step / 2)
          .Default(centered),
      step};
}

static FailureOr<Filter> getFilter(Node &node) {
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

/// The axes that change, last first.
static FailureOr<ResizedAxes> getResizedAxes(Node &node) {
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
                                       ? readScales(node, *axes, 2)
                                       : readSizes(node, *axes, *policy);
  if (succeeded(resized))
    std::ranges::sort(*resized, std::greater<>(), &ResizedAxis::axis);
  return resized;
}

static LogicalResult importResize(Node &node, GraphBuilder &graph) {
  FailureOr<StringRef> mode = node.getChoice(
      "coordinate_transformation_mode",
      {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
       "align_corners", "asymmetric", "tf_half_pixel_for_nn"});
  FailureOr<Filter> filter = getFilter(node);
  FailureOr<ResizedAxes> axes = getResizedAxes(node);
  if (failed(mode) || failed(filter) || failed(axes))
    return failure();
  // The region and this value concern only `tf_crop_and_resize`.
  node.getInput(1);
  node.skip("extrapolation_value");

  Builder builder(graph.getContext());
  auto unitIf = [&](bool isSet) {
    return isSet ? builder.getUnitAttr() : nullptr;
  };
  bool interpolates = *filter == Filter::Linear || *filter == Filter::Cubic;
  std::optional<double> coefficient = node.getFloat("cubic_coeff_a");
  FloatAttr cubic = coefficient && *filter == Filter::Cubic
                        ? builder.getF64FloatAttr(*coefficient)
                        : nullptr;
  UnitAttr excludes = unitIf(node.getFlag("exclude_outside") && interpolates);
  UnitAttr antialias = unitIf(node.getFlag("antialias") && interpolates);

  Value x = node.getInput(0);
  for (const ResizedAxis &axis : *axes) {
    FailureOr<Sampling> sampling = getSampling(node, *mode, axis);
    if (failed(sampling))
      return failure();
    x = graph.create<ResizeOp>(x, builder.getI64IntegerAttr(axis.axis),
                               builder.getI64IntegerAttr(axis.to),
                               FilterAttr::get(graph.getContext(), *filter),
                               builder.getF64FloatAttr(sampling->origin),
                               builder.getF64FloatAttr(sampling->step), cubic,
                               excludes, antialias);
  }
  return node.yield(x);
}

/// Upsample, and Resize before opset 11, which sample from the origin.
static LogicalResult importUpsample(Node &node, GraphBuilder &graph) {
  Value x = node.getInput(0);
  Shape all = getAxesFrom(0, getRank(x));
  FailureOr<StringRef> mode = node.getChoice("mode", {"nearest", "linear"});
  FailureOr<ResizedAxes> axes =
      node.getOpset() >= 9 ? readScales(node, all, 1)
                           : applyScales(node, all,
                                         node.getFloats("scales").value_or(
                                             std::vector<float>()));
  if (failed(mode) || failed(axes))
    return failure();

  Builder builder(graph.getContext());
  for (const ResizedAxis &axis : llvm::reverse(*axes)) {
    // The specification leaves the rounding open. This is ONNX Runtime's.
    Filter nearest = axis.scale < 1 ? Filter::Ceil : Filter::Floor;
    x = graph.create<ResizeOp>(
        x, builder.getI64IntegerAttr(axis.axis),
        builder.getI64IntegerAttr(axis.to),
        FilterAttr::get(graph.getContext(),
                        *mode == "linear" ? Filter::Linear : nearest),
        builder.getF64FloatAttr(0), builder.getF64FloatAttr(1 / axis.scale),
        FloatAttr(), UnitAttr(), UnitAttr());
  }
  return node.yield(x);
}

ArrayRef<Rule> importer::getResizeRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"Resize", 10, 2, importUpsample},
      {"Resize", 11, 1, importResize},
      {"Upsample", 7, 1, importUpsample},
      {"Upsample", 9, 2, importUpsample},
  });
  return kRules;
}
