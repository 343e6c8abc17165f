//===- Compile.h - From a module to machine code ----------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_COMPILE_H
#define RELAYOUT_PASSES_COMPILE_H

#include "relayout/lib/Tensor.h"
#include "relayout/passes/Passes.h"

#include "mlir/IR/BuiltinOps.h"

#include <functional>
#include <map>

namespace relayout {

struct CompileOptions {
  /// A built-in target, or a registered one that has a back end.
  std::string target = "host";
  /// Its targets are taken from `target`.
  OptimizeOptions optimize;
  /// The prefix of the entry points, which must be a C identifier.
  std::string name = "model";
  /// Sizes for inputs that the module leaves open, by name. One that is
  /// `kDynamic` stays open.
  std::map<std::string, Shape> inputShapes;
  /// A file of tuning records, if any.
  std::string records;
  /// The threads that code in memory runs on, and whose records are used.
  unsigned threads = 1;
  /// What PTX is generated for.
  std::string gpuArchitecture = "sm_75";
  /// Keeps the schedules of an x86 target, but uses only AVX2 instructions.
  /// That lets any machine test them.
  bool limitToAvx2 = false;
  /// Whether stages run together, tile by tile, where that is faster.
  bool groupStages = true;
  /// Unless 0, they do so whatever the cost, in about this many tiles. That
  /// lets small models test it.
  unsigned groupTiles = 0;
  /// The shapes that plans are made for, where inputs keep open sizes.
  std::map<std::string, Shape> typicalShapes = {};
  /// The most threads in a block of a GPU kernel. With 0 that is 256, or for
  /// code in memory the device's limit if that is lower.
  unsigned gpuThreads = 0;
  /// Told of each long step as it starts, in a few words for people.
  std::function<void(llvm::StringRef)> onStep = nullptr;
  /// Whether tensor cores may multiply f32, which rounds it to TF32.
  bool tf32 = false;
};

/// An input or output of a model.
struct TensorInfo {
  /// Whether its first axis takes any number of samples.
  bool isBatched() const { return !shape.empty() && shape[0] == kDynamic; }

  /// Its `nn.name`, or else one like `input0` or `output1`.
  std::string name;
  ElementType type;
  Shape shape;
};

/// A model whose code is in this process. Its context must outlive it, and gets
/// its errors. It runs one call at a time.
class Executable {
public:
  virtual ~Executable() = default;

  virtual llvm::ArrayRef<TensorInfo> getInputs() const = 0;
  virtual llvm::ArrayRef<TensorInfo> getOutputs() const = 0;

  /// The results stay valid until the next run.
  virtual mlir::FailureOr<llvm::ArrayRef<Tensor>>
  run(llvm::ArrayRef<Tensor> inputs) = 0;
  /// The same on the caller's memory, with a pointer for each dense tensor.
  virtual mlir::LogicalResult run(const void *const *inputs,
                                  void *const *outputs, size_t batch) = 0;
  /// Sets the shapes that those pointers then have, apart from an open batch,
  /// and returns the shapes of the outputs.
  virtual mlir::FailureOr<std::vector<Shape>>
  bind(llvm::ArrayRef<Shape> /*inputShapes*/) {
    return mlir::failure();
  }
};

enum class EmitKind : uint8_t { Shared, Object, Assembly, Llvm, Ptx, OpenCl };

/// Adds the dialects that a module to compile may be written in.
void registerCompilerDialects(mlir::DialectRegistry &registry);

/// Compiles `@main`, or else the only public function of `module`, which may be
/// in nn, linalg or TOSA and is not changed. It needs no linker and writes no
/// file. Errors are diagnostics.
mlir::FailureOr<std::unique_ptr<Executable>>
compileInMemory(mlir::ModuleOp module, const CompileOptions &options = {});

/// The same to a file, with its C header if `headerPath` is not empty. Both are
/// written, or neither. A library or an object is linked by `$CC` or `cc`.
mlir::LogicalResult compileToFile(mlir::ModuleOp module,
                                  const CompileOptions &options, EmitKind kind,
                                  llvm::StringRef path,
                                  llvm::StringRef headerPath = {});

} // namespace relayout

#endif // RELAYOUT_PASSES_COMPILE_H
