//===- Fragments.h - Matrices that a warp holds -----------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_GPU_FRAGMENTS_H
#define RELAYOUT_PASSES_GPU_FRAGMENTS_H

#include "lib/machine/DotInstructions.h"

#include "mlir/IR/Builders.h"

namespace relayout {

/// Builds the ops of one matrix instruction, `sums + left * right`. Which lane
/// holds which element is unknown, so each op treats all elements alike.
class Fragments {
public:
  /// Where a matrix lies in shared memory. Its lines are `pitch` elements
  /// apart.
  struct Place {
    mlir::Value buffer, index;
    int64_t pitch;
  };
  /// How a factor is multiplied, and whether its lines are columns.
  struct Role {
    bool isLeft, isTransposed;
  };

  static std::unique_ptr<Fragments> create(mlir::ImplicitLocOpBuilder &b,
                                           const DotInstruction &dot);
  virtual ~Fragments() = default;

  virtual mlir::Value makeZeroSums() = 0;
  virtual mlir::Value load(Role role, Place place) = 0;
  /// `roles` are those of the left and the right factor.
  virtual mlir::Value multiply(std::array<Role, 2> roles, mlir::Value left,
                               mlir::Value right, mlir::Value sums) = 0;
  virtual void store(mlir::Value sums, Place place) = 0;
};

/// Gives each register of a fragment the value `change(registers)`, from the
/// same register of each of `fragments`, which have one type.
mlir::Value
mapRegisters(mlir::ImplicitLocOpBuilder &b, mlir::ValueRange fragments,
             llvm::function_ref<mlir::Value(mlir::ValueRange)> change);

} // namespace relayout

#endif // RELAYOUT_PASSES_GPU_FRAGMENTS_H
