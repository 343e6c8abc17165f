//===- HostTest.cpp - Anything that verifies comes out verifying ----------===//
//
// RELAYOUT_HOST_SEEDS=FIRST:COUNT runs other modules than the default ones.
// With RELAYOUT_HOST_TRACE set, each pass is printed with its input before it
// runs, so the last lines before a crash are a test for relayout-opt.
//
//===----------------------------------------------------------------------===//

#include "dialects/interpreter/Interpreter.h"
#include "dialects/nn/Constants.h"
#include "relayout/dialects/nn/NN.h"
#include "relayout/passes/Gpu.h"
#include "relayout/passes/X86.h"
#include "test/property/RandomGraph.h"
#include "test/property/RandomHost.h"
#include "test/property/Seeds.h"
#include "tools/driver/TensorFile.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"
#include "mlir/Transforms/RegionUtils.h"

#include <random>

using namespace mlir;
using namespace relayout;

static std::string print(Operation *op) {
  std::string text;
  llvm::raw_string_ostream os(text);
  op->print(os, OpPrintingFlags().useLocalScope());
  return text;
}

static std::string printBystanders(ModuleOp module) {
  std::string text;
  for (Operation &op : module)
    if (op.hasAttr(kBystanderAttr))
      text += print(&op);
  return text;
}

static bool hasElidedWeights(ModuleOp module) {
  return module
      .walk([](arith::ConstantOp op) {
        return nn::getConstantAttr(op) && !nn::isReadableConstant(op)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

namespace {
class RandomHost : public testing::TestWithParam<uint64_t> {
protected:
  static void SetUpTestSuite() {
    registerPasses();
    registerX86Passes();
    registerGpuPasses();
    registerTransformsPasses();
  }

  void SetUp() override {
    DialectRegistry registry;
    registerFrontEndDialects(registry);
    context.appendDialectRegistry(registry);
    context.loadAllAvailableDialects();
    context.allowUnregisteredDialects();
    context.printOpOnDiagnostic(false);
    context.getDiagEngine().registerHandler([&](Diagnostic &diagnostic) {
      if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
        errors += diagnostic.str() + "\n";
    });

    graph = makeRandomGraph(&context, GetParam());
    Model copy = cloneModel(graph);
    module = std::move(copy.module);
    // The host's own ops then carry tensors in other layouts.
    if (engine() % 3 == 0)
      ASSERT_TRUE(succeeded(run(pickLayoutPass(), *module)));
    wrapInHost(copy.entry, engine());
    ASSERT_TRUE(succeeded(verify(*module))) << errors << print(*module);
  }

  std::string pick(std::initializer_list<const char *> options) {
    return options.begin()[engine() % options.size()];
  }

  std::string pickLayoutPass() {
    return "nn-alter-op-layout{layout=" +
           pick({"NHWC", "NCHW8c", "NCHW3c", "NCHW"}) + "}";
  }

  std::vector<std::string> listGraphPasses() {
    return {"nn-fold-constants",
            "nn-simplify",
            "nn-fold-scales",
            "nn-pack-weights{min-bytes=0}",
            "nn-use-integers",
            "nn-widen-weights",
            "nn-dispatch-conv",
            "nn-combine-parallel-conv{policy=always}",
            "nn-decompose-conv-transpose{algorithm=" +
                pick({"phases", "overlap-add"}) + "}",
            "nn-fold-upsampling{always=true}",
            "nn-use-winograd{points=" + pick({"0", "0", "4"}) + "}",
            "nn-unfold-conv{always=true}",
            "nn-alter-op-layout{target=" + pick({"x86-avx2", "iree"}) + "}",
            pickLayoutPass(),
            "convert-nn-to-linalg{" +
                pick({"", "lower-packs", "keep=nn.conv", "keep=nn.conv",
                      "keep=nn.conv,nn.pool,nn.relu,nn.add,nn.matmul"}) +
                "}",
            "convert-linalg-to-nn{" + pick({"", "everything"}) + "}",
            "nn-expose-layouts",
            "nn-unroll-loops"};
  }

  /// A pass that fails must say why. One that succeeds must leave valid IR, and
  /// report no error.
  LogicalResult run(const std::string &pipeline, ModuleOp target) {
    if (llvm::sys::Process::GetEnv("RELAYOUT_HOST_TRACE"))
      llvm::errs() << "// -----\n// " << pipeline << "\n" << target << "\n";
    history += pipeline + "\n";
    errors.clear();
    PassManager pm(&context);
    pm.enableVerifier(false);
    EXPECT_TRUE(succeeded(parsePassPipeline(pipeline, pm)));
    if (failed(pm.run(target))) {
      EXPECT_NE(errors, "") << history;
      return failure();
    }
    EXPECT_EQ(errors, "") << history;
    EXPECT_TRUE(succeeded(verify(target))) << errors << history;
    return failure(HasFailure());
  }

  /// Takes out what only the host understands, and raises the rest.
  void flatten(ModuleOp target) {
    ASSERT_TRUE(succeeded(run("nn-expose-layouts", target)));
    for (Operation &op : llvm::make_early_inc_range(target))
      if (op.getName().getStringRef() == "ml_program.subgraph")
        op.erase();
    IRRewriter rewriter(&context);
    for (Operation &op : target)
      std::ignore = eraseUnreachableBlocks(rewriter, op.getRegions());
    lowerHostOps(target);
    ASSERT_TRUE(succeeded(run("nn-raise", target))) << errors << history;
  }

  /// Compares `@main` with the graph, if it can be brought back to one.
  void expectSameResults(ModuleOp changed) {
    OwningOpRef<ModuleOp> plain = changed.clone();
    ASSERT_NO_FATAL_FAILURE(flatten(*plain));
    auto entry = plain->lookupSymbol<func::FuncOp>("main");
    entry.walk([&](cf::AssertOp check) {
      EXPECT_FALSE(matchPattern(check.getArg(), m_Zero())) << history;
    });
    if (nn::findForeignOp(entry) || hasElidedWeights(*plain))
      return;
    std::vector<Tensor> inputs = *readInputs(graph.inputs, {});
    auto expected = nn::interpret(graph.entry, inputs),
         results = nn::interpret(entry, inputs);
    ASSERT_TRUE(succeeded(expected) && succeeded(results)) << errors;
    for (auto [result, reference] : llvm::zip_equal(*results, *expected))
      EXPECT_EQ(checkClose(result, reference), absl::OkStatus()) << history;
    RecordProperty("interpreted", 1);
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::mt19937_64 engine{GetParam()};
  Model graph;
  OwningOpRef<ModuleOp> module;
  std::string errors, history;
};
} // namespace

TEST_P(RandomHost, TakesTheGraphPassesInAnyOrder) {
  std::vector<std::string> passes = listGraphPasses();
  llvm::append_range(passes, listGraphPasses());
  llvm::shuffle(passes.begin(), passes.end(), engine);
  std::string bystanders = printBystanders(*module);
  for (const std::string &pass : passes)
    ASSERT_TRUE(succeeded(run(pass, *module))) << errors << history;
  EXPECT_EQ(printBystanders(*module), bystanders) << history;
  expectSameResults(*module);
}

TEST_P(RandomHost, TakesThePipelinesInAnyOrder) {
  // Narrow weights change the results, so they have no place in the other test.
  std::vector<std::string> passes{"nn-optimize", "nn-raise",
                                  "nn-narrow-weights",
                                  "nn-expose-layouts,canonicalize"};
  for (int round = 0; round < 2; ++round) {
    llvm::shuffle(passes.begin(), passes.end(), engine);
    for (const std::string &pass : passes)
      ASSERT_TRUE(succeeded(run(pass, *module))) << errors << history;
  }
  ASSERT_TRUE(succeeded(run("convert-nn-to-linalg", *module))) << errors;
  module->walk([&](Operation *op) {
    EXPECT_FALSE(isa_and_present<nn::NNDialect>(op->getDialect())) << history;
  });
}

/// These passes refuse what cannot become kernels, such as a branch.
TEST_P(RandomHost, IsLoweredOrRefused) {
  bool isGpu = engine() % 3 == 0;
  std::vector<std::string> passes{
      "convert-nn-to-linalg",
      "nn-form-kernels",
      "nn-fuse-kernels",
      isGpu ? "nn-group-gpu-stages" : "nn-group-stages",
      "nn-simplify-kernels",
      isGpu ? "nn-split-reductions" : "nn-simplify-kernels",
      "nn-plan-memory",
      "nn-pack-bytes",
      "nn-share-kernels",
      isGpu ? "nn-schedule-gpu" : "nn-schedule-x86",
      isGpu ? "nn-lower-gpu-kernels" : "nn-lower-x86-kernels"};
  if (engine() % 3 == 0)
    ASSERT_NO_FATAL_FAILURE(flatten(*module));
  std::vector<std::string> strays = listGraphPasses();
  llvm::append_range(strays, passes);
  for (const std::string &pass : passes) {
    OwningOpRef<ModuleOp> copy = module->clone();
    std::ignore = run(strays[engine() % strays.size()], *copy);
    if (failed(run(pass, *module)) || failed(run(pass, *module)))
      return;
  }
  RecordProperty("lowered", 1);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomHost,
                         getSeeds("RELAYOUT_HOST_SEEDS", "0:100"),
                         testing::PrintToStringParamName());
