//===- ConstantsTest.cpp - Between attributes and host tensors ------------===//

#include "dialects/nn/Constants.h"
#include "test/unit/Matchers.h"

#include "mlir/AsmParser/AsmParser.h"

using namespace mlir;
using namespace relayout;
using enum ElementType;

static StringRef bytesOf(const Tensor &tensor) {
  return {tensor.data(), static_cast<size_t>(tensor.byteSize())};
}

static absl::StatusOr<Tensor> parseTensor(StringRef text) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  return nn::toTensor(cast<ElementsAttr>(parseAttribute(text, &context)));
}

TEST(Constants, RoundTripInEveryType) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  for (ElementType type : {Bool, U8, I32, I64, F16, BF16, F32, F64}) {
    for (const Shape &shape : {Shape{}, {2, 3}, {10, 13}}) {
      Tensor tensor = Tensor::random(type, shape, /*seed=*/1);
      Tensor read = nn::toTensor(nn::toAttr(&context, tensor)).value();
      EXPECT_EQ(read.type(), type);
      EXPECT_EQ(read.shape(), shape);
      EXPECT_EQ(bytesOf(read), bytesOf(tensor)) << toString(type);
    }
  }
}

TEST(Constants, OnlyLargeOnesAreResources) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  EXPECT_TRUE(isa<DenseElementsAttr>(nn::toAttr(&context, Tensor(F32, {64}))));
  EXPECT_TRUE(
      isa<DenseResourceElementsAttr>(nn::toAttr(&context, Tensor(F32, {65}))));
}

TEST(Constants, ASplatFillsItsTensor) {
  Tensor floats = parseTensor("dense<1.5> : tensor<2x3xf16>").value();
  Tensor flags = parseTensor("dense<true> : tensor<2x3xi1>").value();
  for (int64_t i = 0; i < 6; ++i) {
    EXPECT_EQ(floats.get(i), 1.5);
    EXPECT_EQ(flags.get(i), 1);
  }
}

TEST(Constants, MayBeSparse) {
  Tensor listed =
      *parseTensor("sparse<[[1, 0], [0, 1]], [3.0, 5.0]> : tensor<2x2xf32>");
  Tensor shared = *parseTensor("sparse<[[1, 0], [0, 1]], 7> : tensor<2x2xi8>");
  Tensor empty = *parseTensor("sparse<> : tensor<2x2xf16>");
  for (int64_t i = 0; i < 4; ++i) {
    EXPECT_EQ(listed.get(i), (std::array{0, 5, 3, 0})[i]);
    EXPECT_EQ(shared.get(i), (std::array{0, 7, 7, 0})[i]);
    EXPECT_EQ(empty.get(i), 0);
  }
}

TEST(Constants, SayWhyTheyCannotBeRead) {
  EXPECT_THAT(parseTensor("dense<1> : tensor<2xi4>").status(),
              failsWith("element type is not supported"));
  EXPECT_THAT(parseTensor("dense_resource<lost> : tensor<2xf32>").status(),
              failsWith("resource 'lost' has no data"));
  EXPECT_THAT(parseTensor("dense<1.0> : tensor<65536x65536xf32>").status(),
              failsWith("within 2147483647 elements"));
}
