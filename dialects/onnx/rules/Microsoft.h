//===- Microsoft.h - Rules for ONNX Runtime's own ops -----------*- C++ -*-===//
//
// Its optimizer and its quantizer write these, in the domain `com.microsoft`.
// Each is a composition of ONNX's ops, so its rule calls theirs.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_DIALECTS_ONNX_RULES_MICROSOFT_H
#define RELAYOUT_DIALECTS_ONNX_RULES_MICROSOFT_H

#include "dialects/onnx/rules/Rules.h"

#include <variant>

namespace relayout::nn::importer {

llvm::ArrayRef<Rule> getMicrosoftRules();
llvm::ArrayRef<Rule> getMicrosoftAttentionRules();
llvm::ArrayRef<Rule> getMicrosoftQuantizedRules();

class Composer {
public:
  /// An attribute. One without a value is the node's own, if it has it.
  struct Setting {
    llvm::StringRef name;
    std::variant<std::monostate, int64_t, double, llvm::StringRef> value = {};
  };

  Composer(Node &node, SizedBuilder &graph) : node(node), graph(graph) {}

  /// The results of one of ONNX's ops, whose absent operands are null. As the
  /// builder does, it yields the first operand after a failure.
  llvm::SmallVector<mlir::Value> applyAll(llvm::StringRef op,
                                          llvm::ArrayRef<mlir::Value> operands,
                                          llvm::ArrayRef<Setting> settings);
  mlir::Value operator()(llvm::StringRef op,
                         llvm::ArrayRef<mlir::Value> operands,
                         llvm::ArrayRef<Setting> settings = {}) {
    return applyAll(op, operands, settings).front();
  }

private:
  Node &node;
  SizedBuilder &graph;
};

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_RULES_MICROSOFT_H
