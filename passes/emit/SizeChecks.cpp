//===- SizeChecks.cpp - What binding checks, and what it says -------------===//
//
// A message has the inputs as they were given, what one of their sizes must be,
// and why:
//
//   input 'x' has shape [N=1, 8, H=2, W=9], but H must be at least 3, as node
//   'conv1' needs room for its window
//
//===----------------------------------------------------------------------===//

#include "passes/emit/SizeChecks.h"

#include "dialects/nn/OpSupport.h"
#include "passes/support/Decisions.h"

#include <set>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

SizeMessage &SizeMessage::operator<<(const Twine &text) {
  texts.back() += text.str();
  return *this;
}

SizeMessage &SizeMessage::append(const SizeMessage &other) {
  texts.back() += other.texts.front();
  llvm::append_range(texts, llvm::drop_begin(other.texts));
  llvm::append_range(sizes, other.sizes);
  return *this;
}

SizeMessage &SizeMessage::show(const Size &size) {
  return append({{"", ""}, {size}});
}

std::string
SizeMessage::str(function_ref<std::string(const Size &)> write) const {
  std::string text = texts.front();
  for (auto [size, after] : llvm::zip(sizes, llvm::drop_begin(texts)))
    text += write(size) + after;
  return text;
}

/// `names` are those of its open axes, in their order.
static SizeMessage describeInput(const TensorInfo &input, const Sizes &extents,
                                 ArrayRef<std::string> names) {
  SizeMessage message;
  message << "input '" + input.name + "' has shape [";
  for (auto [axis, declared, extent] : llvm::enumerate(input.shape, extents)) {
    message << (axis > 0 ? ", " : "");
    // An axis without a name of its own goes by its place, as in `x[2]`.
    if (declared == kDynamic)
      if (StringRef name = names.consume_front(); !name.ends_with("]"))
        message << name + "=";
    message.show(extent);
  }
  return message << "]";
}

namespace {
class CheckLister {
public:
  CheckLister(const Model &model, const Signature &signature,
              SizeAnalysis &analysis, const Sizes &symbols)
      : model(model), entry(model.entry), axes(findOpenAxes(entry)),
        signature(signature), analysis(analysis), symbols(symbols) {}

  std::vector<Signature::Check> run();

private:
  SizeMessage describeInputs(const Requirement &requirement) const;
  std::optional<std::string> solve(const Requirement &requirement) const;
  void add(const Requirement &requirement, const Twine &subject);
  std::string getSubject(const SizeAnalysis::Condition &condition) const;
  void checkInputs();
  void checkElements();

  const Model &model;
  func::FuncOp entry;
  SmallVector<OpenAxis> axes;
  const Signature &signature;
  SizeAnalysis &analysis;
  const Sizes &symbols;
  std::vector<Signature::Check> checks;
};
} // namespace

SizeMessage CheckLister::describeInputs(const Requirement &requirement) const {
  SizeMessage message;
  unsigned symbol = 0;
  for (const TensorInfo &input : model.inputs) {
    Sizes extents = toSizes(input.shape);
    std::vector<std::string> names;
    bool isInvolved = false;
    for (Size &extent : extents) {
      if (extent != kDynamic)
        continue;
      isInvolved |= requirement.lhs.dependsOn(symbol) ||
                    requirement.rhs.dependsOn(symbol);
      names.push_back(analysis.getNames()[symbol]);
      extent = Size::symbol(symbol++);
    }
    if (isInvolved)
      (message << (message.sizes.empty() ? "" : " and "))
          .append(describeInput(input, extents, names));
  }
  return message;
}

/// What `requirement` asks of its only symbol, if trying values shows a plain
/// pattern. This decides only the wording.
std::optional<std::string>
CheckLister::solve(const Requirement &requirement) const {
  constexpr int64_t kTrials = 256;
  std::optional<unsigned> symbol = findOnlySymbol(requirement);
  if (!symbol || requirement.allowsOne)
    return std::nullopt;
  Shape trial = analysis.getLeastSymbols();
  int64_t least = trial[*symbol];
  auto holds = [&](int64_t value) {
    trial[*symbol] = value;
    return holdsAt(requirement, trial);
  };
  if (!holds(least))
    return std::nullopt;
  int64_t most = least, step = 1;
  for (; step <= kMaxElements && holds(most + step); step *= 2)
    most += step;
  for (; step > 0; step /= 2)
    most += holds(most + step) ? step : 0;
  std::string start = analysis.getNames()[*symbol] + " must be ";
  auto later = llvm::seq(most + 1, most + kTrials);
  auto next = llvm::find_if(later, holds);
  if (next == later.end())
    return absl::StrCat(start, most == least ? "" : "at most ", most);
  int64_t period = *next - least;
  if (least % period == 0 &&
      llvm::all_of(llvm::seq(least, least + 4 * period),
                   [&](int64_t n) { return holds(n) == (n % period == 0); }))
    return absl::StrCat(start, "a multiple of ", period);
  return std::nullopt;
}

/// A broadcast that `size` is part of, without it.
static Size dropFromBroadcast(const Size &broadcast, const Size &size) {
  const Size::Factor *factor = broadcast.getFactor();
  if (!factor || !factor->is(SizeFunction::Broadcast))
    return broadcast;
  Size others = 1;
  for (const Size &operand : factor->call->operands)
    if (operand != size)
      others = applyFunction(SizeFunction::Broadcast, others, operand);
  return others;
}

void CheckLister::add(const Requirement &requirement, const Twine &subject) {
  const Size &lhs = requirement.lhs, &rhs = requirement.rhs;
  Requirement shown = requirement;
  if (shown.allowsOne)
    shown.rhs = dropFromBroadcast(rhs, lhs);
  std::optional<std::string> solution = solve(requirement);
  std::string wanted = solution.value_or(analysis.describe(shown));
  if (!solution && lhs.isConstant() && !requirement.isEquality)
    wanted = rhs.str(analysis.getNames()) + " must be at most " + lhs.str();

  SizeMessage message = describeInputs(requirement);
  message << (message.sizes.empty() ? "" : ", but ") + wanted + ", as " +
                 subject + " " + requirement.cause;
  for (const Size &side : {shown.lhs, shown.rhs})
    if (!solution && !side.isConstant() && !side.getSymbol())
      (message << "; here " + side.str(analysis.getNames()) + " is ")
          .show(side);
  if (requirement.allowsOne)
    checks.push_back({(lhs - 1) * (lhs - rhs), 0, true, std::move(message)});
  else
    checks.push_back({lhs, rhs, requirement.isEquality, std::move(message)});
}

std::string
CheckLister::getSubject(const SizeAnalysis::Condition &condition) const {
  return condition.loc == entry->getLoc()
             ? "the model"
             : "node '" + getNodeName(condition.loc) + "'";
}

static constexpr StringLiteral kHasLimit = "holds at most 2147483647 elements";

void CheckLister::checkInputs() {
  for (auto [number, least] : llvm::enumerate(analysis.getLeastSymbols())) {
    Size symbol = Size::symbol(number);
    // Of a chain of windows, this names the last, which asks for the most.
    const SizeAnalysis::Condition *cause = analysis.findCauseOfLeast(number);
    if (cause && !cause->isEquality)
      add({symbol, least, /*isEquality=*/false, cause->cause},
          getSubject(*cause));
    int64_t given = getLeastExtent(axes[number]).value_or(0);
    add({symbol, given, /*isEquality=*/false, "takes no less"}, "the model");
    add({kMaxElements, symbol, /*isEquality=*/false, kHasLimit}, "a tensor");
    if (symbol != symbols[number])
      add({symbol, symbols[number], /*isEquality=*/true, "has one batch"},
          "the model");
  }
}

/// Only the tensors that may be the largest need a check.
void CheckLister::checkElements() {
  Sizes largest, sample = symbols;
  // A slice of one batch is never so large unless its one sample is.
  Sizes batches;
  for (const OpenAxis &axis : axes)
    if (signature.runsSamples && axis.axis == 0)
      batches.push_back(signature.inputs[axis.argument.getArgNumber()][0]);
  if (!batches.empty() && llvm::all_equal(batches))
    llvm::replace(sample, batches[0], Size(1));
  const Shape &least = analysis.getLeastSymbols();
  auto isAtMost = [&](const Size &a, const Size &b) {
    return (b - a).getLeast(least) >= 0;
  };
  std::set<Size, Size::Order> seen;
  auto note = [&](Value value) {
    std::optional<Sizes> sizes =
        isa<TensorType>(value.getType()) ? analysis.find(value) : std::nullopt;
    Size count = sizes ? product(*sizes).substitute(sample) : 0;
    if (count.isConstant() || !seen.insert(count).second ||
        llvm::any_of(largest,
                     [&](const Size &other) { return isAtMost(count, other); }))
      return;
    llvm::erase_if(largest,
                   [&](const Size &other) { return isAtMost(other, count); });
    largest.push_back(count);
  };
  llvm::for_each(entry.getArguments(), note);
  for (Operation &op : entry.getOps())
    llvm::for_each(op.getResults(), note);
  for (const Size &count : largest)
    add({kMaxElements, count, /*isEquality=*/false, kHasLimit}, "a tensor");
}

std::vector<Signature::Check> CheckLister::run() {
  checkInputs();
  for (const SizeAnalysis::Condition &condition : analysis.getConditions())
    add(condition, getSubject(condition));
  checkElements();
  return std::move(checks);
}

std::vector<Signature::Check> relayout::listChecks(const Model &model,
                                                   const Signature &signature,
                                                   SizeAnalysis &analysis,
                                                   const Sizes &symbols) {
  return CheckLister(model, signature, analysis, symbols).run();
}
