//===- EntryPoints.cpp - The C functions of a compiled model --------------===//

#include "tools/driver/EntryPoints.h"

#include "lib/Support.h"
#include "lib/runtime/Cpu.h"
#include "lib/runtime/Runtime.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace relayout;

static bool isBatched(const LoweredModel &lowered) {
  return any_of(lowered.model.inputs, std::mem_fn(&TensorInfo::isBatched));
}

/// Builds `runtime::Program::run`, which unpacks the arrays of tensors.
static Function *buildRunShare(Module &module, Function *graph,
                               const Model &model) {
  IRBuilder<> b(module.getContext());
  Type *pointer = b.getPtrTy(), *i64 = b.getInt64Ty();
  auto *function = Function::Create(
      FunctionType::get(b.getVoidTy(),
                        {pointer, pointer, i64, pointer, pointer, i64, i64},
                        false),
      Function::InternalLinkage, graph->getName() + "_share", module);
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", function));
  SmallVector<Value *> arguments;
  for (auto [array, tensors] :
       enumerate(std::array{&model.inputs, &model.outputs})) {
    for (auto [index, tensor] : enumerate(*tensors)) {
      Value *data = b.CreateLoad(
          pointer,
          b.CreateConstGEP1_64(pointer, function->getArg(array), index));
      if (tensor.isBatched()) {
        int64_t sampleBytes =
            product(drop_begin(tensor.shape)) * byteWidth(tensor.type);
        data = b.CreatePtrAdd(
            data, b.CreateMul(function->getArg(2), b.getInt64(sampleBytes)));
      }
      arguments.push_back(data);
    }
  }
  append_range(arguments, make_pointer_range(drop_begin(function->args(), 3)));
  b.CreateCall(graph, arguments);
  b.CreateRetVoid();
  return function;
}

void relayout::addEntryPoints(Module &module, Function *graph,
                              const LoweredModel &lowered) {
  IRBuilder<> b(module.getContext());
  Type *pointer = b.getPtrTy(), *i32 = b.getInt32Ty(), *i64 = b.getInt64Ty();
  const Model &model = lowered.model;
  runtime::Isa isa =
      lowered.needsAvx512 ? runtime::Isa::Avx512 : runtime::Isa::Avx2;
  Constant *fields = ConstantStruct::getAnon(
      {buildRunShare(module, graph, model),
       b.getInt64(static_cast<int64_t>(isa)), b.getInt64(model.inputs.size()),
       b.getInt64(model.outputs.size()), b.getInt64(lowered.workspaceBytes)});
  auto *program = new GlobalVariable(
      module, fields->getType(), /*isConstant=*/true,
      GlobalValue::InternalLinkage, fields, lowered.name + "_program");

  // Each entry point passes its arguments on, after `bound` if there is one.
  auto forward = [&](StringRef suffix, StringRef callee, Type *result,
                     SmallVector<Type *> parameters, Value *bound = nullptr,
                     unsigned boundAt = 0) {
    auto *function = Function::Create(
        FunctionType::get(result, parameters, false), Function::ExternalLinkage,
        lowered.name + suffix, module);
    b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", function));
    SmallVector<Value *> arguments(make_pointer_range(function->args()));
    if (bound) {
      arguments.insert(arguments.begin() + boundAt, bound);
      parameters.insert(parameters.begin() + boundAt, bound->getType());
    }
    Value *value =
        b.CreateCall(module.getOrInsertFunction(
                         callee, FunctionType::get(result, parameters, false)),
                     arguments);
    b.CreateRet(result->isVoidTy() ? nullptr : value);
  };
  forward("_create", "relayoutCreate", i32, {i32, pointer}, program);
  forward("_workspace_size", "relayoutWorkspaceSize", i64, {pointer});
  forward("_run", "relayoutRun", i32, {pointer, pointer, pointer, pointer},
          b.getInt64(1), 1);
  if (isBatched(lowered))
    forward("_run_batch", "relayoutRun", i32,
            {pointer, i64, pointer, pointer, pointer});
  forward("_destroy", "relayoutDestroy", b.getVoidTy(), {pointer});
  forward("_internal_profile", "relayoutProfile", b.getVoidTy(),
          {pointer, pointer});
}

/// A C string literal. Octal escapes keep any name from ending it, or a
/// comment.
static std::string quote(StringRef text) {
  std::string quoted = "\"";
  for (unsigned char byte : text) {
    if (isPrint(byte) && !StringRef("\"\\?*").contains(static_cast<char>(byte)))
      quoted += static_cast<char>(byte);
    else
      raw_string_ostream(quoted) << format("\\%03o", byte);
  }
  return quoted + "\"";
}

static void describeTensors(raw_ostream &os, const std::string &prefix,
                            ArrayRef<TensorInfo> tensors) {
  os << "#define " << prefix << "_COUNT " << tensors.size() << "\n";
  for (auto [index, tensor] : enumerate(tensors)) {
    Shape shape = tensor.shape;
    llvm::replace(shape, kDynamic, int64_t{-1});
    int64_t bytes = std::abs(product(shape)) * byteWidth(tensor.type);
    os << formatv("#define {0}_{1}_NAME {2}\n"
                  "#define {0}_{1}_TYPE \"{3}\"\n"
                  "#define {0}_{1}_RANK {4}\n"
                  "#define {0}_{1}_SHAPE {{{5:$[, ]}}\n"
                  "#define {0}_{1}_BYTES ((size_t){6})\n",
                  prefix, index, quote(tensor.name),
                  relayout::toString(tensor.type), shape.size(),
                  make_range(shape.begin(), shape.end()), bytes);
  }
  os << "\n";
}

std::string relayout::makeHeader(const LoweredModel &lowered) {
  std::string text, upper = StringRef(lowered.name).upper();
  raw_string_ostream os(text);
  os << formatv(R"(/* Generated by Relayout. */

#ifndef RELAYOUT_{0}_H
#define RELAYOUT_{0}_H

#include <stddef.h>

#define {0}_INSTRUCTION_SET "{1}"

#define {0}_OK {2}
/* A null pointer, a misaligned workspace, or too many threads. */
#define {0}_ERROR_INVALID_ARGUMENT {3}
/* This processor lacks the instruction set. */
#define {0}_ERROR_UNSUPPORTED_CPU {4}
#define {0}_ERROR_OUT_OF_MEMORY {5}

/* In a shape, -1 is the batch. Bytes are then those of one sample. */
)",
                upper,
                lowered.needsAvx512 ? "AVX-512 (F, BW, DQ, VL)" : "AVX2, FMA",
                int{runtime::kSuccess}, int{runtime::kInvalidArgument},
                int{runtime::kUnsupportedCpu}, int{runtime::kOutOfMemory});
  describeTensors(os, upper + "_INPUT", lowered.model.inputs);
  describeTensors(os, upper + "_OUTPUT", lowered.model.outputs);
  os << formatv(R"(#ifdef __cplusplus
extern "C" {{
#endif

typedef struct {0} {0};

/* With 0 threads, OpenMP decides. Calls on separate handles may overlap. */
int {0}_create(int threads, {0} **handle);
size_t {0}_workspace_size(const {0} *handle);
/* Tensors are dense, in the model's own layout, with no special alignment, and
   an output overlaps no other tensor. The workspace is 64-byte aligned and may
   hold anything. */
int {0}_run({0} *handle, const void *const *inputs, void *const *outputs,
    void *workspace);
)",
                lowered.name);
  if (isBatched(lowered))
    os << formatv(
        R"(/* The same for any number of samples, where {0}_run takes one. */
int {0}_run_batch({0} *handle, size_t batch, const void *const *inputs,
    void *const *outputs, void *workspace);
)",
        lowered.name);
  os << formatv(R"(void {0}_destroy({0} *handle);

#ifdef __cplusplus
}
#endif

#endif
)",
                lowered.name);
  return text;
}
