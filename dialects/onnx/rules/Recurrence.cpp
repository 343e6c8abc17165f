//===- Recurrence.cpp - Rules for recurrent layers ------------------------===//

#include "dialects/nn/Activations.h"
#include "dialects/onnx/rules/Rules.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

namespace {
/// One direction of a layer, with time as the first axis.
class Direction {
public:
  Direction(Node &node, SizedBuilder &graph, int64_t number, bool isReversed,
            bool isBatchFirst)
      : node(node), graph(graph), number(number), isReversed(isReversed),
        isBatchFirst(isBatchFirst) {}

  /// The outputs `[T, 1, N, H]` and then the last states, each `[1, N, H]`.
  SmallVector<Value> build(Cell cell, const Activations &activations, Value x,
                           int64_t width);

private:
  /// This direction's part of an input that has one for each.
  Value getOwn(unsigned input, int64_t axis = 0) {
    return graph.squeeze(graph.slice(node.getInput(input), axis, number, 1),
                         axis);
  }
  /// Puts the steps of each sample in the order in which they are taken.
  Value order(Value steps);

  Node &node;
  SizedBuilder &graph;
  int64_t number;
  bool isReversed, isBatchFirst;
  /// The steps of each sample, as `[1, N, 1]`. Null if all take them all.
  Value lengths;
};
} // namespace

Value Direction::order(Value steps) {
  if (!isReversed)
    return steps;
  if (!lengths)
    return reverse(graph, steps, 0);
  Value times = graph.along(graph.iota(1, graph.getSizes(steps)[0]), 0, 3);
  return graph.create<TakeAlongOp>(steps, graph.sub(lengths, times), 0);
}

SmallVector<Value> Direction::build(Cell cell, const Activations &activations,
                                    Value x, int64_t width) {
  Sizes sizes = graph.getSizes(x);
  int64_t columns = RecurrenceOp::countGates(cell) * width;
  if (Value given = node.getInput(4))
    lengths = graph.reshape(resolveIndices(graph, given, sizes[0] + 1),
                            {1, sizes[1], 1});

  // What does not depend on the state is one product for all steps.
  Value gates = graph.create<MatMulOp>(x, graph.transpose(getOwn(1), {1, 0}));
  Value bias = graph.splat(x, 0, {columns});
  if (node.getInput(3)) {
    Value both = getOwn(3);
    gates = graph.add(gates, graph.slice(both, 0, 0, columns));
    bias = graph.slice(both, 0, columns, columns);
  }
  SmallVector<Value> first;
  for (unsigned input = 5; input <= (cell == Cell::Lstm ? 6U : 5U); ++input)
    first.push_back(node.getInput(input) ? getOwn(input, isBatchFirst)
                                         : graph.broadcast(graph.splat(x, 0),
                                                           {sizes[1], width}));
  if (activations == getOwnActivations(Cell::Relu))
    cell = Cell::Relu;
  Value weights = graph.transpose(getOwn(2), {1, 0});
  gates = order(gates);
  Value states = graph.create<RecurrenceOp>(cell, gates, weights, bias,
                                            graph.concat(first, 1));
  if (!graph.failed())
    setActivations(states.getDefiningOp<RecurrenceOp>(), activations);

  // The steps past the end of a sample come after all those that count.
  Value outputs = order(graph.slice(states, 2, 0, width));
  Value last = graph.slice(states, 0, sizes[0] - 1, 1);
  if (lengths) {
    Value counts = graph.create<CompareOp>(
        Predicate::Less, countAlong(graph, sizes[0], 0, 3), lengths);
    outputs = selectOr(graph, counts, outputs, 0);
    last = graph.create<TakeAlongOp>(
        states, graph.sub(lengths, graph.splat(lengths, 1)), 0);
    last =
        selectOr(graph, graph.compare(Predicate::Greater, lengths, 0), last, 0);
  }
  SmallVector<Value> results{graph.unsqueeze(outputs, 1)};
  for (int64_t part : llvm::seq(std::ssize(first)))
    results.push_back(graph.slice(last, 2, part * width, width));
  return results;
}

/// Those of each direction. The lists of alphas and betas have an entry only
/// for each function that takes one.
static FailureOr<SmallVector<Activations>>
readActivations(Node &node, Cell cell, int64_t directions) {
  SmallVector<Activations> all(directions, getOwnActivations(cell));
  std::optional<std::vector<std::string>> names =
      node.getStrings("activations");
  if (!names)
    return all;
  if (names->size() < all.front().size() * directions)
    return node.emitError() << "activations must have " << all.front().size()
                            << " for each direction";
  auto alphaList =
           node.getFloats("activation_alpha").value_or(std::vector<float>()),
       betaList =
           node.getFloats("activation_beta").value_or(std::vector<float>());
  ArrayRef<float> alphas = alphaList, betas = betaList;
  ArrayRef<std::string> rest = *names;
  for (Activations &list : all) {
    for (Activation &own : list) {
      StringRef name = rest.consume_front();
      std::optional<Activation::Kind> kind = Activation::findKind(name.lower());
      if (!kind)
        return node.emitError()
               << "activation '" << name << "' is not supported";
      // Engines disagree on the defaults of the others.
      own = *kind == Activation::HardSigmoid ? Activation{*kind, 0.2, 0.5}
            : *kind == Activation::LeakyRelu ? Activation{*kind, 0.01}
            : *kind == Activation::Elu       ? Activation{*kind, 1}
                                             : Activation{*kind};
      if (own.alpha == 0 && ((own.takesAlpha() && alphas.empty()) ||
                             (own.takesBeta() && betas.empty())))
        return node.emitError() << "activation '" << name
                                << "' needs its activation_alpha and any beta";
      if (own.takesAlpha() && !alphas.empty())
        own.alpha = alphas.consume_front();
      if (own.takesBeta() && !betas.empty())
        own.beta = betas.consume_front();
    }
  }
  return all;
}

template <Cell Kind>
static LogicalResult importRecurrence(Node &node, SizedBuilder &graph) {
  FailureOr<StringRef> direction =
      node.getChoice("direction", {"forward", "reverse", "bidirectional"});
  if (failed(direction))
    return failure();
  int64_t directions = *direction == "bidirectional" ? 2 : 1;
  Cell cell = Kind == Cell::Gru && node.getFlag("linear_before_reset")
                  ? Cell::GruResetAfter
                  : Kind;
  FailureOr<SmallVector<Activations>> activations =
      readActivations(node, cell, directions);
  if (failed(activations))
    return failure();
  for (unsigned input : {0, 1, 2, 3, 5, 6})
    if (Value value = node.getInput(input);
        value && failed(checkRank(node, "input #" + std::to_string(input),
                                  value, input == 3 ? 2 : 3)))
      return failure();
  if (Kind == Cell::Lstm &&
      (node.getFlag("input_forget") ||
       (node.hasInput(7) && !node.isFilledWith(node.getInput(7), 0))))
    return node.emitError() << "peepholes and input_forget are not supported";
  int64_t width = getShape(node.getInput(2))[2];
  if (width == kDynamic || node.getInt("hidden_size").value_or(width) != width)
    return node.emitError()
           << "hidden_size must be the static width of the "
           << "weights " << toString(getShape(node.getInput(2)));
  // This only said whether the first output is needed.
  node.skip("output_sequence");

  bool isBatchFirst = node.getFlag("layout");
  Value x = moveAxis(graph, node.getInput(0), isBatchFirst, 0);
  SmallVector<SmallVector<Value>> parts;
  for (int64_t number : llvm::seq(directions)) {
    SmallVector<Value> own =
        Direction(node, graph, number, number == 1 || *direction == "reverse",
                  isBatchFirst)
            .build(cell, (*activations)[number], x, width);
    parts.resize(own.size());
    for (auto [list, part] : llvm::zip(parts, own))
      list.push_back(part);
  }
  SmallVector<Value> results;
  for (auto [output, list] : llvm::enumerate(parts)) {
    int64_t axis = output == 0 ? 1 : 0;
    Value whole = graph.concat(list, axis);
    results.push_back(isBatchFirst ? moveAxis(graph, whole, axis + 1, 0)
                                   : whole);
  }
  return node.yield(results);
}

ArrayRef<Rule> importer::getRecurrenceRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"GRU", 1, 3, importRecurrence<Cell::Gru>},
      {"LSTM", 1, 3, importRecurrence<Cell::Lstm>},
      {"RNN", 1, 3, importRecurrence<Cell::Tanh>},
  });
  return kRules;
}
