//===- Activations.h - The functions within a recurrence --------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_ACTIVATIONS_H
#define RELAYOUT_DIALECTS_NN_ACTIVATIONS_H

#include "relayout/dialects/nn/NN.h"

namespace relayout::nn {

/// On `nn.recurrence`: what replaces its cell's own functions, as a list like
/// `[{kind = "hardsigmoid", alpha = 0.2, beta = 0.5}, {kind = "relu"}]`.
inline constexpr llvm::StringLiteral kActivationsAttr = "nn.activations";

/// These are ONNX's, under its names in lower case.
struct Activation {
  enum Kind : uint8_t {
    Relu,
    Sigmoid,
    Softplus,
    Softsign,
    Tanh,
    // These take `alpha`.
    Elu,
    LeakyRelu,
    ThresholdedRelu,
    // These also take `beta`.
    Affine,
    HardSigmoid,
    ScaledTanh,
  };
  static std::optional<Kind> findKind(llvm::StringRef name);

  bool takesAlpha() const { return kind >= Elu; }
  bool takesBeta() const { return kind >= Affine; }
  bool operator==(const Activation &) const = default;

  Kind kind;
  double alpha = 0, beta = 0;
};
using Activations = llvm::SmallVector<Activation, 3>;

/// The function of the gates, that of the new state, and for an LSTM that of
/// its output. A plain cell has only one.
Activations getOwnActivations(Cell cell);
/// Nothing if the attribute is malformed, which the verifier refuses.
std::optional<Activations> getActivations(RecurrenceOp op);
void setActivations(RecurrenceOp op, const Activations &activations);

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_ACTIVATIONS_H
