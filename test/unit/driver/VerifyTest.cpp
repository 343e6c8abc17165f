//===- VerifyTest.cpp - Finding a pass that is wrong on purpose -----------===//

#include "tools/driver/Verify.h"
#include "relayout/dialects/nn/NN.h"
#include "tools/driver/TensorFile.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

#include <gmock/gmock.h>

using namespace mlir;
using namespace relayout;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// A model of one function, whose tensors are all float32.
namespace {
/// Swaps the operands of a difference with a product. That shows only on two
/// ops together.
struct WrongPass : PassWrapper<WrongPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(WrongPass)

  StringRef getArgument() const override { return "test-wrong"; }

protected:
  void runOnOperation() override {
    getOperation()->walk([](nn::SubOp op) {
      if (op.getLhs().getDefiningOp<nn::MulOp>())
        op->setOperands(SmallVector<Value>{op.getRhs(), op.getLhs()});
    });
  }
};

constexpr StringLiteral kModel = R"(
  !t = tensor<4xf32>
  func.func @main(%x: !t) -> !t {
    %w = arith.constant dense<[1.5, -2.5, 0.0, 4.5]> : !t
    %0 = nn.sin %x : (!t) -> !t loc("far before")
    %1 = nn.cos %0 : (!t) -> !t loc("before")
    %2 = nn.sub %1, %x : (!t, !t) -> !t loc("right")
    %3 = nn.mul %2, %w : (!t, !t) -> !t loc("product")
    %4 = nn.sub %3, %x : (!t, !t) -> !t loc("first wrong")
    %5 = nn.mul %4, %4 : (!t, !t) -> !t loc("square")
    %6 = nn.sub %5, %4 : (!t, !t) -> !t loc("second wrong")
    return %6 : !t
  })";

class Verify : public testing::Test {
protected:
  static void SetUpTestSuite() {
    registerTransformsPasses();
    PassRegistration<WrongPass>();
  }

  void SetUp() override {
    context.loadDialect<nn::NNDialect, func::FuncDialect>();
    OwningOpRef<ModuleOp> module =
        parseSourceString<ModuleOp>(kModel, &context);
    ASSERT_TRUE(module);
    model = *makeModel(std::move(module));
  }

  /// The mismatch that `pipeline` causes, which has no step if there is none.
  Mismatch findMismatch(const Model &checked, StringRef pipeline) {
    VerifyOptions options;
    options.checksCode = false;
    options.addPasses = [&](OpPassManager &pm) {
      return parsePassPipeline(pipeline, pm);
    };
    options.onRight = [&](StringRef step, std::optional<double>) {
      rightSteps.push_back(step.str());
    };
    FailureOr<std::optional<Mismatch>> outcome =
        verifyModel(checked, *readInputs(checked.inputs, {}), options);
    EXPECT_TRUE(succeeded(outcome));
    return succeeded(outcome) ? std::move(*outcome).value_or(Mismatch())
                              : Mismatch();
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  Model model;
  std::vector<std::string> rightSteps;
};
} // namespace

TEST_F(Verify, AcceptsRightPasses) {
  EXPECT_EQ(findMismatch(model, "cse,canonicalize").step, "");
  EXPECT_THAT(rightSteps, ElementsAre("cse", "canonicalize"));
}

TEST_F(Verify, NamesTheWrongPassAndTheFirstNode) {
  Mismatch mismatch = findMismatch(model, "cse,test-wrong,canonicalize");
  EXPECT_EQ(mismatch.step, "test-wrong");
  EXPECT_EQ(mismatch.node, "first wrong");
  EXPECT_THAT(mismatch.detail, HasSubstr("output 'output0'"));
  EXPECT_THAT(rightSteps, ElementsAre("cse"));
}

TEST_F(Verify, GivesASmallReproducerThatShowsTheFault) {
  Mismatch mismatch = findMismatch(model, "test-wrong");
  ASSERT_TRUE(mismatch.reproducer);
  Model reproducer = *makeModel(std::move(mismatch.reproducer));
  std::vector<std::string> names;
  for (Operation &op : reproducer.entry.getOps())
    names.push_back(op.getName().getStringRef().str());
  EXPECT_THAT(names,
              ElementsAre("arith.constant", "nn.mul", "nn.sub", "func.return"));
  EXPECT_EQ(findMismatch(reproducer, "test-wrong").step, "test-wrong");
}

TEST_F(Verify, LeavesTheModelsWeightsOutOfTheReproducer) {
  Mismatch mismatch = findMismatch(model, "test-wrong");
  ASSERT_TRUE(mismatch.reproducer);
  std::vector<float> weights;
  mismatch.reproducer->walk([&](arith::ConstantOp op) {
    llvm::append_range(
        weights, cast<DenseElementsAttr>(op.getValue()).getValues<float>());
  });
  EXPECT_THAT(weights, Not(Contains(testing::AnyOf(1.5F, -2.5F, 4.5F))));
  EXPECT_THAT(weights, ElementsAre(testing::Gt(0.0F), testing::Lt(0.0F), 0.0F,
                                   testing::Gt(0.0F)));
}
