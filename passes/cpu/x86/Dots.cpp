//===- Dots.cpp - The dot instructions of x86 -----------------------------===//

#include "passes/cpu/DotProducts.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace relayout;

Value DotBuilder::emitX86() {
  bool isAvx2 = lanes == instruction.columns;
  auto addProducts = [&](ValueRange shorts) {
    return sum = arith::AddIOp::create(
               b, sum,
               call(isAvx2 ? "llvm.x86.avx2.pmadd.wd"
                           : "llvm.x86.avx512.pmaddw.d.512",
                    32, shorts));
  };
  int width = 8 * static_cast<int>(byteWidth(instruction.weights));
  if (instruction.name == "vpdpbusd" || instruction.name == "vpdpwssd")
    return call(instruction.extension + Twine('.') + Twine(32 * lanes), 32,
                {sum, reinterpret(data, width), reinterpret(weights, width)});
  if (instruction.name == "vpmaddwd_i16")
    return addProducts({reinterpret(data, 16), reinterpret(weights, 16)});
  if (instruction.name.starts_with("vpmaddubsw")) {
    auto multiply = [&](Value x, Value w) {
      return call(isAvx2 ? "llvm.x86.avx2.pmadd.ub.sw"
                         : "llvm.x86.avx512.pmaddubs.w.512",
                  16, {reinterpret(x, 8), reinterpret(w, 8)});
    };
    Value shorts = multiply(data, weights);
    if (!second.empty())
      shorts = arith::AddIOp::create(b, shorts, multiply(second[0], second[1]));
    return addProducts(
        {shorts, createScalarOrSplatConstant(b, b.getLoc(), getType(16), 1)});
  }
  if (instruction.name != "vpmaddwd")
    return nullptr;
  addProducts(widen(/*takesOdd=*/false));
  return addProducts(widen(/*takesOdd=*/true));
}
