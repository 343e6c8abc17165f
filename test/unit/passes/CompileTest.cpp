//===- CompileTest.cpp - Compiling as a library ---------------------------===//

#include "relayout/dialects/nn/Interpreter.h"
#include "relayout/dialects/nn/NN.h"
#include "relayout/passes/Backend.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"

#include <gmock/gmock.h>

using namespace mlir;
using namespace relayout;
using testing::HasSubstr;

static constexpr StringLiteral kOpenBatch = R"(
  !x = tensor<?x2x5xf32>
  func.func @main(%x: !x) -> !x {
    %w = arith.constant dense<[[[1.], [3.]], [[5.], [-7.]]]> : tensor<2x2x1xf32>
    %y = nn.conv %x, %w : (!x, tensor<2x2x1xf32>) -> !x
    return %y : !x
  })";

namespace {
/// Wants channels last, and has the back end that it is given.
struct OtherTarget : Target {
  OtherTarget(std::string name, std::shared_ptr<const Backend> backend)
      : ownName(std::move(name)), ownBackend(std::move(backend)) {}

  std::string name() const override { return ownName; }
  std::shared_ptr<const Backend> backend() const override { return ownBackend; }
  std::vector<Layout> dataLayouts(int rank) const override {
    return {Layout::channelsLast(rank)};
  }
  std::vector<Layout> kernelLayouts(const Workload &workload, const Layout &,
                                    const Layout &) const override {
    return {Layout::plain(std::ssize(workload.shapes[1]),
                          Layout::Notation::Kernel)};
  }
  double cost(const Workload &, const Layouts &) const override { return 1; }
  double transformCost(const Shape &, const Layout &,
                       const Layout &) const override {
    return 1;
  }

  std::string ownName;
  std::shared_ptr<const Backend> ownBackend;
};

/// Its assembly is the optimized module.
struct PrintingBackend : Backend {
  void addPlanningPasses(OpPassManager &,
                         const CompileOptions &) const override {}
  void addLoweringPasses(OpPassManager &,
                         const CompileOptions &) const override {}
  FailureOr<std::vector<std::string>> emit(Model &model, const CompileOptions &,
                                           EmitKind) const override {
    std::string text;
    llvm::raw_string_ostream(text) << *model.module;
    return std::vector{text};
  }
  bool canEmit(EmitKind kind) const override {
    return kind == EmitKind::Assembly;
  }
  std::string getInstructionSet(const CompileOptions &) const override {
    return "none";
  }
};

class Compile : public testing::Test {
protected:
  void SetUp() override {
    DialectRegistry registry;
    registerCompilerDialects(registry);
    nn::registerTarget(registry,
                       std::make_shared<OtherTarget>(
                           "reusing", *Backend::getBuiltIn("x86-avx2")));
    nn::registerTarget(registry,
                       std::make_shared<OtherTarget>(
                           "printing", std::make_shared<PrintingBackend>()));
    nn::registerTarget(registry,
                       std::make_shared<OtherTarget>("bare", nullptr));
    context.appendDialectRegistry(registry);
    context.getDiagEngine().registerHandler(
        [this](Diagnostic &diagnostic) { errors += diagnostic.str(); });
    module = parseSourceString<ModuleOp>(kOpenBatch, &context);
    ASSERT_TRUE(module) << errors;
  }

  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  std::string errors;
};
} // namespace

TEST_F(Compile, RunsAnyBatchAsTheInterpreterDoes) {
  for (const char *target : {"host", "reusing"}) {
    auto code = compileInMemory(*module, {.target = target, .threads = 2});
    ASSERT_TRUE(succeeded(code)) << errors;
    for (int64_t batch : {3, 1}) {
      Tensor x = Tensor::random(ElementType::F32, {batch, 2, 5}, batch);
      auto expected =
          nn::interpret(module->lookupSymbol<func::FuncOp>("main"), x);
      auto results = (*code)->run(x);
      ASSERT_TRUE(succeeded(expected) && succeeded(results)) << errors;
      EXPECT_EQ(checkClose(results->front(), expected->front()),
                absl::OkStatus());
    }
  }
}

TEST_F(Compile, RefusesTensorsThatDoNotFit) {
  auto code =
      compileInMemory(*module, {.inputShapes = {{"input0", {4, 2, 5}}}});
  ASSERT_TRUE(succeeded(code)) << errors;
  EXPECT_TRUE(failed((*code)->run(Tensor(ElementType::F32, {1, 2, 5}))));
  EXPECT_THAT(errors,
              HasSubstr("must be float32 [4, 2, 5], not float32 [1, 2, 5]"));
  EXPECT_TRUE(failed((*code)->run(nullptr, nullptr, 1)));
  EXPECT_THAT(errors, HasSubstr("a tensor is null"));
}

TEST_F(Compile, UsesATargetsOwnBackEnd) {
  SmallString<128> path;
  ASSERT_FALSE(llvm::sys::fs::createTemporaryFile("model", "s", path));
  llvm::FileRemover remover(path);
  ASSERT_TRUE(succeeded(
      compileToFile(*module, {.target = "printing"}, EmitKind::Assembly, path)))
      << errors;
  EXPECT_THAT((*llvm::MemoryBuffer::getFile(path))->getBuffer().str(),
              HasSubstr("as <NWC>"));

  EXPECT_TRUE(failed(compileInMemory(*module, {.target = "printing"})));
  EXPECT_THAT(errors, HasSubstr("cannot emit this kind of file"));
  EXPECT_TRUE(failed(compileInMemory(*module, {.target = "bare"})));
  EXPECT_THAT(errors, HasSubstr("target 'bare' has no back end"));
}
