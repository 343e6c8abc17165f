//===- LayoutGraph.cpp - A picture of the layouts in a model --------------===//

#include "dialects/nn/OpSupport.h"
#include "passes/support/Decisions.h"
#include "tools/driver/Diagnostics.h"
#include "tools/driver/Explain.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace relayout;

static constexpr StringLiteral kPlainColour = "#e8e8e8";
static constexpr std::array<StringLiteral, 6> kColours{
    "#a6cee3", "#fdbf6f", "#b2df8a", "#cab2d6", "#fb9a99", "#ffff99"};

/// A label in which Graphviz takes no character for an escape or an entity.
static std::string makeLabel(ArrayRef<std::string> lines) {
  std::string label;
  llvm::ListSeparator separator("\\n");
  for (const std::string &line : lines) {
    label += StringRef(separator);
    for (char character : escapeControls(line)) {
      if (character == '"' || character == '\\')
        label += '\\';
      label += character;
      if (character == '&')
        label += "amp;";
    }
  }
  return '"' + label + '"';
}

void relayout::printLayoutGraph(const Model &model, raw_ostream &os) {
  unsigned count = 0;
  DenseMap<Value, unsigned> producers;
  // The layouts that are not plain, numbered as they appear.
  llvm::StringMap<size_t> layouts;
  // Draws a node that shows `shown`, with an edge from each operand that has
  // been drawn. Returns its number.
  auto addNode = [&](const std::string &title, StringRef shape, Value shown,
                     ValueRange operands) {
    StringRef colour = kPlainColour;
    std::string detail = toString(nn::getShape(shown));
    if (std::optional<Layout> layout = nn::getProducedLayout(shown)) {
      detail = layout->name() + " " + detail;
      if (!layout->isPlain()) {
        auto entry = layouts.try_emplace(layout->name(), layouts.size()).first;
        colour = kColours[entry->second % kColours.size()];
      }
    }
    os << llvm::formatv("  n{0} [label={1}, shape={2}, fillcolor=\"{3}\"];\n",
                        count, makeLabel({title, detail}), shape, colour);
    for (Value operand : operands)
      if (auto producer = producers.find(operand); producer != producers.end())
        os << llvm::formatv("  n{0} -> n{1};\n", producer->second, count);
    return count++;
  };

  os << "digraph layouts {\n"
        "  ranksep=0.25;\n"
        "  node [style=filled, fontname=Helvetica, fontsize=11];\n";
  func::FuncOp entry = model.entry;
  for (auto [info, input] : llvm::zip(model.inputs, entry.getArguments()))
    producers[input] = addNode(info.name, "ellipse", input, {});
  for (Operation &op : entry.front().without_terminator()) {
    if (op.hasTrait<OpTrait::ConstantLike>())
      continue;
    std::string title =
        op.getName().stripDialect().str() + ": " + getNodeName(op.getLoc());
    for (Value result : op.getResults()) {
      if (!isa<RankedTensorType>(result.getType()))
        continue;
      unsigned node =
          addNode(title, isa<nn::LayoutTransformOp>(op) ? "octagon" : "box",
                  result, op.getOperands());
      producers[result] = node;
    }
  }
  for (auto [info, output] :
       llvm::zip(model.outputs, entry.front().getTerminator()->getOperands()))
    addNode(info.name, "ellipse", output, output);
  os << "}\n";
}
