//===- Target.h - What a machine prefers, and what it costs -----*- C++ -*-===//

#ifndef RELAYOUT_LIB_TARGET_H
#define RELAYOUT_LIB_TARGET_H

#include "relayout/lib/Tensor.h"
#include "relayout/lib/Window.h"

#include <memory>

namespace relayout {

class Backend;

/// An op as a target sees it: logical shapes, and no IR.
struct Workload {
  enum class Kind : uint8_t {
    /// Data `[N, C, ...]`, kernel `[O, C / groups, ...]`, result `[N, O, ...]`.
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
  /// a typical one.
  std::vector<Shape> shapes;
  Window window;
  int64_t groups = 1;
  std::vector<int64_t> permutation;
  /// For each of `shapes`. Where there is none, the elements are f32.
  std::vector<ElementType> types = {};
};

/// Proposes layouts and prices them. Ops decide what is legal, so a target may
/// propose freely. Costs are in any one unit; the built-in targets use cycles.
/// Passes call a target from several threads.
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
};

/// The built-in target `x86-avx2`, `x86-avx512`, either with `-vnni`, `host`,
/// `cuda` or `opencl`.
absl::StatusOr<std::shared_ptr<const Target>> getTarget(std::string_view name);

} // namespace relayout

#endif // RELAYOUT_LIB_TARGET_H
