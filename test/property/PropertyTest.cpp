//===- PropertyTest.cpp - Passes and kernels against the interpreter ------===//
//
// RELAYOUT_SEEDS=FIRST:COUNT runs other graphs than the default ones, and
// RELAYOUT_GPU_SEEDS does so for OpenCL and for the simulated CUDA driver.
//
//===----------------------------------------------------------------------===//

#include "dialects/interpreter/Interpreter.h"
#include "lib/machine/CpuMachine.h"
#include "passes/emit/LoadedModel.h"
#include "relayout/dialects/nn/NN.h"
#include "relayout/passes/Gpu.h"
#include "test/property/RandomGraph.h"
#include "test/property/Seeds.h"
#include "tools/driver/TensorFile.h"
#include "tools/driver/Verify.h"

#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace relayout;

static constexpr std::array kLayouts{"NCHW",    "NHWC",   "NCHW8c",
                                     "NCHW16c", "NCHW4c", "NCHW3c"};

static std::string print(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream os(text);
  module.print(os, OpPrintingFlags().elideLargeResourceString(0));
  return text;
}

static bool isFilter(Value value) {
  return llvm::any_of(value.getUses(), [](OpOperand &use) {
    if (auto cast = dyn_cast<nn::CastOp>(use.getOwner()))
      return isFilter(cast.getResult());
    return isa<nn::ConvOp, nn::ConvTransposeOp>(use.getOwner()) &&
           use.getOperandNumber() == 1;
  });
}

namespace {
class RandomGraph : public testing::TestWithParam<uint64_t> {
protected:
  static void SetUpTestSuite() {
    registerPasses();
    registerGpuPasses();
    registerTransformsPasses();
    registerLinalgPasses();
  }

  void SetUp() override {
    DialectRegistry registry;
    registerFrontEndDialects(registry);
    context.appendDialectRegistry(registry);
    context.loadDialect<nn::NNDialect, func::FuncDialect>();
    model = makeRandomGraph(&context, GetParam());
    inputs = *readInputs(model.inputs, {});
  }

  void expectRight(VerifyOptions options, const std::string &what) {
    options.quantizesExactly = true;
    FailureOr<std::optional<Mismatch>> outcome =
        verifyModel(model, inputs, options);
    ASSERT_TRUE(succeeded(outcome)) << what << "\n" << print(*model.module);
    if (const std::optional<Mismatch> &mismatch = *outcome)
      ADD_FAILURE() << what << ": " << mismatch->step << ": "
                    << mismatch->detail << "\n"
                    << print(mismatch->reproducer.get());
  }

  void expectPassesRight(const std::string &pipeline, VerifyOptions options) {
    options.addPasses = [&](OpPassManager &pm) {
      return parsePassPipeline(pipeline, pm);
    };
    expectRight(options, pipeline);
  }

  void expectIdempotent(const std::string &pass) {
    OwningOpRef<ModuleOp> module = model.module->clone();
    PassManager pm(&context);
    ASSERT_TRUE(succeeded(parsePassPipeline(pass, pm)));
    ASSERT_TRUE(succeeded(pm.run(*module)));
    std::string once = print(*module);
    ASSERT_TRUE(succeeded(pm.run(*module)));
    EXPECT_EQ(once, print(*module)) << pass;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  Model model;
  std::vector<Tensor> inputs;
};

class RandomGraphOnGpu : public RandomGraph {};
} // namespace

TEST_P(RandomGraph, MatchesTheInterpreter) {
  // Compiling takes most of the time, so each graph is compiled one way: with
  // the default plan or one forced layout, and for one of the vector widths.
  uint64_t seed = GetParam();
  size_t compiled = seed / 2 % (2 * kLayouts.size());
  VerifyOptions options;
  options.compile.target = seed % 2 ? "x86-avx512" : "x86-avx2";
  options.compile.limitToAvx2 = !CpuMachine::get("x86-avx512")->runsHere();
  options.compile.threads = seed % 5 ? 1 : 3;
  // These graphs are too small for groups to pay.
  options.compile.groupTiles =
      std::array{0, 2, 5, 0, 3, 12, 40, 0, 7, 0, 4}[seed % 11];
  options.checksCode = compiled >= kLayouts.size();
  expectRight(options, "nn-optimize");

  // Each layout re-blocks the one before, so the last is the one compiled.
  std::string pipeline = "nn-pack-weights{min-bytes=0},nn-use-integers,"
                         "nn-widen-weights,nn-fold-upsampling{always=true},"
                         "nn-combine-parallel-conv{policy=always}";
  if (seed % 3)
    pipeline += seed % 3 == 1
                    ? ",nn-decompose-conv-transpose{algorithm=phases}"
                    : ",nn-decompose-conv-transpose{algorithm=overlap-add}";
  if (seed % 7 < 3)
    pipeline +=
        ",nn-use-winograd{points=" + std::to_string(4 + 2 * (seed % 7)) + "}";
  if (seed % 5 == 0)
    pipeline += ",nn-unfold-conv{always=true}";
  std::string pass;
  for (size_t i = 1; i <= kLayouts.size(); ++i) {
    pass = std::string("nn-alter-op-layout{layout=") +
           kLayouts[(compiled + i) % kLayouts.size()] + "}";
    pipeline += "," + pass;
  }
  options.checksCode = !options.checksCode;
  expectPassesRight(pipeline, options);

  expectIdempotent(pass);
  expectIdempotent("nn-alter-op-layout");
}

/// The interpreter says which outputs read the element that is spoiled.
TEST_P(RandomGraph, KeepsABadValueLocal) {
  uint64_t seed = GetParam();
  // Every output reads all of its filter, even the taps that meet padding.
  auto data =
      llvm::filter_to_vector(model.entry.getArguments(), std::not_fn(isFilter));
  Tensor &input = inputs[data[seed % data.size()].getArgNumber()];
  std::vector<Tensor> clean = *nn::interpret(model.entry, inputs);
  auto place = static_cast<int64_t>(seed * seed) % input.size();
  std::vector<std::vector<Tensor>> others;
  constexpr std::array<double, 4> kBad{NAN, -INFINITY, 3e38, -1e7};
  for (double value : kBad) {
    input.set(place, value);
    others.push_back(*nn::interpret(model.entry, inputs));
  }
  input.set(place, kBad[seed / 3 % kBad.size()]);

  OwningOpRef<ModuleOp> module = model.module->clone();
  PassManager pm(&context);
  ASSERT_TRUE(succeeded(parsePassPipeline(
      "nn-use-integers,nn-fold-upsampling{always=true},"
      "nn-combine-parallel-conv{policy=always},nn-decompose-conv-transpose,"
      "nn-use-winograd{points=" +
          std::to_string(4 + 2 * (seed % 3)) + "}",
      pm)));
  ASSERT_TRUE(succeeded(pm.run(*module)));
  auto code = compileInMemory(*module, {.groupTiles = seed % 2 ? 0U : 3U});
  ASSERT_TRUE(succeeded(code)) << print(*module);
  std::vector<Tensor> results = (*code)->run(inputs)->vec();
  for (auto [number, result, reference] : llvm::enumerate(results, clean)) {
    for (const std::vector<Tensor> &other : others)
      for (int64_t i : llvm::seq(result.size()))
        if (other[number].get(i) != reference.get(i))
          result.set(i, reference.get(i));
    EXPECT_EQ(checkClose(result, reference), absl::OkStatus())
        << print(*model.module);
  }
}

TEST_P(RandomGraph, IsRaisedAgainFromLinalg) {
  uint64_t seed = GetParam();
  std::string pipeline = "convert-nn-to-linalg{lower-packs=true},";
  if (seed % 2)
    pipeline = std::string("nn-alter-op-layout{layout=") +
               kLayouts[seed / 2 % kLayouts.size()] + "}," + pipeline;
  if (seed % 5)
    pipeline = "nn-use-integers," + pipeline;
  if (seed % 3 == 0)
    pipeline += "linalg-generalize-named-ops,";
  Model raised = cloneModel(model);
  PassManager pm(&context);
  ASSERT_TRUE(succeeded(parsePassPipeline(pipeline + "nn-raise", pm)));
  ASSERT_TRUE(succeeded(pm.run(*raised.module))) << pipeline << "\n"
                                                 << print(*model.module);

  // What is left, such as a tensor of more than 8 axes, must still compile.
  FailureOr<std::vector<Tensor>> results;
  if (nn::findForeignOp(raised.entry)) {
    auto code = compileInMemory(*raised.module);
    ASSERT_TRUE(succeeded(code)) << print(*raised.module);
    results = (*code)->run(inputs)->vec();
  } else {
    results = nn::interpret(raised.entry, inputs);
  }
  FailureOr<std::vector<Tensor>> expected = nn::interpret(model.entry, inputs);
  ASSERT_TRUE(succeeded(results) && succeeded(expected));
  for (auto [result, reference] : llvm::zip_equal(*results, *expected))
    EXPECT_EQ(checkClose(result, reference), absl::OkStatus())
        << pipeline << "\n"
        << print(*model.module) << print(*raised.module);
}

static VerifyOptions getGpuOptions(uint64_t seed, const char *target) {
  VerifyOptions options;
  options.compile.target = target;
  if (seed % 2)
    options.compile.optimize.layout.layout =
        kLayouts[seed / 2 % kLayouts.size()];
  if (seed % 3 == 0)
    options.compile.groupTiles = 1 + seed % 7;
  return options;
}

TEST_P(RandomGraphOnGpu, MatchesTheInterpreter) {
  expectRight(getGpuOptions(GetParam(), "opencl"), "nn-optimize");
}

TEST_P(RandomGraphOnGpu, MatchesItOnCuda) {
  VerifyOptions options = getGpuOptions(GetParam(), "cuda");
  options.checksEachPass = false;
  for (const char *architecture : {"sm_75", "sm_80"}) {
    options.compile.gpuArchitecture = architecture;
    expectRight(options, architecture);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomGraph,
                         getSeeds("RELAYOUT_SEEDS", "0:150"),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Seeds, RandomGraphOnGpu,
                         getSeeds("RELAYOUT_GPU_SEEDS", "0:12"),
                         testing::PrintToStringParamName());
