//===- Attributes.cpp - The dialect's discardable attributes --------------===//

#include "dialects/nn/Attributes.h"

#include "dialects/nn/Activations.h"
#include "dialects/nn/OpSupport.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

namespace {
struct KnownAttribute {
  StringLiteral name;
  bool (*hasType)(Attribute);
  StringLiteral type;
};
} // namespace

template <typename... Attrs>
static bool is(Attribute attr) {
  return isa<Attrs...>(attr);
}

static constexpr StringLiteral kNameAttr = "nn.name";

// All but the first two are written by passes, for later passes and for
// reports.
static constexpr auto kKnown = std::to_array<KnownAttribute>({
    {kPinAttr, is<LayoutAttr>, "a layout, such as #nn.layout<NHWC>"},
    {kCheckedAttr, is<UnitAttr>, "a unit attribute"},
    {kDeferredAttr, is<UnitAttr>, "a unit attribute"},
    {kDenormalAttr, is<UnitAttr>, "a unit attribute"},
    {"nn.kind", is<StringAttr>, "a string"},
    {"nn.layout", is<StringAttr>, "a string; nn.pin asks for a layout"},
    {kNarrowAttr, is<TypeAttr>, "f16 or bf16"},
    {kPlaceAttr, is<PlaceAttr>, "#nn.place<device> or #nn.place<host>"},
    {kRareAttr, is<UnitAttr>, "a unit attribute"},
    {"nn.scratch", is<IntegerAttr>, "an integer"},
    {kSequentialAttr, is<UnitAttr>, "a unit attribute"},
    {kSkipsNanAttr, is<UnitAttr>, "a unit attribute"},
    {"nn.stages", is<IntegerAttr>, "an integer"},
    {"nn.transposed", is<DenseI64ArrayAttr>, "an array of i64"},
    {kUnfoldAttr, is<UnitAttr>, "a unit attribute"},
    {kUnfusedAttr, is<UnitAttr>, "a unit attribute"},
    {"nn.winograd", is<DenseI64ArrayAttr, UnitAttr>, "an array of i64"},
    {"nn.workspace", is<IntegerAttr>, "an integer"},
});

Place nn::getPlace(Operation *op) {
  auto place = op->getAttrOfType<PlaceAttr>(kPlaceAttr);
  return place ? place.getValue() : Place::Host;
}

void AttributeChecker::warn(Operation *op, NamedAttribute attr,
                            const Twine &why) {
  if (std::scoped_lock lock(mutex);
      !warned.insert({op->getLoc(), attr.getName()}).second)
    return;
  emitWarning(op->getLoc())
      << "attribute '" << attr.getName().getValue() << "' is ignored: " << why;
}

void AttributeChecker::checkOnOp(Operation *op, NamedAttribute attr) {
  StringRef name = attr.getName();
  const auto *known = std::ranges::find(kKnown, name, &KnownAttribute::name);
  if (name == kNameAttr || name == kAxesAttr || name == kLeastAttr ||
      name == kTypicalAttr)
    return warn(op, attr, "it belongs on a function's argument or result");
  if (known == kKnown.end()) {
    std::optional<StringRef> meant = findSimilar(
        name, llvm::map_to_vector(kKnown, std::mem_fn(&KnownAttribute::name)));
    return warn(op, attr,
                "the nn dialect has none of that name" +
                    (meant ? "; did you mean '" + meant->str() + "'?" : ""));
  }
  if (!known->hasType(attr.getValue()))
    return warn(op, attr, "it must be " + known->type);
  if (name == kPinAttr && !isa<LayoutOpInterface>(op))
    warn(op, attr, "it belongs on an op that has layouts");
}

void AttributeChecker::checkOnValue(Operation *op, NamedAttribute attr) {
  static constexpr auto kOnValues = std::to_array<KnownAttribute>({
      {kNameAttr, is<StringAttr>, "a string"},
      {kAxesAttr, is<ArrayAttr>, "a list of strings"},
      {kLeastAttr, is<DenseI64ArrayAttr>, "an array of i64"},
      {kTypicalAttr, is<DenseI64ArrayAttr>, "an array of i64"},
      {kExactAttr, is<UnitAttr>, "a unit attribute"},
  });
  const auto *known = std::ranges::find(kOnValues, attr.getName().strref(),
                                        &KnownAttribute::name);
  if (known == kOnValues.end())
    warn(op, attr,
         "an argument or a result takes only nn.name, nn.axes, nn.exact, "
         "nn.least and nn.typical");
  else if (!known->hasType(attr.getValue()))
    warn(op, attr, "it must be " + known->type);
}

LogicalResult NNDialect::verifyOperationAttribute(Operation *op,
                                                  NamedAttribute attr) {
  // Ignoring this one would change the result.
  if (auto recurrence = dyn_cast<RecurrenceOp>(op);
      recurrence && attr.getName() == kActivationsAttr) {
    if (getActivations(recurrence))
      return success();
    return op->emitOpError("needs ")
           << getOwnActivations(recurrence.getCell()).size() << " of "
           << kActivationsAttr
           << ", each with a known kind and just the alpha and beta that it "
              "takes";
  }
  getRegisteredInterface<AttributeChecker>()->checkOnOp(op, attr);
  return success();
}

LogicalResult NNDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                  unsigned,
                                                  NamedAttribute attr) {
  getRegisteredInterface<AttributeChecker>()->checkOnValue(op, attr);
  return success();
}

LogicalResult NNDialect::verifyRegionResultAttribute(Operation *op, unsigned,
                                                     unsigned,
                                                     NamedAttribute attr) {
  getRegisteredInterface<AttributeChecker>()->checkOnValue(op, attr);
  return success();
}
