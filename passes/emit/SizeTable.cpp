//===- SizeTable.cpp - A signature as run-time support reads it -----------===//

#include "passes/emit/SizeTable.h"

#include "passes/emit/HostCode.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace relayout;
using runtime::SizeStep;

SizeTableBuilder::SizeTableBuilder(const Model &model)
    : signature(*model.signature) {
  for (auto [number, input] : enumerate(model.inputs)) {
    Shape steps;
    for (auto [axis, extent] : enumerate(input.shape)) {
      // No check accepts an extent of -1, so such a model starts unbound.
      bool isBatch = signature.runsSamples && axis == 0 && extent == kDynamic;
      int64_t initial = extent != kDynamic ? extent : isBatch ? 1 : -1;
      steps.push_back(addStep(isBatch ? SizeStep::kBatch : SizeStep::kExtent,
                              static_cast<int64_t>(number),
                              static_cast<int64_t>(axis), initial));
      if (extent == kDynamic)
        symbols.push_back(steps.back());
    }
    std::vector<std::string> texts(steps.size() + 1, ", ");
    texts.front() = "input '" + input.name + "' has shape [";
    for (auto [axis, extent] : enumerate(input.shape)) {
      texts.back() = absl::StrCat("], but axis ", axis, " must be ", extent);
      if (extent != kDynamic)
        addCheck(steps[axis], add(extent), /*isEquality=*/true, texts, steps);
    }
  }
  for (const auto &[lhs, rhs, isEquality, message] : signature.checks) {
    int64_t left = add(lhs), right = add(rhs);
    addCheck(left, right, isEquality, message.texts,
             map_to_vector(message.sizes,
                           [&](const Size &size) { return add(size); }));
  }
}

int64_t SizeTableBuilder::addStep(SizeStep::Kind kind, int64_t lhs, int64_t rhs,
                                  int64_t extra) {
  auto [entry, isNew] =
      numbers.try_emplace({kind, lhs, rhs, extra}, std::ssize(numbers));
  if (isNew)
    append_range(words, entry->first);
  return entry->second;
}

void SizeTableBuilder::addCheck(int64_t lhs, int64_t rhs, bool isEquality,
                                ArrayRef<std::string> texts,
                                ArrayRef<int64_t> shown) {
  addStep(isEquality ? SizeStep::kEqual : SizeStep::kAtLeast, lhs, rhs,
          std::ssize(messages));
  for (auto [number, text] : enumerate(texts)) {
    messages.append(text.c_str()).push_back('\0');
    if (number < shown.size())
      messages += std::to_string(shown[number]);
    messages.push_back('\0');
  }
}

int64_t SizeTableBuilder::add(const Size &size) {
  struct Step {
    Step operator+(Step other) const {
      return {table, table->addStep(SizeStep::kSum, number, other.number)};
    }
    Step operator*(Step other) const {
      return {table, table->addStep(SizeStep::kProduct, number, other.number)};
    }
    SizeTableBuilder *table;
    int64_t number;
  };
  return size
      .fold([&](unsigned symbol) { return Step{this, symbols[symbol]}; },
            [&](int64_t value) {
              return Step{this, addStep(SizeStep::kConstant, value)};
            },
            [&](SizeFunction function, Step a, Step b) {
              return Step{this, addStep(SizeStep::kCall, a.number, b.number,
                                        static_cast<int64_t>(function))};
            })
      .number;
}

Value *SizeTableBuilder::load(IRBuilder<> &b, Value *values, const Size &size) {
  if (size.isConstant())
    return b.getInt64(size.getConstantPart());
  return b.CreateLoad(b.getInt64Ty(),
                      b.CreateConstGEP1_64(b.getInt64Ty(), values, add(size)));
}

void SizeTableBuilder::returnIfIdle(IRBuilder<> &b, Value *values) {
  if (signature.results.isConstant() && signature.results != 0)
    return;
  Function *function = b.GetInsertBlock()->getParent();
  auto *idle = BasicBlock::Create(b.getContext(), "", function),
       *busy = BasicBlock::Create(b.getContext(), "", function);
  b.CreateCondBr(b.CreateIsNull(load(b, values, signature.results)), idle,
                 busy);
  b.SetInsertPoint(idle);
  b.CreateRet(function->getReturnType()->isVoidTy() ? nullptr : b.getInt64(0));
  b.SetInsertPoint(busy);
}

Function *SizeTableBuilder::takeValues(Function *callee) {
  IRBuilder<> b(callee->getContext());
  SmallVector<Type *> types{b.getPtrTy()};
  append_range(types, callee->getFunctionType()->params().drop_front(
                          signature.entrySizes.size()));
  auto *function =
      Function::Create(FunctionType::get(callee->getReturnType(), types, false),
                       Function::InternalLinkage,
                       callee->getName() + "_of_steps", callee->getParent());
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", function));
  returnIfIdle(b, function->getArg(0));
  SmallVector<Value *> arguments;
  for (const Size &size : signature.entrySizes)
    arguments.push_back(load(b, function->getArg(0), size));
  append_range(arguments, make_pointer_range(drop_begin(function->args())));
  Value *result = b.CreateCall(callee, arguments);
  b.CreateRet(result->getType()->isVoidTy() ? nullptr : result);
  return function;
}

Constant *SizeTableBuilder::finish(Module &module) {
  std::vector<int64_t> shapes;
  for (const Sizes &output : signature.outputs) {
    shapes.push_back(std::ssize(output));
    for (const Size &size : output)
      shapes.push_back(add(size));
  }
  int64_t elements = add(0);
  for (const Sizes &shape :
       concat<const Sizes>(signature.inputs, signature.outputs))
    elements = addStep(SizeStep::kSum, elements, add(product(shape)));

  IRBuilder<> b(module.getContext());
  return ConstantStruct::getAnon(
      {storeWords(module, words), b.getInt64(numbers.size()),
       b.CreateGlobalString(messages, "", 0, &module),
       b.getInt64(signature.inputs.size()),
       b.getInt64(signature.outputs.size()), storeWords(module, shapes),
       b.getInt64(elements), b.getInt64(signature.sliceBytes)});
}
