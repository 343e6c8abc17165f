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
  if (std::cmp_less_equal(lanes, op.getLanes())) {
    DotBuilder builder{b,
                       dot,
                       lanes,
                       operands[0],
                       operands[1],
                       operands[2],
                       operands.drop_front(3)};
    Value sum = builder.emitX86();
    return sum ? sum : builder.emitAArch64();
  }
  Value low = emitOn([&](Value vector) { return take(vector, 0, half); });
  Value high = emitOn([&](Value vector) { return take(vector, half, half); });
  return vector::ShuffleOp::create(b, low, high,
                                   llvm::to_vector(llvm::seq(lanes)));
}

void relayout::swapHalves(ImplicitLocOpBuilder &b, Value &first,
                          Value &second) {
  Value low = vector::ShuffleOp::create(b, first, second, Shape{0, 1, 4, 5});
  second = vector::ShuffleOp::create(b, first, second, Shape{2, 3, 6, 7});
  first = low;
}

void relayout::emitDotOfRows(ImplicitLocOpBuilder &b,
                             const DotInstruction &instruction,
                             MutableArrayRef<Value> sums, Value data,
                             Value weights) {
  DotBuilder builder{b, instruction, instruction.columns};
  for (int64_t half : {0, 1}) {
    Value columns = vector::ShuffleOp::create(b, weights, weights,
                                              Shape{2 * half, 2 * half + 1});
    sums[half] = builder.call(instruction.extension, 32,
                              {sums[half], builder.reinterpret(data, 8),
                               builder.reinterpret(columns, 8)});
  }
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
