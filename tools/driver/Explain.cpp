//===- Explain.cpp - What the compiler decided, and why -------------------===//

#include "tools/driver/Explain.h"

#include "dialects/nn/Attributes.h"
#include "dialects/nn/Constants.h"
#include "dialects/nn/OpSupport.h"
#include "lib/machine/CpuMachine.h"
#include "lib/machine/GpuMachine.h"
#include "passes/layout/LogicalGraph.h"
#include "passes/support/Decisions.h"
#include "passes/support/Expand.h"
#include "passes/support/Json.h"
#include "relayout/lib/Target.h"
#include "tools/driver/Table.h"

#include "mlir/IR/Remarks.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

namespace {
using DecisionList = std::shared_ptr<std::vector<Explanation::Decision>>;

struct DecisionCollector : remark::detail::MLIRRemarkStreamerBase {
  explicit DecisionCollector(DecisionList decisions)
      : decisions(std::move(decisions)) {}

  void streamOptimizationRemark(const remark::detail::Remark &remark) override {
    decisions->push_back(
        {remark.getCategoryName().str(), getNodeName(remark.getLocation()),
         remark.getArgs().front().val,
         remark.getRemarkType() == llvm::remarks::Type::Passed});
  }

  DecisionList decisions;
};
} // namespace

static std::string getAlgorithm(ConvOp op) {
  if (op->hasAttr(kWinogradAttr))
    return "winograd";
  return op->hasAttr(kTransposedAttr) ? "phases" : "direct";
}

static std::string getScheduleSource(bool isTuned) {
  return isTuned ? "tuned" : "analytic";
}

static Explanation::Conv describe(ConvOp op) {
  Layouts layouts = op.getLayouts();
  Explanation::Conv conv{
      getNodeName(op.getLoc()),
      stringifyEnum(op.inferKind()).str(),
      getOperandShape(op)[kChannelAxis],
      getResultShape(op)[kChannelAxis],
      op.getGroups(),
      layouts[0].name(),
      layouts[1].withNotation(Layout::Notation::Kernel).name(),
      layouts[2].name(),
      getAlgorithm(op)};
  conv.inputType = toString(*getElementType(op.getInput().getType()));
  conv.kernelType = toString(*getElementType(op.getKernel().getType()));
  // Report the convolution that the model had, not the one that computes it.
  for (StringRef mark : {kWinogradAttr, kTransposedAttr}) {
    auto original = op->getAttrOfType<DenseI64ArrayAttr>(mark);
    if (!original || original.size() != 3)
      continue;
    conv.inChannels = original[0];
    conv.outChannels = original[1];
    conv.groups = original[2];
    conv.kind = mark == kTransposedAttr
                    ? "transposed"
                    : stringifyEnum(classifyConv(original[0], original[2]));
  }
  return conv;
}

/// Kernels are traced to convolutions by their locations, which a model may
/// repeat or leave out.
static void distinguishConvs(func::FuncOp function) {
  DenseMap<Location, unsigned> counts;
  function.walk([&](Operation *op) {
    if (!isa<ConvOp, ConvTransposeOp>(op))
      return;
    Location loc = op->getLoc();
    if (unsigned count = ++counts[loc]; count > 1 || isa<UnknownLoc>(loc))
      op->setLoc(
          NameLoc::get(StringAttr::get(op->getContext(),
                                       getNodeName(loc) + "#" + Twine(count)),
                       loc));
  });
}

/// Says why each op moves data, while its neighbours can still be asked. Each
/// gets a location of its own, by which a kernel that copies is traced to it.
static DenseMap<Location, Explanation::Transform>
explainMoves(func::FuncOp function) {
  DenseMap<Location, Explanation::Transform> moves;
  function.walk([&](Operation *op) {
    if (!isa<LayoutTransformOp, TransposeOp, ShuffleOp, ConcatOp, SliceOp,
             PadOp, GatherOp, OverlapAddOp, ReshapeOp, ResizeOp, BroadcastOp>(
            op))
      return;
    MLIRContext *context = op->getContext();
    op->setLoc(FusedLoc::get(context, op->getLoc(),
                             DistinctAttr::create(UnitAttr::get(context))));
    auto transform = dyn_cast<LayoutTransformOp>(op);
    moves[op->getLoc()] = {
        getOperandLayout(op).name(), getResultLayout(op).name(), 0,
        transform ? explainTransform(transform)
                  : op->getName().getStringRef().str() + " (" +
                        getNodeName(op->getLoc()) + ")"};
  });
  return moves;
}

/// Gives `report` what the cost model takes the machine to do in a cycle.
static void setPeaks(KernelReport &report, const std::string &target) {
  constexpr double kFlopsPerFma = 2;
  if (absl::StatusOr<CpuMachine> machine = CpuMachine::get(target);
      machine.ok()) {
    report.peakFlops = kFlopsPerFma * machine->rates.vectorOps *
                       static_cast<double>(machine->lanes);
    report.peakBytes = 1 / machine->costs.fetchCycles;
  } else {
    report.peakFlops = kFlopsPerFma * kGpu.fmasPerCycle * kGpu.processors;
    report.peakBytes = kGpu.elementsPerCycle * sizeof(float);
  }
}

FailureOr<Explanation> Explanation::of(Model model,
                                       const CompileOptions &options) {
  distinguishConvs(model.entry);
  Explanation explanation;
  explanation.kinds.record(model.entry);
  // Folding constants and setting layouts show in the result, so need no list.
  auto decisions = std::make_shared<std::vector<Decision>>();
  remark::RemarkCategories categories;
  categories.passed = categories.missed =
      "nn-(fold-scales|fold-upsampling|combine.*|use-winograd|decompose.*|"
      "group.*stages|use-integers|narrow-weights|pack-bytes)";
  if (failed(remark::enableOptimizationRemarks(
          *model.module->getContext(),
          std::make_unique<DecisionCollector>(decisions),
          std::make_unique<remark::RemarkEmittingPolicyAll>(), categories)) ||
      failed(optimize(model, options)))
    return failure();

  explanation.kinds.record(model.entry);
  // The phases of a convolution share its location, and its entry.
  DenseMap<Location, size_t> entries;
  model.entry.walk([&](ConvOp op) {
    // Those that guard Winograd's algorithm count toward its entry.
    if (op->hasAttr(kRareAttr) || op->hasAttrOfType<UnitAttr>(kWinogradAttr))
      return;
    bool isNew =
        entries.try_emplace(op.getLoc(), explanation.convs.size()).second;
    if (isNew || getAlgorithm(op) == "direct")
      explanation.convs.push_back(describe(op));
  });
  // Phases are only interleaved, by a window that is as long as its stride.
  model.entry.walk([&](OverlapAddOp op) {
    auto entry = entries.find(op.getLoc());
    if (entry != entries.end() &&
        llvm::any_of(op.getWindow(), [](const WindowAxis &axis) {
          return axis.size != axis.stride;
        }))
      explanation.convs[entry->second].algorithm = "overlap-add";
  });
  DenseMap<Location, Transform> moves = explainMoves(model.entry);
  FailureOr<PlannedModel> planned = plan(std::move(model), options);
  if (failed(planned))
    return failure();

  DenseMap<Location, int64_t> mostFlops;
  for (const KernelCall &call : planned->calls) {
    if (auto entry = entries.find(call.loc); entry != entries.end()) {
      Conv &conv = explanation.convs[entry->second];
      conv.cycles += call.cycles;
      int64_t &most = mostFlops[call.loc];
      if ((call.flops && call.flops >= most) || conv.schedule.empty()) {
        most = call.flops;
        conv.schedule = call.schedule;
        conv.isTuned = call.isTuned;
      }
    }
    if (!call.copies)
      continue;
    Transform &transform = explanation.transforms.emplace_back(moves.lookup_or(
        call.loc, Transform{"", "", 0, "a copy for " + getNodeName(call.loc)}));
    transform.bytes = *call.copies;
  }
  explanation.calls = planned->calls;
  setPeaks(explanation.report.emplace(planned->calls, explanation.kinds),
           planned->options.target);
  explanation.target = (*getTarget(planned->options.target))->name();
  explanation.decisions = *decisions;
  explanation.workspaceBytes = planned->workspaceBytes;
  return explanation;
}

void Explanation::printSummary(raw_ostream &os) const {
  constexpr size_t kLargest = 5;
  os << "Target " << target << ": " << report->entries.size() << " kernels, "
     << workspaceBytes << " bytes of workspace\n"
     << llvm::formatv("An estimated {0:f0} cycles; 'relayout run --profile' "
                      "measures them\n",
                      report->getTotalTime());
  report->printSummary(os);

  std::vector<Transform> largest = transforms;
  llvm::sort(largest, [](const Transform &a, const Transform &b) {
    return std::tie(b.bytes, a.reason) < std::tie(a.bytes, b.reason);
  });
  Table table{{"bytes", "from", "to", "reason"}};
  for (const Transform &transform : ArrayRef(largest).take_front(kLargest))
    table.push_back({std::to_string(transform.bytes), transform.from,
                     transform.to, transform.reason});
  if (!largest.empty())
    os << "\nLargest copies:\n";
  printTable(os, table, /*fits=*/true);
}

void Explanation::printDetails(raw_ostream &os) const {
  using std::to_string;
  os << "\nConvolutions: " << convs.size() << '\n';
  Table rows{{"name", "kind", "in", "out", "groups", "reads", "kernel",
              "writes", "algorithm", "cycles", "source", "schedule"}};
  auto flush = [&] { printTable(os, rows, /*fits=*/false); };
  for (const Conv &conv : convs)
    rows.push_back({conv.name, conv.kind, to_string(conv.inChannels),
                    to_string(conv.outChannels), to_string(conv.groups),
                    conv.layout, conv.kernelLayout, conv.outputLayout,
                    conv.kernelType == "float32"
                        ? conv.algorithm
                        : conv.algorithm + " " + conv.kernelType,
                    to_string(conv.cycles), getScheduleSource(conv.isTuned),
                    conv.schedule});
  flush();

  os << "\nLayout transforms: " << transforms.size() << '\n';
  rows = {{"from", "to", "bytes", "reason"}};
  for (const Transform &transform : transforms)
    rows.push_back({transform.from, transform.to, to_string(transform.bytes),
                    transform.reason});
  flush();

  os << "\nDecisions: " << decisions.size() << '\n';
  rows = {{"pass", "node", "decision"}};
  for (const Decision &decision : decisions)
    rows.push_back({decision.pass, decision.node,
                    (decision.isMade ? "" : "declined: ") + decision.message});
  flush();
  report->printKernels(os);
}

void Explanation::printJson(raw_ostream &os) const {
  llvm::json::OStream json(os, 2);
  auto text = [&](StringRef key, const std::string &value) {
    json.attribute(key, toJson(value));
  };
  json.object([&] {
    text("target", target);
    json.attribute("kernels", report->entries.size());
    json.attribute("workspace_bytes", workspaceBytes);
    writeObjects(json, "convs", convs, [&](const Conv &conv) {
      text("name", conv.name);
      text("kind", conv.kind);
      json.attribute("in_channels", conv.inChannels);
      json.attribute("out_channels", conv.outChannels);
      json.attribute("groups", conv.groups);
      text("layout", conv.layout);
      text("kernel_layout", conv.kernelLayout);
      text("output_layout", conv.outputLayout);
      text("algorithm", conv.algorithm);
      text("schedule", conv.schedule);
      text("schedule_source", getScheduleSource(conv.isTuned));
      json.attribute("estimated_cycles", conv.cycles);
      text("input_type", conv.inputType);
      text("kernel_type", conv.kernelType);
    });
    writeObjects(json, "layout_transforms", transforms,
                 [&](const Transform &transform) {
                   text("from", transform.from);
                   text("to", transform.to);
                   json.attribute("bytes", transform.bytes);
                   text("reason", transform.reason);
                 });
    writeObjects(json, "calls", calls, [&](const KernelCall &call) {
      text("node", getNodeName(call.loc));
      text("kernel", call.kernel);
      text("workload", call.workload);
      text("schedule", call.schedule);
      text("schedule_source", getScheduleSource(call.isTuned));
      json.attribute("estimated_cycles", call.cycles);
      text("kind", kinds.find(call));
      json.attribute("flops", call.flops);
      json.attribute("bytes", call.bytes);
      json.attribute("joins_previous", call.joinsPrevious);
      json.attributeObject("cost_shares", [&] {
        for (auto [cost, share] : call.costShares)
          json.attribute(cost, share);
      });
    });
    writeObjects(json, "decisions", decisions, [&](const Decision &decision) {
      text("pass", decision.pass);
      text("node", decision.node);
      json.attribute("made", decision.isMade);
      text("message", decision.message);
    });
    writeObjects(
        json, "kinds", report->sumByKind(),
        [&](const KernelReport::Entry &total) { report->write(json, total); });
  });
  os << '\n';
}
