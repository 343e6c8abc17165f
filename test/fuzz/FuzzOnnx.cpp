//===- FuzzOnnx.cpp - Fuzzing the ONNX importer ---------------------------===//

#include "dialects/interpreter/Interpreter.h"
#include "dialects/nn/Constants.h"
#include "dialects/nn/OpSupport.h"
#include "relayout/dialects/onnx/Import.h"
#include "test/fuzz/Fuzz.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace relayout;

/// Runs a function on random inputs, with a batch of 2, if that is quick.
static void runIfSmall(func::FuncOp function) {
  constexpr int64_t kMaxSize = 500;
  auto getRunShape = [](Value value) {
    Shape shape = nn::getShape(value);
    llvm::replace(shape, kDynamic, int64_t{2});
    return shape;
  };
  auto isLarge = [&](Value value) {
    return product(getRunShape(value)) > kMaxSize;
  };
  // The work of these ops is not bounded by the sizes of their tensors.
  auto mayBeSlow = [&](Operation &op) {
    auto pool = dyn_cast<nn::PoolOp>(op);
    auto resize = dyn_cast<nn::ResizeOp>(op);
    return llvm::any_of(op.getResults(), isLarge) ||
           (pool && llvm::max_element(pool.getSize())[0] > 16) ||
           (resize && resize.getStep() > kMaxSize);
  };
  if (llvm::any_of(function.getArguments(), isLarge) ||
      llvm::any_of(function.front(), mayBeSlow))
    return;
  std::vector<Tensor> inputs;
  for (Value input : function.getArguments())
    inputs.push_back(Tensor::random(*nn::getElementType(input.getType()),
                                    getRunShape(input), /*seed=*/0));
  require(succeeded(nn::interpret(function, inputs)), "an imported model runs");
}

/// Making a context takes longer than an import, but one only ever grows.
static MLIRContext &getContext() {
  static std::optional<MLIRContext> context;
  static unsigned uses = 0;
  if (uses++ % 32 == 0)
    context.emplace(MLIRContext::Threading::DISABLED)
        .printOpOnDiagnostic(false);
  return *context;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  MLIRContext &context = getContext();
  int errors = 0;
  ScopedDiagnosticHandler counter(&context, [&](Diagnostic &) { ++errors; });
  // Without a path, the model can name no external file.
  llvm::MemoryBufferRef buffer({reinterpret_cast<const char *>(data), size},
                               /*Identifier=*/"");
  OwningOpRef<ModuleOp> module = nn::importOnnx(buffer, &context);
  require(errors == (module ? 0 : 1),
          "a refusal, and only that, has one error");
  if (!module)
    return 0;
  require(succeeded(verify(*module)), "an imported model is valid");
  runIfSmall(*module->getOps<func::FuncOp>().begin());
  return 0;
}
