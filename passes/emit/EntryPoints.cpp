//===- EntryPoints.cpp - The C functions of a compiled model --------------===//

#include "passes/emit/EntryPoints.h"

#include "passes/support/Json.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;
using namespace relayout;

static void describe(json::OStream &json, ArrayRef<TensorInfo> tensors,
                     ArrayRef<Sizes> shapes, ArrayRef<std::string> symbols) {
  for (auto [tensor, sizes] : zip(tensors, shapes)) {
    json::Array shape, axes;
    for (auto [extent, size] : zip(tensor.shape, sizes)) {
      bool isOpen = extent == kDynamic && !size.isConstant();
      shape.push_back(isOpen               ? -1
                      : extent == kDynamic ? size.getConstantPart()
                                           : extent);
      axes.push_back(isOpen ? toJson(size.str(symbols)) : nullptr);
    }
    json.object([&] {
      json.attribute("name", toJson(tensor.name));
      json.attribute("type", relayout::toString(tensor.type));
      json.attribute("shape", std::move(shape));
      json.attribute("axes", std::move(axes));
    });
  }
}

/// What `NAME_describe` returns.
static std::string describe(const Model &model) {
  const Signature &signature = *model.signature;
  std::string text;
  raw_string_ostream os(text);
  json::OStream json(os);
  json.object([&] {
    json.attributeArray("inputs", [&] {
      describe(json, model.inputs, signature.inputs, signature.symbolNames);
    });
    json.attributeArray("outputs", [&] {
      describe(json, model.outputs, signature.outputs, signature.symbolNames);
    });
  });
  return text;
}

void relayout::addEntryPoints(Module &module, Constant *program,
                              const Model &model, const std::string &name,
                              bool usesDevice) {
  IRBuilder<> b(module.getContext());
  Type *pointer = b.getPtrTy(), *i32 = b.getInt32Ty(), *i64 = b.getInt64Ty();
  auto start = [&](StringRef suffix, Type *result,
                   ArrayRef<Type *> parameters) {
    auto *function =
        Function::Create(FunctionType::get(result, parameters, false),
                         Function::ExternalLinkage, name + suffix, module);
    b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", function));
    return function;
  };
  auto forward = [&](StringRef suffix, const std::string &callee, Type *result,
                     ArrayRef<Type *> parameters,
                     SmallVector<Value *> arguments = {}) {
    append_range(arguments,
                 make_pointer_range(start(suffix, result, parameters)->args()));
    auto *type = FunctionType::get(
        result, map_to_vector(arguments, std::mem_fn(&Value::getType)), false);
    Value *value =
        b.CreateCall(module.getOrInsertFunction(callee, type), arguments);
    b.CreateRet(result->isVoidTy() ? nullptr : value);
  };
  Value *address = new GlobalVariable(
      module, program->getType(), /*isConstant=*/true,
      GlobalValue::InternalLinkage, program, name + "_program");
  std::string prefix = usesDevice ? "relayoutGpu" : "relayoutCpu";
  start("_describe", pointer, {});
  b.CreateRet(b.CreateGlobalString(describe(model)));
  forward("_create", prefix + "Create", i32, {i32, pointer}, {address});
  forward("_bind", prefix + "Bind", i32, {pointer, pointer});
  forward("_output_shape", prefix + "OutputShape", i32,
          {pointer, i64, pointer});
  forward("_workspace_size", prefix + "WorkspaceSize", i64, {pointer});
  forward("_run", prefix + "Run", i32, {pointer, pointer, pointer, pointer});
  if (runsSamples(model))
    forward("_run_batch", prefix + "RunBatch", i32,
            {pointer, i64, pointer, pointer, pointer});
  if (usesDevice) {
    forward("_create_on_stream", prefix + "CreateOnStream", i32,
            {pointer, pointer}, {address});
    forward("_run_device", prefix + "Enqueue", i32,
            {pointer, pointer, pointer, pointer});
  } else {
    forward("_internal_borrow", prefix + "Borrow", i32, {pointer, i32});
    forward("_internal_serve", prefix + "Serve", b.getVoidTy(), {pointer, i32});
    forward("_internal_dismiss", prefix + "Dismiss", b.getVoidTy(), {pointer});
  }
  forward("_error", prefix + "Error", pointer, {});
  forward("_destroy", prefix + "Destroy", b.getVoidTy(), {pointer});
  forward("_internal_profile", prefix + "Profile", b.getVoidTy(),
          {pointer, pointer});
}
