//===- Dots.cpp - The dot instructions of AArch64 -------------------------===//

#include "passes/cpu/DotProducts.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace relayout;

Value DotBuilder::emitAArch64() {
  auto multiply = [&](StringRef intrinsic, Value x, Value w) {
    return sum =
               call(intrinsic, 32, {sum, reinterpret(x, 8), reinterpret(w, 8)});
  };
  auto row = data.getDefiningOp<vector::BroadcastOp>();
  // Only the last factor of sdot can come from a lane.
  if (instruction.name == "sdot" && row)
    std::swap(data, weights);
  if (instruction.name == "sdot" || instruction.name == "usdot")
    return multiply(instruction.extension, data, weights);
  if (instruction.name == "usmmla" && row) {
    // A row alone is the first of two for columns 0 and 1, and the second for
    // columns 2 and 3. The other row is zero.
    Value x = row.getSource(), zero = arith::ConstantIntOp::create(b, 0, 64);
    for (int64_t half : {0, 1})
      multiply(instruction.extension,
               vector::FromElementsOp::create(
                   b, VectorType::get(2, x.getType()),
                   ValueRange{half ? zero : x, half ? x : zero}),
               vector::ShuffleOp::create(b, weights, weights,
                                         Shape{2 * half, 2 * half + 1}));
    return sum;
  }
  if (instruction.name == "usmmla") {
    // Each lane has its own data, so usdot takes one half of a word at a time.
    auto take = [&](Value words, int64_t half) -> Value {
      Value halves = vector::BitCastOp::create(
          b, VectorType::get(2 * lanes, b.getI32Type()), words);
      return vector::ShuffleOp::create(
          b, halves, halves, Shape{half, half + 2, half + 4, half + 6});
    };
    for (int64_t half : {0, 1}) {
      Value x = take(data, half);
      multiply(DotInstruction::find("usdot")->extension, x,
               take(weights, half));
    }
    return sum;
  }
  if (instruction.name != "sadalp")
    return nullptr;
  // No product of two bytes overflows 16 bits.
  for (bool takesOdd : {false, true}) {
    auto [x, w] = widen(takesOdd);
    Value products = arith::MulIOp::create(b, x, w);
    sum = arith::AddIOp::create(b, sum,
                                call("llvm.aarch64.neon.saddlp", 32, products));
  }
  return sum;
}
