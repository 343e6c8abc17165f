//===- EntryPoints.cpp - The C functions of a compiled model --------------===//

#include "passes/emit/EntryPoints.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;
using namespace relayout;

namespace {
/// The function of the run-time support behind each entry point.
struct Support {
  StringLiteral create, bind, outputShape, workspaceSize, run, runBatch, error,
      profile, destroy;
};
} // namespace

/// The addresses of `records` come before the arguments of `create`.
static void addEntryPoints(Module &module, const Support &support,
                           ArrayRef<Constant *> records, const Model &model,
                           const std::string &name) {
  IRBuilder<> b(module.getContext());
  Type *pointer = b.getPtrTy(), *i32 = b.getInt32Ty(), *i64 = b.getInt64Ty();
  auto forward = [&](StringRef suffix, StringRef callee, Type *result,
                     ArrayRef<Type *> parameters,
                     SmallVector<Value *> arguments = {}) {
    auto *function =
        Function::Create(FunctionType::get(result, parameters, false),
                         Function::ExternalLinkage, name + suffix, module);
    b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", function));
    append_range(arguments, make_pointer_range(function->args()));
    auto *type = FunctionType::get(
        result, map_to_vector(arguments, std::mem_fn(&Value::getType)), false);
    Value *value =
        b.CreateCall(module.getOrInsertFunction(callee, type), arguments);
    b.CreateRet(result->isVoidTy() ? nullptr : value);
  };
  SmallVector<Value *> addresses;
  for (Constant *record : records)
    addresses.push_back(new GlobalVariable(
        module, record->getType(), /*isConstant=*/true,
        GlobalValue::InternalLinkage, record, name + "_program"));
  forward("_create", support.create, i32, {i32, pointer}, addresses);
  forward("_bind", support.bind, i32, {pointer, pointer});
  forward("_output_shape", support.outputShape, i32, {pointer, i64, pointer});
  forward("_workspace_size", support.workspaceSize, i64, {pointer});
  forward("_run", support.run, i32, {pointer, pointer, pointer, pointer});
  if (runsSamples(model))
    forward("_run_batch", support.runBatch, i32,
            {pointer, i64, pointer, pointer, pointer});
  forward("_error", support.error, pointer, {});
  forward("_destroy", support.destroy, b.getVoidTy(), {pointer});
  forward("_internal_profile", support.profile, b.getVoidTy(),
          {pointer, pointer});
}

void relayout::addX86EntryPoints(Module &module, Constant *program,
                                 const Model &model, const std::string &name) {
  addEntryPoints(module,
                 {"relayoutSizedCreate", "relayoutSizedBind",
                  "relayoutSizedOutputShape", "relayoutSizedWorkspaceSize",
                  "relayoutSizedRun", "relayoutSizedRunBatch",
                  "relayoutSizedError", "relayoutProfile", "relayoutDestroy"},
                 program, model, name);
}

void relayout::addGpuEntryPoints(Module &module, Constant *program,
                                 Constant *sizes, const Model &model,
                                 const std::string &name) {
  addEntryPoints(module,
                 {"relayoutGpuSizedCreate", "relayoutGpuSizedBind",
                  "relayoutGpuSizedOutputShape", "relayoutGpuWorkspaceSize",
                  "relayoutGpuSizedRun", "relayoutGpuRun", "relayoutGpuError",
                  "relayoutGpuProfile", "relayoutGpuDestroy"},
                 {program, sizes}, model, name);
}
