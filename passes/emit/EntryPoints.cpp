//===- EntryPoints.cpp - The C functions of a compiled model --------------===//

#include "passes/emit/EntryPoints.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;
using namespace relayout;

void relayout::addEntryPoints(Module &module, Constant *fields,
                              const Model &model, const std::string &name,
                              bool usesDevice, int64_t scratchBytes) {
  IRBuilder<> b(module.getContext());
  Type *pointer = b.getPtrTy(), *i32 = b.getInt32Ty(), *i64 = b.getInt64Ty();
  auto *program = new GlobalVariable(
      module, fields->getType(), /*isConstant=*/true,
      GlobalValue::InternalLinkage, fields, name + "_program");
  std::string support = usesDevice ? "relayoutGpu" : "relayout";

  // Each entry point passes its arguments on, with `bound` among them.
  auto forward = [&](StringRef suffix, StringRef callee, Type *result,
                     SmallVector<Type *> parameters,
                     ArrayRef<Value *> bound = {}, unsigned boundAt = 0) {
    auto *function =
        Function::Create(FunctionType::get(result, parameters, false),
                         Function::ExternalLinkage, name + suffix, module);
    b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", function));
    SmallVector<Value *> arguments(make_pointer_range(function->args()));
    arguments.insert(arguments.begin() + boundAt, bound.begin(), bound.end());
    parameters = map_to_vector(arguments, std::mem_fn(&Value::getType));
    Value *value =
        b.CreateCall(module.getOrInsertFunction(
                         support + callee.str(),
                         FunctionType::get(result, parameters, false)),
                     arguments);
    b.CreateRet(result->isVoidTy() ? nullptr : value);
  };
  if (usesDevice)
    forward("_create", "Create", i32, {i32, pointer}, program);
  else
    forward("_create", "CreateWithScratch", i32, {i32, pointer},
            {program, b.getInt64(scratchBytes)});
  forward("_workspace_size", "WorkspaceSize", i64, {pointer});
  forward("_run", "Run", i32, {pointer, pointer, pointer, pointer},
          b.getInt64(1), 1);
  if (isBatched(model))
    forward("_run_batch", "Run", i32,
            {pointer, i64, pointer, pointer, pointer});
  forward("_destroy", "Destroy", b.getVoidTy(), {pointer});
  forward("_internal_profile", "Profile", b.getVoidTy(), {pointer, pointer});
  if (usesDevice)
    forward("_error", "Error", pointer, {});
}
