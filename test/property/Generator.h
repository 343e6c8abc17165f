//===- Generator.h - The rules that random networks grow by -----*- C++ -*-===//

#ifndef RELAYOUT_TEST_PROPERTY_GENERATOR_H
#define RELAYOUT_TEST_PROPERTY_GENERATOR_H

#include "dialects/nn/GraphBuilder.h"
#include "tools/driver/ModelFile.h"

#include <random>

namespace relayout {

/// A smaller result could be all cancellation, and a larger one is slow.
inline constexpr int64_t kFewestElements = 24, kMostElements = 12000;

class Generator {
public:
  Generator(mlir::MLIRContext *context, uint64_t seed)
      : engine(seed), builder(context) {}
  Model generate();

private:
  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(engine() % (most - least + 1));
  }
  bool oneIn(int64_t count) { return between(1, count) == 1; }
  template <typename T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[between(0, std::ssize(options) - 1)];
  }
  int64_t pickChannels() {
    return pick({1, 2, 3, 4, 5, 8, 8, 12, 16, 16, 17, 24, 32});
  }
  int64_t pickDivisor(int64_t number);
  int64_t pickAxis(mlir::Value x) {
    return oneIn(2) ? 1 : between(0, std::ssize(nn::getShape(x)) - 1);
  }

  mlir::Value input(const Shape &shape);
  mlir::Value weights(const Shape &shape, double scale = 1,
                      bool isPositive = false);
  mlir::Value operand(const Shape &shape) {
    return oneIn(5) ? input(shape) : weights(shape);
  }
  Window makeWindow(mlir::Value x, bool isTransposed, bool isPool);
  mlir::Value bytes(const Shape &shape, ElementType type, int64_t bits);

  mlir::Value
  conv(mlir::Value x, bool isTransposed,
       llvm::function_ref<mlir::Value(const Shape &)> makeKernel = nullptr);
  mlir::Value branches(mlir::Value x);
  mlir::Value pool(mlir::Value x);
  mlir::Value activation(mlir::Value x);
  mlir::Value arithmetic(mlir::Value x);
  mlir::Value integers(mlir::Value x);
  mlir::Value quantized(mlir::Value x);
  mlir::Value quantizedWeights();
  mlir::Value shortFloats(mlir::Value x);
  mlir::Value mixedPrecision(mlir::Value x);
  mlir::Value blankNorm();
  mlir::Value largeBlock();
  mlir::Value normalize(mlir::Value x);
  mlir::Value move(mlir::Value x);
  mlir::Value walkAlong(mlir::Value x);
  mlir::Value extend(mlir::Value x);

  std::mt19937_64 engine;
  mlir::OpBuilder builder;
  std::optional<nn::GraphBuilder> graph;
  mlir::Block *body = nullptr;
  llvm::SmallVector<mlir::Value> values;
};

} // namespace relayout

#endif // RELAYOUT_TEST_PROPERTY_GENERATOR_H
