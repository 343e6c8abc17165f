//===- Einsum.cpp - The rule for sums in Einstein's notation --------------===//

#include "dialects/onnx/rules/Rules.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

namespace {
/// A tensor with a label for each axis. The axes under an ellipsis have labels
/// that are no letters, counted from the last.
struct LabelledTensor {
  Value value;
  std::string labels;

  int64_t find(char label) const {
    return static_cast<int64_t>(labels.find(label));
  }
};
} // namespace

static std::string listUnnamed(size_t count) {
  std::string labels;
  for (; count > 0; --count)
    labels.push_back(static_cast<char>(count));
  return labels;
}

/// Nothing unless `text` is letters, and at most one ellipsis.
static std::optional<std::string> parseLabels(StringRef text, size_t unnamed) {
  auto [before, after] = text.split("...");
  if (!llvm::all_of(before, llvm::isAlpha) ||
      !llvm::all_of(after, llvm::isAlpha))
    return std::nullopt;
  return before.str() + (text.contains("...") ? listUnnamed(unnamed) : "") +
         after.str();
}

static std::string filter(StringRef labels, function_ref<bool(char)> keeps) {
  std::string kept;
  llvm::copy_if(labels, std::back_inserter(kept), keeps);
  return kept;
}

static void dropAxis(SizedBuilder &graph, LabelledTensor &term, int64_t axis) {
  term.value = graph.squeeze(term.value, axis);
  term.labels.erase(axis, 1);
}

/// Takes the diagonal of repeated labels, and sums over those not in `needed`.
static void simplify(SizedBuilder &graph, LabelledTensor &term,
                     StringRef needed) {
  for (int64_t axis = std::ssize(term.labels) - 1; axis >= 0 && !graph.failed();
       --axis) {
    int64_t first = term.find(term.labels[axis]);
    if (first < axis)
      term.value = graph.create<TakeAlongOp>(
          term.value,
          countAlong(graph, graph.getSizes(term.value)[axis], first,
                     std::ssize(term.labels)),
          axis);
    else if (!needed.contains(term.labels[axis]))
      term.value =
          graph.create<ReduceOp>(ReduceKind::Sum, term.value, Shape{axis});
    else
      continue;
    dropAxis(graph, term, axis);
  }
}

static Value arrange(SizedBuilder &graph, const LabelledTensor &term,
                     StringRef labels) {
  Shape order;
  for (char label : labels)
    order.push_back(term.find(label));
  return graph.transpose(term.value, order);
}

/// One matrix product. Each label of a term is in the other, or in `needed`.
static LabelledTensor multiply(SizedBuilder &graph, LabelledTensor lhs,
                               LabelledTensor rhs, StringRef needed) {
  auto isShared = [&](char label) {
    return lhs.find(label) >= 0 && rhs.find(label) >= 0;
  };
  // An axis of extent 1 is the same for all of the other's, so is as if absent.
  for (auto [own, other] : {std::pair(&lhs, &rhs), std::pair(&rhs, &lhs)}) {
    for (char label : filter(own->labels, isShared))
      if (!graph.failed() && getShape(own->value)[own->find(label)] == 1)
        dropAxis(graph, *own, own->find(label));
    simplify(graph, *other, needed.str() + own->labels);
  }
  if (graph.failed())
    return lhs;
  for (char label : filter(lhs.labels, isShared)) {
    Sizes left = graph.getSizes(lhs.value), right = graph.getSizes(rhs.value);
    Size &a = left[lhs.find(label)], &b = right[rhs.find(label)];
    a = b = graph.meet(a, b);
    lhs.value = graph.alignTo(lhs.value, left);
    rhs.value = graph.alignTo(rhs.value, right);
  }
  std::string rows = filter(lhs.labels, std::not_fn(isShared)),
              columns = filter(rhs.labels, std::not_fn(isShared)),
              shared = filter(lhs.labels, isShared);
  std::string batch =
                  filter(shared, [&](char c) { return needed.contains(c); }),
              summed =
                  filter(shared, [&](char c) { return !needed.contains(c); });
  auto getSizes = [&](const LabelledTensor &term, StringRef labels) {
    Sizes all = graph.getSizes(term.value), sizes;
    for (char label : labels)
      sizes.push_back(all[term.find(label)]);
    return sizes;
  };
  auto toMatrices = [&](const LabelledTensor &term, const std::string &first,
                        const std::string &second) {
    return graph.reshape(
        arrange(graph, term, batch + first + second),
        join(getSizes(term, batch), Sizes{product(getSizes(term, first)),
                                          product(getSizes(term, second))}));
  };
  Value left = toMatrices(lhs, rows, summed),
        right = toMatrices(rhs, summed, columns);
  Value result = summed.empty() ? graph.mul(left, right)
                                : graph.create<MatMulOp>(left, right);
  return {graph.reshape(result, join(getSizes(lhs, batch + rows),
                                     getSizes(rhs, columns))),
          batch + rows + columns};
}

/// Whether the static extents of each label are equal, or 1.
static bool haveEqualExtents(ArrayRef<LabelledTensor> terms) {
  DenseMap<int, int64_t> extents;
  for (const LabelledTensor &term : terms)
    for (auto [label, extent] : llvm::zip(term.labels, getShape(term.value)))
      if (extent > 1 &&
          extents.try_emplace(label, extent).first->second != extent)
        return false;
  return true;
}

static LogicalResult importEinsum(Node &node, SizedBuilder &graph) {
  std::string equation = node.getString("equation").value_or("");
  llvm::erase(equation, ' ');
  auto refuse = [&] {
    return node.emitError() << "equation '" << equation
                            << "' does not suit the shapes of the inputs";
  };
  auto [given, wanted] = StringRef(equation).split("->");
  SmallVector<Value> inputs = node.getInputs();
  if (given.count(',') + 1 != inputs.size())
    return refuse();
  SmallVector<LabelledTensor> terms;
  std::string all;
  size_t mostUnnamed = 0;
  for (auto [text, input] :
       llvm::zip(llvm::to_vector(llvm::split(given, ',')), inputs)) {
    size_t unnamed = std::max<int64_t>(
        getRank(input) - llvm::count_if(text, llvm::isAlpha), 0);
    std::optional<std::string> labels = parseLabels(text, unnamed);
    if (!labels || std::ssize(*labels) != getRank(input))
      return refuse();
    mostUnnamed = std::max(mostUnnamed, unnamed);
    all += terms.emplace_back(input, *labels).labels;
  }

  // By default, the result has the letters that occur once, in order.
  std::string once = filter(all, [&](char label) {
    return llvm::isAlpha(label) && llvm::count(all, label) == 1;
  });
  llvm::sort(once);
  std::optional<std::string> result = parseLabels(
      StringRef(equation).contains("->") ? wanted.str() : "..." + once,
      mostUnnamed);
  if (!result || !haveEqualExtents(terms) ||
      llvm::any_of(*result, [&](char label) {
        return llvm::count(*result, label) > 1 ||
               !llvm::is_contained(all, label);
      }))
    return refuse();

  LabelledTensor sofar = terms.front();
  for (size_t next = 1; next < terms.size() && !graph.failed(); ++next) {
    std::string needed = *result;
    for (const LabelledTensor &later : ArrayRef(terms).drop_front(next + 1))
      needed += later.labels;
    simplify(graph, sofar, needed + terms[next].labels);
    simplify(graph, terms[next], needed + sofar.labels);
    sofar = multiply(graph, sofar, terms[next], needed);
  }
  simplify(graph, sofar, *result);
  return graph.failed() ? failure()
                        : node.yield(arrange(graph, sofar, *result));
}

ArrayRef<Rule> importer::getEinsumRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"Einsum", 12, 1, importEinsum},
  });
  return kRules;
}
