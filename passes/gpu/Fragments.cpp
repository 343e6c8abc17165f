//===- Fragments.cpp - Matrices that a warp holds -------------------------===//
//
// The gpu dialect's subgroup ops serve for f16 and bytes. They have no bf16,
// and their stores do not say that a fragment is one of TF32, which has a shape
// of its own. So those two call the intrinsics that the ops would become.
//
//===----------------------------------------------------------------------===//

#include "passes/gpu/Fragments.h"

#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace relayout;

static Value castTo(ImplicitLocOpBuilder &b, Type type, Value value) {
  return value.getType() == type
             ? value
             : UnrealizedConversionCastOp::create(b, type, value).getResult(0);
}

/// The struct of registers that a fragment is, or that it becomes.
static LLVM::LLVMStructType getRegisterType(Type fragment) {
  auto matrix = dyn_cast<gpu::MMAMatrixType>(fragment);
  return cast<LLVM::LLVMStructType>(matrix ? convertMMAToLLVMType(matrix)
                                           : fragment);
}

static SmallVector<Value> listRegisters(ImplicitLocOpBuilder &b,
                                        Value fragment) {
  LLVM::LLVMStructType type = getRegisterType(fragment.getType());
  Value whole = castTo(b, type, fragment);
  return llvm::map_to_vector(
      llvm::seq<int64_t>(type.getBody().size()), [&](int64_t place) -> Value {
        return LLVM::ExtractValueOp::create(b, whole, place);
      });
}

Value relayout::mapRegisters(ImplicitLocOpBuilder &b, ValueRange fragments,
                             function_ref<Value(ValueRange)> change) {
  auto all = llvm::map_to_vector(
      fragments, [&](Value fragment) { return listRegisters(b, fragment); });
  Value result =
      LLVM::PoisonOp::create(b, getRegisterType(fragments[0].getType()));
  for (int64_t place = 0; place < std::ssize(all[0]); ++place) {
    auto same = llvm::map_to_vector(
        all, [&](ArrayRef<Value> own) { return own[place]; });
    result = LLVM::InsertValueOp::create(b, result, change(same), place);
  }
  return castTo(b, fragments[0].getType(), result);
}

namespace {
class SubgroupFragments final : public Fragments {
public:
  SubgroupFragments(ImplicitLocOpBuilder &b, const DotInstruction &dot)
      : b(b), dot(dot) {}

  Value makeZeroSums() override {
    Type sum = isFloat(dot.data) ? Type(b.getF32Type()) : b.getI32Type();
    return gpu::SubgroupMmaConstantMatrixOp::create(
        b, gpu::MMAMatrixType::get({dot.rows, dot.columns}, sum, "COp"),
        arith::ConstantOp::create(b, b.getZeroAttr(sum)));
  }
  Value load(Role role, Place place) override {
    Type element = isFloat(dot.data) ? Type(b.getF16Type())
                                     : b.getIntegerType(8, /*isSigned=*/true);
    auto type =
        role.isLeft
            ? gpu::MMAMatrixType::get({dot.rows, dot.depth}, element, "AOp")
            : gpu::MMAMatrixType::get({dot.depth, dot.columns}, element, "BOp");
    return gpu::SubgroupMmaLoadMatrixOp::create(
        b, type, place.buffer, place.index, b.getIndexAttr(place.pitch),
        getTransposition(role));
  }
  Value multiply(std::array<Role, 2> roles, Value left, Value right,
                 Value sums) override {
    return gpu::SubgroupMmaComputeOp::create(b, sums.getType(), left, right,
                                             sums, getTransposition(roles[0]),
                                             getTransposition(roles[1]));
  }
  void store(Value sums, Place place) override {
    gpu::SubgroupMmaStoreMatrixOp::create(b, sums, place.buffer, place.index,
                                          b.getIndexAttr(place.pitch),
                                          UnitAttr());
  }

private:
  UnitAttr getTransposition(Role role) {
    return role.isTransposed ? b.getUnitAttr() : nullptr;
  }

  ImplicitLocOpBuilder &b;
  const DotInstruction &dot;
};

class IntrinsicFragments final : public Fragments {
public:
  IntrinsicFragments(ImplicitLocOpBuilder &b, const DotInstruction &dot)
      : b(b), isTf32(dot.data == ElementType::F32),
        prefix(("llvm.nvvm.wmma.m16n16k" + Twine(dot.depth) + ".").str()),
        suffix(isTf32 ? ".tf32" : ".bf16") {}

  Value makeZeroSums() override {
    return LLVM::ZeroOp::create(b, getStruct(8, b.getF32Type()));
  }
  Value load(Role role, Place place) override {
    Value fragment = call(prefix + (role.isLeft ? "load.a." : "load.b.") +
                              getLayout(role) + ".stride" + suffix,
                          getStruct(4, b.getI32Type()),
                          {getPointer(place), getPitch(place)});
    if (!isTf32)
      return fragment;
    return mapRegisters(b, fragment, [&](ValueRange bits) {
      Value number = arith::BitcastOp::create(b, b.getF32Type(), bits[0]);
      return call("llvm.nvvm.f2tf32.rna", b.getI32Type(), number);
    });
  }
  Value multiply(std::array<Role, 2> roles, Value left, Value right,
                 Value sums) override {
    SmallVector<Value> operands;
    for (Value fragment : {left, right, sums})
      operands.append(listRegisters(b, fragment));
    return call(prefix + "mma." + getLayout(roles[0]) + "." +
                    getLayout(roles[1]) + suffix,
                sums.getType(), operands);
  }
  void store(Value sums, Place place) override {
    SmallVector<Value> operands{getPointer(place)};
    operands.append(listRegisters(b, sums));
    operands.push_back(getPitch(place));
    LLVM::CallIntrinsicOp::create(
        b, b.getStringAttr(prefix + "store.d.row.stride.f32"), operands);
  }

private:
  static const char *getLayout(Role role) {
    return role.isTransposed ? "col" : "row";
  }
  Type getStruct(size_t count, Type type) {
    return LLVM::LLVMStructType::getLiteral(b.getContext(),
                                            SmallVector<Type>(count, type));
  }
  Value call(const std::string &name, Type result, ValueRange operands) {
    return LLVM::CallIntrinsicOp::create(b, result, b.getStringAttr(name),
                                         operands)
        .getResult(0);
  }
  Value getPitch(Place place) {
    return arith::ConstantIntOp::create(b, place.pitch, 32);
  }
  Value getPointer(Place place) {
    auto toInteger = [&](Value index) -> Value {
      return arith::IndexCastOp::create(b, b.getI64Type(), index);
    };
    auto pointer = b.getType<LLVM::LLVMPointerType>(
        static_cast<unsigned>(NVVM::NVVMMemorySpace::Shared));
    Value start = LLVM::IntToPtrOp::create(
        b, pointer,
        toInteger(
            memref::ExtractAlignedPointerAsIndexOp::create(b, place.buffer)));
    return LLVM::GEPOp::create(b, pointer, getElementTypeOrSelf(place.buffer),
                               start, ValueRange{toInteger(place.index)});
  }

  ImplicitLocOpBuilder &b;
  bool isTf32;
  std::string prefix, suffix;
};
} // namespace

std::unique_ptr<Fragments> Fragments::create(ImplicitLocOpBuilder &b,
                                             const DotInstruction &dot) {
  if (dot.data == ElementType::BF16 || dot.data == ElementType::F32)
    return std::make_unique<IntrinsicFragments>(b, dot);
  return std::make_unique<SubgroupFragments>(b, dot);
}
