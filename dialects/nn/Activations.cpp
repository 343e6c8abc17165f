//===- Activations.cpp - The functions within a recurrence ----------------===//

#include "dialects/nn/Activations.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// In the order of the kinds.
static constexpr auto kNames = std::to_array<StringLiteral>(
    {"relu", "sigmoid", "softplus", "softsign", "tanh", "elu", "leakyrelu",
     "thresholdedrelu", "affine", "hardsigmoid", "scaledtanh"});

std::optional<Activation::Kind> Activation::findKind(StringRef name) {
  const auto *found = llvm::find(kNames, name);
  if (found == kNames.end())
    return std::nullopt;
  return static_cast<Kind>(found - kNames.begin());
}

Activations nn::getOwnActivations(Cell cell) {
  if (cell == Cell::Tanh || cell == Cell::Relu)
    return {{cell == Cell::Tanh ? Activation::Tanh : Activation::Relu}};
  Activations own(cell == Cell::Lstm ? 3 : 2, {Activation::Tanh});
  own.front() = {Activation::Sigmoid};
  return own;
}

static std::optional<Activation> readActivation(Attribute attr) {
  auto fields = dyn_cast<DictionaryAttr>(attr);
  auto name = fields ? fields.getAs<StringAttr>("kind") : nullptr;
  auto kind = name ? Activation::findKind(name) : std::nullopt;
  if (!kind)
    return std::nullopt;
  Activation activation{*kind};
  auto alpha = fields.getAs<FloatAttr>("alpha"),
       beta = fields.getAs<FloatAttr>("beta");
  if (activation.takesAlpha() != !!alpha || activation.takesBeta() != !!beta)
    return std::nullopt;
  activation.alpha = alpha ? alpha.getValueAsDouble() : 0;
  activation.beta = beta ? beta.getValueAsDouble() : 0;
  return activation;
}

std::optional<Activations> nn::getActivations(RecurrenceOp op) {
  Activations activations = getOwnActivations(op.getCell());
  Attribute attr = op->getDiscardableAttr(kActivationsAttr);
  if (!attr)
    return activations;
  auto list = dyn_cast<ArrayAttr>(attr);
  if (!list || list.size() != activations.size())
    return std::nullopt;
  for (auto [activation, entry] : llvm::zip(activations, list)) {
    std::optional<Activation> given = readActivation(entry);
    if (!given)
      return std::nullopt;
    activation = *given;
  }
  return activations;
}

void nn::setActivations(RecurrenceOp op, const Activations &activations) {
  if (activations == getOwnActivations(op.getCell())) {
    op->removeDiscardableAttr(kActivationsAttr);
    return;
  }
  Builder b(op.getContext());
  SmallVector<Attribute> list;
  for (const Activation &activation : activations) {
    NamedAttrList fields;
    fields.set("kind", b.getStringAttr(kNames[activation.kind]));
    if (activation.takesAlpha())
      fields.set("alpha", b.getF64FloatAttr(activation.alpha));
    if (activation.takesBeta())
      fields.set("beta", b.getF64FloatAttr(activation.beta));
    list.push_back(fields.getDictionary(op.getContext()));
  }
  op->setDiscardableAttr(kActivationsAttr, b.getArrayAttr(list));
}
