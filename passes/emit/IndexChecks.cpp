//===- IndexChecks.cpp - Reporting bad indices from a run -----------------===//
//
// The reports are computed by ordinary ops, so every back end has them. For
// each checked op, with `n` the extent of its axis:
//
//   bad    = max(indices) >= n or min(indices) < -n
//   report = bad ? [report[0] + 1, that index, n] : report
//
//===----------------------------------------------------------------------===//

#include "passes/emit/IndexChecks.h"

#include "dialects/nn/Attributes.h"
#include "dialects/nn/SizedBuilder.h"
#include "lib/runtime/IndexChecks.h"
#include "passes/emit/Signature.h"
#include "passes/support/Decisions.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

static constexpr int64_t kReportFields =
    sizeof(runtime::IndexReport) / sizeof(int64_t);

/// The least or greatest index, as a matrix of one `i64`.
static Value findExtreme(SizedBuilder &graph, ReduceKind kind, Value indices) {
  auto axes = llvm::to_vector(llvm::seq(std::ssize(getShape(indices))));
  Value extreme = graph.create<ReduceOp>(kind, indices, axes);
  return graph.create<CastOp>(graph.reshape(extreme, {1, 1}),
                              IntegerType::get(graph.getContext(), 64));
}

static Value updateReports(SizedBuilder &graph, ArrayRef<Operation *> ops,
                           Value reports) {
  SmallVector<Value> lows, highs, extents;
  for (Operation *op : ops) {
    auto axis = cast<IntegerAttr>(*op->getInherentAttr("axis")).getInt();
    Size extent = graph.getSizes(op->getOperand(
        0))[getOperandLayout(op).outerDim(static_cast<int>(axis))];
    lows.push_back(findExtreme(graph, ReduceKind::Min, op->getOperand(1)));
    highs.push_back(findExtreme(graph, ReduceKind::Max, op->getOperand(1)));
    extents.push_back(graph.reshape(graph.scalar(extent), {1, 1}));
  }
  Value low = graph.concat(lows, 0), high = graph.concat(highs, 0),
        extent = graph.concat(extents, 0);
  Value isHigh =
      graph.create<CompareOp>(Predicate::GreaterOrEqual, high, extent);
  Value isLow = graph.create<CompareOp>(Predicate::Less, low,
                                        graph.create<NegOp>(extent));
  Value failures =
      graph.add(graph.slice(reports, 1, 0, 1), graph.splat(reports, 1));
  return graph.create<SelectOp>(
      graph.create<MaxOp>(isHigh, isLow),
      graph.concat(
          {failures, graph.create<SelectOp>(isHigh, high, low), extent}, 1),
      reports);
}

void relayout::addIndexChecks(Model &model) {
  func::FuncOp entry = model.entry;
  auto signature = std::make_shared<Signature>(*model.signature);
  SmallVector<Operation *> ops;
  for (Operation &op : entry.getOps()) {
    if (!isa<GatherOp, ScatterOp, TakeAlongOp>(op) || !op.hasAttr(kCheckedAttr))
      continue;
    ops.push_back(&op);
    signature->checkedNodes.push_back(getNodeName(op.getLoc()));
  }
  if (ops.empty())
    return;
  model.signature = signature;

  Operation *end = entry.front().getTerminator();
  OpBuilder builder(end);
  Location loc = NameLoc::get(builder.getStringAttr("index checks"));
  Type type = RankedTensorType::get({std::ssize(ops), kReportFields},
                                    builder.getI64Type());
  std::ignore = entry.insertArgument(entry.getNumArguments(), type, {}, loc);
  std::ignore = entry.insertResult(entry.getNumResults(), type, {});
  SizeAnalysis analysis(entry);
  SizedBuilder graph(builder, loc, analysis);
  end->insertOperands(end->getNumOperands(),
                      updateReports(graph, ops, entry.getArguments().back()));
}

bool relayout::hasIndexChecks(const Model &model) {
  return !model.signature->checkedNodes.empty();
}

llvm::Constant *relayout::describeIndexChecks(const Model &model,
                                              llvm::Module &module) {
  std::string names;
  for (const std::string &name : model.signature->checkedNodes)
    names.append(name.c_str()).push_back('\0');
  llvm::IRBuilder<> b(module.getContext());
  return llvm::ConstantStruct::getAnon(
      {b.getInt64(model.signature->checkedNodes.size()),
       b.CreateGlobalString(names, "", 0, &module)});
}
