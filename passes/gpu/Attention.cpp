//===- Attention.cpp - Finding a softmax between products -----------------===//
//
// Fusion leaves a softmax as these stages, all with the same loops over lines:
//
//   most[line]         = max over keys of scores[line, key]
//   terms[line, key]   = exp(scores[line, key] - most[line])
//   scale[line]        = 1 / sum over keys of terms[line, key]
//   weights[line, key] = terms[line, key] * scale[line]
//
// A long sum has a stage before it, for the sums of runs of keys. The weights
// may be rounded to 16 bits.
//
//===----------------------------------------------------------------------===//

#include "passes/gpu/Attention.h"

#include "lib/gpu/GpuSchedule.h"
#include "passes/kernel/Functions.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

using Stage = const StageAnalysis &;

static Value getStored(Stage stage) {
  return StoreOp(stage.stores[0]).getValue();
}

/// The update of a reduction by `Op` over one loop, less its accumulator. Null
/// unless `result` is that of such a reduction, and it starts from `init`.
template <typename Op, typename Init>
static Value findTerm(Stage stage, Value result, Init init) {
  ReduceOp reduction = stage.reduction;
  if (!reduction || reduction.getExtents().size() != 1 ||
      reduction.getNumResults() != 1 || result != reduction.getResult(0) ||
      !matchPattern(reduction.getInits()[0], init))
    return {};
  auto update = reduction.getUpdates()[0].getDefiningOp<Op>();
  return update && update.getLhs() == reduction.getBody()->getArgument(0)
             ? update.getRhs()
             : nullptr;
}

namespace {
/// Checks the stages after one that gives scores.
class Matcher {
public:
  explicit Matcher(Stage scores)
      : scores(scores), last(scores.open.parallelLoops - 1),
        keys(scores.open.extents[last]) {}

  /// The load of the softmax in the second product, or null.
  LoadOp match(ArrayRef<StageAnalysis> stages) const;

private:
  bool hasLines(Stage stage) const;
  bool reads(Stage reader, Value element, Stage writer,
             const OpenLinear &key) const;
  bool reducesAll(Stage stage, Value term, Stage writer) const;
  bool sumsRuns(Stage stage, Stage writer) const;
  template <typename Op>
  bool combines(Stage stage, Value value, Stage elements, Stage perLine) const;

  Stage scores;
  /// The last parallel loop.
  size_t last;
  Size keys;
};
} // namespace

bool Matcher::hasLines(Stage stage) const {
  return stage.open.parallelLoops >= last + 1 &&
         std::equal(scores.open.extents.begin(),
                    scores.open.extents.begin() + last,
                    stage.open.extents.begin());
}

/// Whether `element` is what `writer` has stored for the same line, at `key`
/// along its next loop.
bool Matcher::reads(Stage reader, Value element, Stage writer,
                    const OpenLinear &key) const {
  auto load = element ? element.getDefiningOp<LoadOp>() : nullptr;
  if (!load || load.getSource() != StoreOp(writer.stores[0]).getBuffer())
    return false;
  const OpenAccess &read = reader.getOpenAccess(load),
                   &written = writer.getOpenAccess(writer.stores[0]);
  std::vector<OpenLinear> loops = OpenLinear::variables(last);
  loops.resize(writer.open.extents.size());
  // The sums of runs have a loop of one step after that of the runs.
  loops[last] = key;
  OpenLinear difference = written.address.compose(loops) + read.address * -1;
  for (size_t loop = 0; loop < reader.open.extents.size(); ++loop)
    if (reader.open.extents[loop] == 1)
      difference.set(loop, 0);
  return difference.isConstant() && difference.offset == 0 && !read.indirect &&
         read.guards.empty() && written.guards.empty();
}

/// Whether the reduction's `term` is each of what `writer` has for the line.
bool Matcher::reducesAll(Stage stage, Value term, Stage writer) const {
  size_t loop = stage.open.extents.size() - 1;
  return reads(stage, term, writer, OpenLinear::variable(loop)) &&
         stage.getOpenAccess(term.getDefiningOp()).bounds.empty() &&
         stage.open.extents[loop] == writer.open.extents[last];
}

bool Matcher::sumsRuns(Stage stage, Stage writer) const {
  Value term =
      findTerm<arith::AddFOp>(stage, getStored(stage), m_AnyZeroFloat());
  const Sizes &extents = stage.open.extents;
  OpenLinear key = OpenLinear::variable(last) * extents.back() +
                   OpenLinear::variable(extents.size() - 1);
  if (!reads(stage, term, writer, key))
    return false;
  auto load = term.getDefiningOp<LoadOp>();
  const std::vector<OpenBound> &bounds = stage.getOpenAccess(load).bounds;
  Size steps = extents[last] * extents.back();
  return bounds.empty()
             ? steps == keys
             : bounds.size() == 1 && bounds[0].limit == keys &&
                   isAtMost(keys, steps) &&
                   (bounds[0].index + key * -1).isConstant() &&
                   bounds[0].index.offset == 0 &&
                   matchPattern(load.getFillAttr(), m_AnyZeroFloat());
}

/// Whether `value` is an `Op` of an element for each key, and one for the line.
template <typename Op>
bool Matcher::combines(Stage stage, Value value, Stage elements,
                       Stage perLine) const {
  auto op = value.getDefiningOp<Op>();
  return op && !stage.reduction && stage.open.extents.size() == last + 1 &&
         stage.open.extents[last] == keys &&
         reads(stage, op.getLhs(), elements, OpenLinear::variable(last)) &&
         reads(stage, op.getRhs(), perLine, {}) &&
         llvm::all_of(stage.open.accesses, [](const OpenAccess &access) {
           return access.bounds.empty();
         });
}

/// `stages` are all but the first.
LoadOp Matcher::match(ArrayRef<StageAnalysis> stages) const {
  Stage most = stages[0], terms = stages[1], scale = stages.end()[-3],
        weights = stages.end()[-2], result = stages.back();
  bool hasRuns = &scale != &stages[2];
  if (!llvm::all_of(stages, [&](Stage stage) { return hasLines(stage); }))
    return {};
  auto exponential = getStored(terms).getDefiningOp<math::ExpOp>();
  auto reciprocal = getStored(scale).getDefiningOp<arith::DivFOp>();
  Value weight = getStored(weights);
  if (auto rounding = weight.getDefiningOp<arith::TruncFOp>())
    weight = rounding.getIn();
  if (!exponential || !reciprocal ||
      !matchPattern(reciprocal.getLhs(), m_OneFloat()) ||
      !reducesAll(
          most,
          findTerm<arith::MaximumFOp>(most, getStored(most), m_NegInfFloat()),
          scores) ||
      !combines<arith::SubFOp>(terms, exponential.getOperand(), scores, most) ||
      (hasRuns && !sumsRuns(stages[2], terms)) ||
      !reducesAll(
          scale,
          findTerm<arith::AddFOp>(scale, reciprocal.getRhs(), m_AnyZeroFloat()),
          hasRuns ? stages[2] : terms) ||
      !combines<arith::MulFOp>(weights, weight, terms, scale))
    return {};
  if (!result.open.contraction || !result.open.isReassociable ||
      result.open.parallelLoops != last + 1 ||
      result.open.extents.size() != last + 2)
    return {};
  LoadOp load = findLoad(result.factors[0]);
  return reducesAll(result, load, weights) ? load : nullptr;
}

/// Whether each stage but the last has one store, to a buffer that only the
/// softmax and the second product's weights read.
static bool keepsToItself(ArrayRef<StageAnalysis> stages, LoadOp weights) {
  return llvm::all_of(stages.drop_back(), [&](Stage writer) {
    Value buffer = StoreOp(writer.stores[0]).getBuffer();
    return buffer.getDefiningOp<memref::AllocOp>() &&
           llvm::all_of(buffer.getUsers(), [&](Operation *user) {
             return user == weights || user == writer.stores[0] ||
                    llvm::any_of(stages.drop_front().drop_back(),
                                 [&](Stage own) {
                                   return isa<LoadOp>(user) &&
                                          own.stage->isAncestor(user);
                                 });
           });
  });
}

/// Whether a block would have rows that share their keys and values, and room
/// for their results.
static bool suitsBlocks(Stage scores, Stage result) {
  constexpr int64_t kFewestRows = 4, kMostColumns = 512;
  size_t last = result.open.parallelLoops - 1;
  const Size &columns = result.open.extents[last];
  LoadOp values = findLoad(result.factors[1]);
  // Padding of the values' own would be mixed up with that past the last key.
  return result.nest.extents[last - 1] >= kFewestRows && columns.isConstant() &&
         isAtMost(1, columns) && isAtMost(columns, kMostColumns) &&
         !values.getBounds() &&
         scores.open.getAxis(last - 1) != Contraction::Axis::Batch &&
         result.open.getAxis(last - 1) == Contraction::Axis::Row &&
         std::ssize(scores.buffers) + std::ssize(result.buffers) <=
             kMaxGpuBuffers;
}

static LoadOp match(ArrayRef<StageAnalysis> stages) {
  auto isPlain = [](Stage stage) {
    return !stage.isSequential() && !stage.need &&
           !StageOp(stage.stage).getSchedule() &&
           isa<func::FuncOp>(stage.stage->getParentOp());
  };
  auto hasOneStore = [](Stage stage) { return stage.stores.size() == 1; };
  if (!stages[0].open.contraction || stages[0].open.parallelLoops < 2 ||
      !llvm::all_of(stages, isPlain) ||
      !llvm::all_of(stages.drop_back(), hasOneStore))
    return {};
  LoadOp weights = Matcher(stages[0]).match(stages.drop_front());
  return weights && keepsToItself(stages, weights) &&
                 suitsBlocks(stages[0], stages.back())
             ? weights
             : nullptr;
}

/// The stages that lead to `scores`' next product, in order.
static std::vector<StageAnalysis> followScores(StageOp scores, size_t count) {
  std::vector<StageAnalysis> chain{StageAnalysis(scores)};
  DenseSet<Value> written;
  for (Operation *op = scores; op && chain.size() < count;
       op = op->getNextNode()) {
    auto stage = dyn_cast<StageOp>(op);
    if (!stage)
      continue;
    StageAnalysis next(stage);
    if (stage != scores && llvm::none_of(next.buffers, [&](Value buffer) {
          return written.contains(buffer);
        }))
      continue;
    for (StoreOp store : next.stores)
      written.insert(store.getBuffer());
    if (stage != scores)
      chain.push_back(std::move(next));
  }
  return chain;
}

std::vector<Attention> kernel::findAttentions(func::FuncOp function) {
  constexpr size_t kStages = 6;
  std::vector<Attention> found;
  DenseSet<Operation *> taken;
  for (auto stage : function.getOps<StageOp>()) {
    if (!stage.getReduction() || stage.getNumResults() > 0 ||
        taken.contains(stage))
      continue;
    std::vector<StageAnalysis> chain = followScores(stage, kStages + 1);
    for (size_t count = kStages; count <= chain.size(); ++count) {
      ArrayRef<StageAnalysis> stages = ArrayRef(chain).take_front(count);
      LoadOp weights = match(stages);
      if (!weights)
        continue;
      found.push_back(
          {llvm::map_to_vector(stages, [](Stage own) { return own.stage; }),
           weights});
      taken.insert_range(found.back().stages);
      break;
    }
  }
  return found;
}
