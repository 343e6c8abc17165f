//===- Backend.h - What generates the code of a target ----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_BACKEND_H
#define RELAYOUT_PASSES_BACKEND_H

#include "relayout/passes/Compile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace relayout {

struct Signature;

/// A module on its way through the compiler.
struct Model {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp entry;
  /// As callers see them. Within `entry`, an open batch is one sample.
  std::vector<TensorInfo> inputs, outputs;
  /// How their sizes are related. The compiler sets it before it plans.
  std::shared_ptr<const Signature> signature = nullptr;
  /// Called on each pass manager that is to run on it, to print or time passes.
  std::function<void(mlir::PassManager &)> instrument = [](auto &) {};
};

/// Takes a model from optimized nn to code, in three steps. A target names its
/// own through `Target::backend`. It may be called from several threads.
class Backend {
public:
  virtual ~Backend() = default;

  /// The built-in back end of a built-in target, to reuse or to wrap.
  static absl::StatusOr<std::shared_ptr<const Backend>>
  getBuiltIn(llvm::StringRef target);

  /// Adds the passes that decide what runs. Reports list the `kernel.call` ops
  /// that these leave, if there are any.
  virtual void addPlanningPasses(mlir::OpPassManager &pm,
                                 const CompileOptions &options) const = 0;
  /// Adds the passes from there to what `emit` takes.
  virtual void addLoweringPasses(mlir::OpPassManager &pm,
                                 const CompileOptions &options) const = 0;
  /// Returns one text, or for `Object` the bytes of ELF objects. Those
  /// define the entry points, and may use the run-time support and the module's
  /// `memref.global` ops, which the caller defines. It may consume the module.
  virtual mlir::FailureOr<std::vector<std::string>>
  emit(Model &model, const CompileOptions &options, EmitKind kind) const = 0;

  /// Whether `emit` takes `kind`. It is never asked for `Shared`.
  virtual bool canEmit(EmitKind kind) const { return kind == EmitKind::Object; }
  /// What the code needs, in words for its header.
  virtual std::string
  getInstructionSet(const CompileOptions &options) const = 0;
  /// Whether the code drives another device, and so has a `NAME_error`
  /// function.
  virtual bool usesDevice() const { return false; }
  /// The most floating-point operations that one thread of this machine does in
  /// a second with such code, or 0 if that is not known.
  virtual double measurePeakFlops(const CompileOptions & /*options*/) const {
    return 0;
  }
  /// Whether the code has the functions `NAME_describe`, `NAME_bind`,
  /// `NAME_output_shape` and `NAME_error`. If it uses a device, it then also
  /// has `NAME_create_on_stream` and `NAME_run_device`.
  virtual bool bindsSizes() const { return false; }
  /// Whether it also takes an entry function with dynamic sizes.
  virtual bool takesOpenSizes() const { return false; }
  /// Whether a run fails for a bad index, as those of the built-in back ends
  /// do. One that wraps such a back end should forward this.
  virtual bool checksIndices() const { return false; }
};

} // namespace relayout

#endif // RELAYOUT_PASSES_BACKEND_H
