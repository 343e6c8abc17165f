//===- PatternsTest.cpp - The patterns, in a caller's own driver ----------===//

#include "dialects/interpreter/Interpreter.h"
#include "relayout/dialects/nn/NN.h"
#include "relayout/passes/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace relayout;

static constexpr StringLiteral kScaledConvs = R"(
  !x = tensor<1x2x5xf32>
  !y = tensor<1x2x10xf32>
  !w = tensor<2x2x2xf32>
  func.func @main(%x: !x) -> !y {
    %w = arith.constant dense<[[[1., 2.], [3., -4.]], [[5., 6.], [-7., 8.]]]> : !w
    %s = arith.constant dense<[[2.0], [0.5]]> : tensor<2x1xf32>
    %0 = nn.conv %x, %w pads [1, 0] : (!x, !w) -> !x
    %1 = nn.mul %0, %s : (!x, tensor<2x1xf32>) -> !x
    %2 = nn.relu %1 : (!x) -> !x
    %3 = nn.conv_transpose %2, %w strides [2] : (!x, !w) -> !y
    return %3 : !y
  })";

namespace {
class Patterns : public testing::Test {
protected:
  void SetUp() override {
    context
        .loadDialect<affine::AffineDialect, func::FuncDialect,
                     linalg::LinalgDialect, math::MathDialect, nn::NNDialect>();
    module = parseSourceString<ModuleOp>(kScaledConvs, &context);
    ASSERT_TRUE(module);
    expected = interpret();
  }

  void apply() {
    ASSERT_TRUE(succeeded(applyPatternsGreedily(*module, std::move(patterns))));
    patterns.clear();
    ASSERT_TRUE(succeeded(verify(*module)));
  }

  template <typename Op>
  SmallVector<Op> find() {
    SmallVector<Op> found;
    module->walk([&](Op op) { found.push_back(op); });
    return found;
  }

  std::vector<Tensor> interpret() {
    return nn::interpret(find<func::FuncOp>()[0],
                         Tensor::random(ElementType::F32, {1, 2, 5}, 1))
        .value_or(std::vector<Tensor>());
  }

  void expectSameResult() {
    std::vector<Tensor> results = interpret();
    ASSERT_EQ(results.size(), 1U);
    for (int64_t i = 0; i < expected[0].size(); ++i)
      EXPECT_NEAR(results[0].get(i), expected[0].get(i), 1e-4);
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  RewritePatternSet patterns{&context};
  std::vector<Tensor> expected;
};
} // namespace

TEST_F(Patterns, RewriteTheGraphTogether) {
  populateFoldScalesPatterns(patterns);
  populateDispatchConvPatterns(patterns);
  populateDecomposeConvTransposePatterns(patterns);
  apply();
  EXPECT_TRUE(find<nn::ReluOp>()[0].getInput().getDefiningOp<nn::ConvOp>());
  EXPECT_TRUE(find<nn::ConvTransposeOp>().empty());
  for (nn::ConvOp conv : find<nn::ConvOp>())
    EXPECT_EQ(conv.getKind(), nn::ConvKind::Dense);
  expectSameResult();
}

TEST_F(Patterns, LowerAllButWhatIsKept) {
  populateNNToLinalgPatterns(patterns, llvm::IsaPred<nn::ReluOp>);
  apply();
  EXPECT_EQ(find<nn::LayoutOpInterface>().size(), 1U);
  EXPECT_EQ(find<nn::ReluOp>().size(), 1U);
}

TEST_F(Patterns, RaiseWhatTheyLowered) {
  populateNNToLinalgPatterns(patterns, llvm::IsaPred<nn::ConvTransposeOp>);
  apply();
  EXPECT_TRUE(find<nn::ConvOp>().empty());
  populateLinalgToNNPatterns(patterns);
  apply();
  EXPECT_TRUE(find<linalg::LinalgOp>().empty());
  expectSameResult();
}
