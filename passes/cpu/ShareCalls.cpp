//===- ShareCalls.cpp - Handing calls to the run-time support -------------===//
//
// Other threads must be able to make a call. So its arguments go to the stack,
// and the run-time support gets a function that takes them from there:
//
//   llvm.call @kernel(%x, %y, %c0, %c1) {kernel.call = 7}
//
// becomes
//
//   arguments[0] = %x, arguments[1] = %y
//   llvm.call @relayoutRunKernel(%threads, @kernel_unpack, arguments, 7)
//
//===----------------------------------------------------------------------===//

#include "passes/cpu/LowerCalls.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace relayout;

namespace {
class CallSharer {
public:
  explicit CallSharer(ModuleOp module)
      : symbols(module), b(module.getLoc(), module.getContext()),
        pointer(b.getType<LLVM::LLVMPointerType>()) {}

  void run(LLVM::LLVMFuncOp caller);

private:
  /// Each argument is a pointer or a size, and so takes one word.
  Value getWord(Value words, size_t number) {
    return LLVM::GEPOp::create(b, pointer, b.getI64Type(), words,
                               LLVM::GEPArg(static_cast<int32_t>(number)));
  }
  Value constant(int64_t value) {
    return LLVM::ConstantOp::create(b, b.getI64IntegerAttr(value));
  }
  LLVM::LLVMFuncOp getFunction(const Twine &name, ArrayRef<Type> inputs);
  LLVM::LLVMFuncOp getUnpacker(LLVM::CallOp call, size_t packed);

  SymbolTable symbols;
  ImplicitLocOpBuilder b;
  Type pointer;
};
} // namespace

/// The leading arguments of a marked call, which are the same for all threads.
/// The others are the parameters of a `runtime::Kernel` or `runtime::Tiles`.
static OperandRange getPacked(LLVM::CallOp call) {
  return call.getArgOperands().drop_back(call->hasAttr(kTilesCallAttr) ? 4 : 2);
}

LLVM::LLVMFuncOp CallSharer::getFunction(const Twine &name,
                                         ArrayRef<Type> inputs) {
  if (auto known = symbols.lookup<LLVM::LLVMFuncOp>(name.str()))
    return known;
  OpBuilder detached(b.getContext());
  auto function = LLVM::LLVMFuncOp::create(
      detached, b.getLoc(), name.str(),
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(), inputs));
  symbols.insert(function);
  return function;
}

LLVM::LLVMFuncOp CallSharer::getUnpacker(LLVM::CallOp call, size_t packed) {
  SmallVector<Type> inputs{pointer};
  llvm::append_range(inputs,
                     call.getArgOperands().drop_front(packed).getTypes());
  LLVM::LLVMFuncOp unpacker =
      getFunction(*call.getCallee() + "_unpack", inputs);
  if (!unpacker.empty())
    return unpacker;
  unpacker.setLinkage(LLVM::Linkage::Internal);
  OpBuilder::InsertionGuard restore(b);
  b.setInsertionPointToStart(unpacker.addEntryBlock(b));
  SmallVector<Value> arguments;
  for (auto [number, value] : llvm::enumerate(getPacked(call)))
    arguments.push_back(LLVM::LoadOp::create(
        b, value.getType(), getWord(unpacker.getArgument(0), number)));
  llvm::append_range(arguments, unpacker.getArguments().drop_front());
  LLVM::CallOp::create(b, call.getCalleeFunctionType(), *call.getCallee(),
                       arguments);
  LLVM::ReturnOp::create(b, ValueRange());
  return unpacker;
}

void CallSharer::run(LLVM::LLVMFuncOp caller) {
  SmallVector<LLVM::CallOp> calls;
  size_t most = 0;
  for (auto call : caller.getOps<LLVM::CallOp>())
    if (call->hasAttr(kKernelCallAttr) || call->hasAttr(kTilesCallAttr))
      most = std::max(most, getPacked(calls.emplace_back(call)).size());
  if (calls.empty())
    return;
  b.setLoc(caller.getLoc());
  b.setInsertionPointToStart(&caller.front());
  Value words = LLVM::AllocaOp::create(b, pointer, b.getI64Type(),
                                       constant(static_cast<int64_t>(most)));
  for (LLVM::CallOp call : calls) {
    b.setLoc(call.getLoc());
    b.setInsertionPoint(call);
    OperandRange packed = getPacked(call);
    for (auto [number, value] : llvm::enumerate(packed))
      LLVM::StoreOp::create(b, value, getWord(words, number));
    auto number = call->getAttrOfType<IntegerAttr>(kKernelCallAttr);
    SmallVector<Value> operands{
        caller.getArguments().back(),
        LLVM::AddressOfOp::create(b, getUnpacker(call, packed.size())), words,
        number ? constant(number.getInt())
               : call.getArgOperands()[packed.size() + 1]};
    LLVM::CallOp::create(
        b,
        getFunction(number ? "relayoutRunKernel" : "relayoutRunTiles",
                    llvm::to_vector(ValueRange(operands).getTypes())),
        operands);
    call.erase();
  }
}

void relayout::shareCalls(ModuleOp module) {
  CallSharer sharer(module);
  for (auto caller : llvm::to_vector(module.getOps<LLVM::LLVMFuncOp>()))
    sharer.run(caller);
}
