//===- DotProducts.cpp - The instructions of kernel.dot -------------------===//

#include "passes/cpu/DotProducts.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

static constexpr StringLiteral kVnni = "llvm.x86.avx512.vpdpbusd.";
/// The sums in a register of AVX2.
static constexpr int64_t kFewestLanes = 8;

static int64_t countLanes(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

/// `operands` each fill one register.
static Value emitWhole(ImplicitLocOpBuilder &b, X86Dot method,
                       ValueRange operands) {
  Value sum = operands[0];
  int64_t bits = 32 * countLanes(sum);
  bool isAvx2 = countLanes(sum) == kFewestLanes;
  auto lanesOf = [&](int width) {
    return VectorType::get(bits / width, b.getIntegerType(width));
  };
  auto read = [&](unsigned operand, int width) -> Value {
    return vector::BitCastOp::create(b, lanesOf(width), operands[operand]);
  };
  auto call = [&](const Twine &name, int width, ValueRange arguments) {
    return LLVM::CallIntrinsicOp::create(b, lanesOf(width),
                                         b.getStringAttr(name), arguments)
        .getResult(0);
  };
  auto shorts = [&](int64_t value) {
    return createScalarOrSplatConstant(b, b.getLoc(), lanesOf(16), value);
  };
  auto addProducts = [&](Value x, Value y) {
    sum = arith::AddIOp::create(
        b, sum,
        call(isAvx2 ? "llvm.x86.avx2.pmadd.wd" : "llvm.x86.avx512.pmaddw.d.512",
             32, {x, y}));
  };
  int width = method == X86Dot::Widened ? 16 : 8;
  Value data = read(1, width), weights = read(2, width);
  if (method == X86Dot::Vnni)
    return call(kVnni + Twine(bits), 32, {sum, data, weights});
  if (method == X86Dot::Pairs) {
    Value pairs = call(isAvx2 ? "llvm.x86.avx2.pmadd.ub.sw"
                              : "llvm.x86.avx512.pmaddubs.w.512",
                       16, {data, weights});
    addProducts(pairs, shorts(1));
    return sum;
  }
  // The even bytes, and then the odd ones.
  Value byte = shorts(8), even = arith::AndIOp::create(b, data, shorts(0xff));
  addProducts(even, arith::ShRSIOp::create(
                        b, arith::ShLIOp::create(b, weights, byte), byte));
  Value odd = arith::ShRUIOp::create(b, data, byte);
  addProducts(odd, arith::ShRSIOp::create(b, weights, byte));
  return sum;
}

Value relayout::emitDot(ImplicitLocOpBuilder &b, DotOp op,
                        ValueRange operands) {
  auto emitOn = [&](function_ref<Value(Value)> change) {
    return emitDot(b, op, llvm::map_to_vector(operands, change));
  };
  if (!isa<VectorType>(operands[0].getType()))
    return vector::ExtractOp::create(
        b, emitOn([&](Value scalar) -> Value {
          return vector::BroadcastOp::create(
              b, VectorType::get(kFewestLanes, scalar.getType()), scalar);
        }),
        0);

  // Takes `count` lanes from `first`, and starts again at the end.
  auto take = [&](Value vector, int64_t first, int64_t count) -> Value {
    return vector::ShuffleOp::create(
        b, vector, vector,
        llvm::map_to_vector(llvm::seq(count), [&](int64_t lane) {
          return (first + lane) % countLanes(vector);
        }));
  };
  int64_t lanes = countLanes(operands[0]), half = lanes / 2;
  if (lanes < kFewestLanes)
    return take(
        emitOn([&](Value vector) { return take(vector, 0, kFewestLanes); }), 0,
        lanes);
  if (std::cmp_less_equal(lanes, op.getLanes()))
    return emitWhole(b, op.getMethod(), operands);
  Value low = emitOn([&](Value vector) { return take(vector, 0, half); });
  Value high = emitOn([&](Value vector) { return take(vector, half, half); });
  return vector::ShuffleOp::create(b, low, high,
                                   llvm::to_vector(llvm::seq(lanes)));
}

bool relayout::usesVnni(Operation *root) {
  return root
      ->walk([](LLVM::CallIntrinsicOp call) {
        return call.getIntrin().starts_with(kVnni) ? WalkResult::interrupt()
                                                   : WalkResult::advance();
      })
      .wasInterrupted();
}
