//===- DotProducts.cpp - The instructions of kernel.dot -------------------===//

#include "passes/cpu/DotProducts.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

static int64_t countLanes(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

VectorType DotBuilder::getType(int width) const {
  return VectorType::get(32 * lanes / width, b.getIntegerType(width));
}

Value DotBuilder::reinterpret(Value value, int width) {
  return vector::BitCastOp::create(b, getType(width), value);
}

Value DotBuilder::call(const Twine &intrinsic, int width,
                       ValueRange arguments) {
  return LLVM::CallIntrinsicOp::create(b, getType(width),
                                       b.getStringAttr(intrinsic), arguments)
      .getResult(0);
}

std::array<Value, 2> DotBuilder::widen(bool takesOdd) {
  auto constant = [&](int64_t value) {
    return createScalarOrSplatConstant(b, b.getLoc(), getType(16), value);
  };
  Value x = reinterpret(data, 16), w = reinterpret(weights, 16);
  if (takesOdd) {
    x = arith::ShRUIOp::create(b, x, constant(8));
  } else {
    x = arith::AndIOp::create(b, x, constant(0xff));
    w = arith::ShLIOp::create(b, w, constant(8));
  }
  return {x, arith::ShRSIOp::create(b, w, constant(8))};
}

Value relayout::emitDot(ImplicitLocOpBuilder &b, DotOp op,
                        ValueRange operands) {
  const DotInstruction &dot = op.getInstruction();
  auto emitOn = [&](function_ref<Value(Value)> change) {
    return emitDot(b, op, llvm::map_to_vector(operands, change));
  };
  if (!isa<VectorType>(operands[0].getType()))
    return vector::ExtractOp::create(
        b, emitOn([&](Value scalar) -> Value {
          return vector::BroadcastOp::create(
              b, VectorType::get(dot.columns, scalar.getType()), scalar);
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
  if (lanes < dot.columns)
    return take(
        emitOn([&](Value vector) { return take(vector, 0, dot.columns); }), 0,
        lanes);
  if (std::cmp_less_equal(lanes, op.getLanes()))
    return DotBuilder{b, dot, lanes, operands[0], operands[1], operands[2]}
        .emitX86();
  Value low = emitOn([&](Value vector) { return take(vector, 0, half); });
  Value high = emitOn([&](Value vector) { return take(vector, half, half); });
  return vector::ShuffleOp::create(b, low, high,
                                   llvm::to_vector(llvm::seq(lanes)));
}

bool relayout::usesExtension(Operation *root) {
  return root
      ->walk([](LLVM::CallIntrinsicOp call) {
        for (const DotInstruction &dot : DotInstruction::getAll())
          if (!dot.extension.empty() &&
              call.getIntrin().starts_with(dot.extension))
            return WalkResult::interrupt();
        return WalkResult::advance();
      })
      .wasInterrupted();
}
