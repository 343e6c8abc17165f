//===- ControlFlow.cpp - Rules for branches, loops and sequences ----------===//
//
// Exporters use these to compute shapes and indices. Where the conditions are
// constants, a branch is inlined and a loop unrolled, so none reaches the IR.
//
//===----------------------------------------------------------------------===//

#include "dialects/onnx/rules/Rules.h"

#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

using Values = SmallVector<Value>;

static FailureOr<bool> decide(Node &node, Value condition) {
  node.assumeNotEmpty(condition);
  if (!isSequence(condition) &&
      getShape(condition) == Shape(getRank(condition), 1))
    for (bool outcome : {false, true})
      if (node.isFilledWith(condition, outcome))
        return outcome;
  if (!isSequence(condition) && node.getEvaluator().comesFromSizes(condition))
    return refuseOpenSize(node.getLoc());
  return node.emitError() << "the condition must be one constant truth value";
}

/// Joins tensors along a new axis.
static FailureOr<Value> stack(Node &node, SizedBuilder &graph, Values parts,
                              int64_t axis) {
  for (Value &part : parts) {
    if (isSequence(part))
      return node.emitError() << "cannot stack sequences";
    FailureOr<int64_t> position = node.resolveAxis(axis, getRank(part) + 1);
    if (failed(position))
      return failure();
    axis = *position;
    part = graph.unsqueeze(part, axis);
  }
  return graph.concat(parts, axis);
}

static LogicalResult importIf(Node &node, SizedBuilder &) {
  FailureOr<bool> isTrue = decide(node, node.getInput(0));
  if (failed(isTrue))
    return failure();
  node.skip(*isTrue ? "else_branch" : "then_branch");
  FailureOr<Values> results =
      node.importBody(*isTrue ? "then_branch" : "else_branch", {});
  return failed(results) ? failure() : node.yield(*results);
}

/// The body maps an index, a condition and the carried values to the next
/// condition, the next values, and any others, which the loop stacks.
static LogicalResult importLoop(Node &node, SizedBuilder &graph) {
  constexpr unsigned kFirstCarried = 2;
  FailureOr<double> trips = std::numeric_limits<double>::infinity();
  if (node.getInput(0))
    trips = node.getScalar(0, "trip count");
  Value condition = node.getInput(1);
  FailureOr<bool> goesOn = condition ? decide(node, condition) : true;
  if (failed(trips) || failed(goesOn))
    return failure();
  Values carried;
  while (Value next = node.getInput(kFirstCarried + carried.size()))
    carried.push_back(next);
  node.skip("body");

  SmallVector<Values> scans;
  for (int64_t trip = 0; static_cast<double>(trip) < *trips && *goesOn;
       ++trip) {
    Values arguments{makeScalar(graph, ElementType::I64, trip),
                     makeScalar(graph, ElementType::Bool, 1)};
    arguments.append(carried);
    FailureOr<Values> results = node.importBody("body", arguments);
    if (failed(results))
      return failure();
    if (results->size() <= carried.size())
      return node.emitError() << "the body must give a condition and "
                              << carried.size() << " values";
    if (condition)
      goesOn = decide(node, results->front());
    if (failed(goesOn))
      return failure();
    ArrayRef<Value> values = ArrayRef(*results).drop_front();
    carried.assign(values.take_front(carried.size()));
    scans.resize(values.size() - carried.size());
    for (auto [scan, value] : llvm::zip(scans, values.take_back(scans.size())))
      scan.push_back(value);
  }

  for (const Values &scan : scans) {
    FailureOr<Value> stacked = stack(node, graph, scan, /*axis=*/0);
    if (failed(stacked))
      return failure();
    carried.push_back(*stacked);
  }
  return node.yield(carried);
}

//===----------------------------------------------------------------------===//
// Sequences
//===----------------------------------------------------------------------===//

static FailureOr<Values> getElements(Node &node) {
  auto sequence = node.getInput(0).getDefiningOp<UnrealizedConversionCastOp>();
  if (!sequence)
    return node.emitError() << "input #0 must be a sequence";
  return Values(sequence.getInputs());
}

/// Reads a position below `end`. A negative one counts back from `size`.
static FailureOr<int64_t> getPosition(Node &node, unsigned input, int64_t size,
                                      int64_t end) {
  FailureOr<double> written = node.getScalar(input, "position");
  if (failed(written))
    return failure();
  double position =
      *written < 0 ? *written + static_cast<double>(size) : *written;
  if (position >= 0 && position < static_cast<double>(end))
    return static_cast<int64_t>(position);
  return node.emitError() << "position " << absl::StrCat(*written)
                          << " is out of range for a sequence of " << size;
}

static LogicalResult importSequenceEmpty(Node &node, SizedBuilder &) {
  // Each element brings its own type.
  node.skip("dtype");
  return node.yieldSequence({});
}

static LogicalResult importSequenceConstruct(Node &node, SizedBuilder &) {
  return node.yieldSequence(node.getInputs());
}

static LogicalResult importSequenceInsert(Node &node, SizedBuilder &) {
  FailureOr<Values> elements = getElements(node);
  if (failed(elements))
    return failure();
  int64_t size = std::ssize(*elements);
  FailureOr<int64_t> position =
      node.getInput(2) ? getPosition(node, 2, size, size + 1) : size;
  if (failed(position))
    return failure();
  elements->insert(elements->begin() + *position, node.getInput(1));
  return node.yieldSequence(*elements);
}

static LogicalResult importSequenceAt(Node &node, SizedBuilder &) {
  FailureOr<Values> elements = getElements(node);
  if (failed(elements))
    return failure();
  int64_t size = std::ssize(*elements);
  FailureOr<int64_t> position = getPosition(node, 1, size, size);
  return failed(position) ? failure() : node.yield((*elements)[*position]);
}

static LogicalResult importConcatFromSequence(Node &node, SizedBuilder &graph) {
  FailureOr<Values> elements = getElements(node);
  if (failed(elements))
    return failure();
  std::optional<int64_t> written = node.getInt("axis");
  if (!written || elements->empty())
    return node.emitError()
           << "ConcatFromSequence needs an axis and an element";
  if (node.getFlag("new_axis"))
    return node.yieldOrFail(stack(node, graph, *elements, *written));
  FailureOr<int64_t> axis =
      node.resolveAxis(*written, getRank(elements->front()));
  return failed(axis) ? failure() : node.yield(graph.concat(*elements, *axis));
}

ArrayRef<Rule> importer::getControlFlowRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"ConcatFromSequence", 11, 1, importConcatFromSequence,
       Accepts::Anything},
      {"If", 1, 1, importIf},
      {"Loop", 1, 0, importLoop, Accepts::Anything},
      {"SequenceAt", 11, 2, importSequenceAt, Accepts::Anything},
      {"SequenceConstruct", 11, 1, importSequenceConstruct},
      {"SequenceEmpty", 11, 0, importSequenceEmpty},
      {"SequenceInsert", 11, 2, importSequenceInsert, Accepts::Anything},
  });
  return kRules;
}
