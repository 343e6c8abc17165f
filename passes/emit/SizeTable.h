//===- SizeTable.h - A signature as run-time support reads it ---*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_SIZETABLE_H
#define RELAYOUT_PASSES_EMIT_SIZETABLE_H

#include "lib/runtime/Binding.h"
#include "passes/emit/Signature.h"

#include "llvm/IR/IRBuilder.h"

namespace relayout {

/// Builds a `runtime::SizeTable`.
class SizeTableBuilder {
public:
  /// Starts with the steps that check the inputs' shapes.
  explicit SizeTableBuilder(const Model &model);

  /// The number of a step whose value is `size`.
  int64_t add(const Size &size);
  /// Loads `size` from the values of the steps.
  llvm::Value *load(llvm::IRBuilder<> &b, llvm::Value *values,
                    const Size &size);
  /// Ends the function, with 0 or nothing, if no output has elements.
  void returnIfIdle(llvm::IRBuilder<> &b, llvm::Value *values);
  /// A function that takes those values where `callee` starts with the sizes of
  /// the entry function. It calls that unless it is idle.
  llvm::Function *takeValues(llvm::Function *callee);
  llvm::Constant *finish(llvm::Module &module);

private:
  int64_t addStep(runtime::SizeStep::Kind kind, int64_t lhs, int64_t rhs = 0,
                  int64_t extra = 0);
  void addCheck(int64_t lhs, int64_t rhs, bool isEquality,
                llvm::ArrayRef<std::string> texts,
                llvm::ArrayRef<int64_t> shown);

  const Signature &signature;
  /// The fields of each step in turn.
  std::vector<int64_t> words;
  std::map<std::array<int64_t, 4>, int64_t> numbers;
  /// The step of each symbol.
  std::vector<int64_t> symbols;
  std::string messages;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_SIZETABLE_H
