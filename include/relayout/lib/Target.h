//===- Target.h - What a machine can run, and what it costs -----*- C++ -*-===//

#ifndef RELAYOUT_LIB_TARGET_H
#define RELAYOUT_LIB_TARGET_H

#include "relayout/lib/Tensor.h"
#include "relayout/lib/Window.h"

#include <memory>

namespace mlir {
class Operation;
} // namespace mlir

namespace relayout {

class Backend;

/// Where an op runs. Without a device of the target's, that is the host.
enum class Place : uint8_t { Host, Device };

/// `host` or `device`.
inline const char *toString(Place place) {
  return place == Place::Host ? "host" : "device";
}

/// An op as a target sees it, with logical shapes.
struct Workload {
  enum class Kind : uint8_t {
    /// Data `[N, C, ...]`, kernel `[O, C / groups, ...]`, result `[N, O, ...]`.
    /// Beside a layout with a group axis, such as `GOIHW16g`, the kernel is
    /// `[groups, O / groups, C / groups, ...]`.
    Conv,
    /// Data `[N, C, ...]`, kernel `[C, O / groups, ...]`, result `[N, O, ...]`.
    ConvTranspose,
    /// `[..., M, K]` times `[..., K, N]`.
    MatMul,
    /// Data and result `[N, C, ...]`, with a window over each channel.
    Pool,
    /// Winograd's transform between tiles and their points, in either
    /// direction.
    Winograd,
    /// Computes each element from the matching ones of its operands.
    Elementwise,
    /// Names its operand's memory anew, without touching it.
    View,
    /// Reorders axes, which costs what the matching transform would.
    Transpose,
    /// Anything else: one pass over the operands and results.
    Stream,
  };

  Kind kind = Kind::Stream;
  /// The operands' shapes, then the results'. A dynamic extent is replaced by
  /// a typical one. What is not a ranked tensor has no axes.
  std::vector<Shape> shapes;
  Window window;
  int64_t groups = 1;
  std::vector<int64_t> permutation;
  /// For each of `shapes`. Where there is none, the elements are f32. A type
  /// that the nn dialect lacks also reads as f32, and `op` has the real one.
  std::vector<ElementType> types = {};
  /// Such as `nn.sigmoid`, or that of an op of your own.
  std::string name = {};
  /// For reading attributes. Where a rewrite prices an op before making it,
  /// this is null or the op that it would replace.
  mlir::Operation *op = nullptr;
  Place place = Place::Host;

  /// Whether it is a `Conv` or a `MatMul` with factors of these types.
  bool multiplies(ElementType data, ElementType weights) const {
    auto getType = [&](size_t operand) {
      return operand < types.size() ? types[operand] : ElementType::F32;
    };
    return (kind == Kind::Conv || kind == Kind::MatMul) && getType(0) == data &&
           getType(1) == weights;
  }
};

/// A change of a tensor's layout, as a target sees it.
struct Transform {
  Shape logical;
  ElementType type = ElementType::F32;
  Layout from, to;
  Place place = Place::Host;
  /// Whether the op that computes the tensor could store it in `to`.
  bool isStore = false;
};

/// The ways to compute a convolution, besides the direct one.
enum class Algorithm : uint8_t {
  Winograd,
  /// Copies each window of the data into a row, and multiplies that matrix by
  /// the weights. Also known as im2col.
  Unfold,
  /// Reads weights of 4 or 8 bits from words, as `nn.packed_matmul` does.
  PackedWeights,
  /// Stores filters of 16-bit floats in f32, where they are read often.
  WidenedWeights,
};

/// Proposes layouts, rules some out, and prices the rest. Ops decide what is
/// legal, so a target may propose freely, and gets a remark for each proposal
/// that is dropped. Costs are in any one unit; the built-in targets use cycles.
/// What has an infinite cost is never part of a plan. Passes call a target from
/// several threads.
class Target {
public:
  virtual ~Target() = default;

  virtual std::string name() const = 0;

  /// The layouts worth trying for activations with `rank` logical axes.
  virtual std::vector<Layout> dataLayouts(int rank) const = 0;

  /// The layouts worth trying for the second operand of a convolution or matrix
  /// product whose first operand and result are laid out as given.
  virtual std::vector<Layout> kernelLayouts(const Workload &workload,
                                            const Layout &data,
                                            const Layout &result) const = 0;

  virtual double cost(const Workload &workload,
                      const Layouts &layouts) const = 0;

  virtual double transformCost(const Shape &logical, const Layout &from,
                               const Layout &to) const = 0;

  /// What generates this target's code for `Relayout::Compile`. Null stands for
  /// the built-in back end of the same name, if there is one.
  virtual std::shared_ptr<const Backend> backend() const { return nullptr; }

  /// What it adds to an op's cost to store its result in `to`, instead of in
  /// the `from` that it works in. By default that takes a transform of its own.
  virtual double storeCost(const Shape &logical, const Layout &from,
                           const Layout &to) const {
    return transformCost(logical, from, to);
  }

  /// Layouts besides `dataLayouts` that are worth trying for the first operand
  /// of this convolution or matrix product.
  virtual std::vector<Layout>
  inputLayouts(const Workload & /*workload*/) const {
    return {};
  }

  /// What plans pay for a transform. Override it where that depends on the
  /// type of the elements, or on the place.
  virtual double priceTransform(const Transform &transform) const {
    const auto &[logical, type, from, to, place, isStore] = transform;
    return isStore ? storeCost(logical, from, to)
                   : transformCost(logical, from, to);
  }

  /// The layout that the op must have at `position`, which counts its operands
  /// and then its results. It need not be among those proposed.
  virtual std::optional<Layout> requiredLayout(const Workload & /*workload*/,
                                               unsigned /*position*/) const {
    return std::nullopt;
  }

  /// Fails if the op cannot run in `layouts`. Remarks and errors quote the
  /// message as the reason.
  virtual absl::Status checkSupport(const Workload & /*workload*/,
                                    const Layouts & /*layouts*/) const {
    return absl::OkStatus();
  }

  /// Whether the target has a device beside its host. It is then asked about
  /// each op and transform in both places, and plans choose between them.
  virtual bool hasDevice() const { return false; }

  /// What it costs to send `bytes` to `destination` from the other place.
  virtual double crossingCost(int64_t /*bytes*/, Place /*destination*/) const {
    return 0;
  }

  /// Whether convolutions may use `algorithm` where it costs less.
  virtual bool allows(Algorithm algorithm) const {
    return algorithm == Algorithm::Winograd;
  }
};

/// The built-in target `x86-avx2`, `x86-avx512`, either with `-vnni`,
/// `aarch64`, `aarch64-dotprod`, `aarch64-i8mm`, `host`, `cuda`, `opencl`,
/// `iree`, `iree-avx2` or `iree-avx512`.
absl::StatusOr<std::shared_ptr<const Target>> getTarget(std::string_view name);

} // namespace relayout

#endif // RELAYOUT_LIB_TARGET_H
