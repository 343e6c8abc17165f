//===- KernelReport.cpp - Where a model's time goes -----------------------===//

#include "tools/driver/KernelReport.h"

#include "dialects/nn/OpSupport.h"
#include "passes/support/Decisions.h"
#include "passes/support/Json.h"
#include "tools/driver/Table.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using Entry = KernelReport::Entry;

static std::pair<int, std::string> classify(Operation *op) {
  std::string name = op->getName().stripDialect().str();
  if (auto conv = dyn_cast<ConvOp>(op))
    return {4, conv.getGroups() == 1
                   ? name
                   : stringifyEnum(conv.inferKind()).str() + " " + name};
  if (isa<ConvTransposeOp, MatMulOp, PackedMatMulOp, RecurrenceOp>(op))
    return {4, isa<ConvTransposeOp>(op) ? "transposed conv" : name};
  if (isa<SoftmaxOp, GroupNormOp, PoolOp, ResizeOp, ReduceOp, ArgMaxOp,
          ArgTopKOp, CumSumOp, ScatterOp>(op))
    return {3, isa<GroupNormOp>(op) ? "norm" : name};
  if (op->hasTrait<nn::Elementwise>() ||
      isa<BatchNormOp, QuantizeOp, DequantizeOp>(op))
    return {2, "elementwise"};
  return {1, "copy"};
}

void OpKinds::record(func::FuncOp function) {
  for (Operation &op : function.getOps()) {
    Claim claim = isNNOp(&op) ? classify(&op) : Claim(),
          old = find(op.getLoc());
    if (claim.first > old.first)
      claims[op.getLoc()] = claim;
    // A norm may be imported as its steps.
    else if (isa<SqrtOp>(op) && old.second == "reduce")
      claims[op.getLoc()] = {old.first, "norm"};
  }
}

OpKinds::Claim OpKinds::find(Location loc) const {
  Claim best = claims.lookup(loc);
  if (auto fused = dyn_cast<FusedLoc>(loc))
    for (Location part : fused.getLocations())
      if (Claim claim = find(part); claim.first > best.first)
        best = claim;
  return best;
}

std::string OpKinds::find(const KernelCall &call) const {
  auto [rank, kind] = find(call.loc);
  return call.copies ? "copy" : rank ? kind : "other";
}

static void add(Entry &total, const Entry &part) {
  total.flops += part.flops;
  total.bytes += part.bytes;
  total.cycles += part.cycles;
  total.time += part.time;
}

KernelReport::KernelReport(ArrayRef<KernelCall> calls, const OpKinds &kinds,
                           ArrayRef<double> seconds)
    : isMeasured(!seconds.empty()) {
  int64_t mostCycles = 0;
  for (auto [number, call] : llvm::enumerate(calls)) {
    Entry own{getNodeName(call.loc),
              kinds.find(call),
              call.schedule,
              /*kernels=*/1,
              call.flops,
              call.bytes,
              call.cycles,
              isMeasured ? seconds[number] : static_cast<double>(call.cycles)};
    if (!call.joinsPrevious) {
      entries.push_back(own);
      mostCycles = own.cycles;
      continue;
    }
    // Fused stages go by the one that is estimated to take longest.
    Entry &launch = entries.back();
    add(launch, own);
    launch.schedule += "; then " + own.schedule;
    if (own.cycles > mostCycles) {
      launch.node = own.node;
      launch.kind = own.kind;
      mostCycles = own.cycles;
    }
  }
}

double KernelReport::getTotalTime() const {
  return llvm::sum_of(llvm::map_range(entries, std::mem_fn(&Entry::time)));
}

/// Totals of the entries that are alike, from the slowest. Each has the names
/// of its first.
static std::vector<Entry>
sumAlike(ArrayRef<Entry> entries,
         function_ref<bool(const Entry &, const Entry &)> areAlike) {
  std::vector<Entry> totals;
  for (const Entry &entry : entries) {
    auto total = llvm::find_if(totals, std::bind_front(areAlike, entry));
    if (total == totals.end()) {
      totals.push_back(entry);
    } else {
      add(*total, entry);
      ++total->kernels;
    }
  }
  llvm::sort(totals, [](const Entry &a, const Entry &b) {
    return std::tie(b.time, a.kind, a.node) < std::tie(a.time, b.kind, b.node);
  });
  return totals;
}

std::vector<Entry> KernelReport::sumByKind() const {
  std::vector<Entry> totals = sumAlike(
      entries, [](const Entry &a, const Entry &b) { return a.kind == b.kind; });
  for (Entry &total : totals)
    total.node = total.schedule = "";
  return totals;
}

/// A heading, and what gives an entry's cell below it.
using Column =
    std::pair<const char *, std::function<std::string(const Entry &)>>;

/// Prints the figures of each entry, and then `columns`.
static void printEntries(raw_ostream &os, const KernelReport &report,
                         ArrayRef<Entry> entries, ArrayRef<Column> columns,
                         bool fits) {
  Table table{{report.isMeasured ? "ms" : "cycles", "share",
               report.peakFlops > 0 ? "peak" : "GFLOP/s",
               report.peakBytes > 0 ? "memory" : "GB/s"}};
  llvm::append_range(table.back(), llvm::make_first_range(columns));
  double total = report.getTotalTime();
  for (const Entry &entry : entries) {
    auto getRate = [&](int64_t work, double most) -> std::string {
      if (!work || entry.time <= 0)
        return "";
      double rate = static_cast<double>(work) / entry.time;
      return most > 0 ? llvm::formatv("{0:p0}", rate / most).str()
                      : llvm::formatv("{0:f1}", rate * 1e-9).str();
    };
    table.push_back(
        {report.isMeasured ? llvm::formatv("{0:f3}", entry.time * 1e3).str()
                           : std::to_string(entry.cycles),
         llvm::formatv("{0:p1}", total > 0 ? entry.time / total : 0),
         getRate(entry.flops, report.peakFlops),
         getRate(entry.bytes, report.peakBytes)});
    for (const auto &[heading, getCell] : columns)
      table.back().push_back(getCell(entry));
  }
  printTable(os, table, fits);
}

void KernelReport::printSummary(raw_ostream &os) const {
  constexpr size_t kSlowest = 10;
  auto count = [](const Entry &total) { return std::to_string(total.kernels); };
  os << "\nBy kind of op:\n";
  printEntries(os, *this, sumByKind(),
               {{"kernels", count}, {"kind", &Entry::kind}}, /*fits=*/true);
  std::vector<Entry> slowest =
      sumAlike(entries, [](const Entry &a, const Entry &b) {
        return a.kind == b.kind && a.schedule == b.schedule;
      });
  os << "\nSlowest kernels, each with all its calls:\n";
  printEntries(
      os, *this, ArrayRef(slowest).take_front(kSlowest),
      {{"calls", count}, {"kind", &Entry::kind}, {"first node", &Entry::node}},
      /*fits=*/true);
  if (peakFlops > 0)
    os << "'peak' is the share of the f32 peak, and 'memory' that of main "
          "memory's\nbandwidth, which data in a cache can exceed.\n";
}

void KernelReport::printKernels(raw_ostream &os) const {
  os << "\nKernels: " << entries.size() << '\n';
  printEntries(os, *this, entries,
               {{"kind", &Entry::kind},
                {"node", &Entry::node},
                {"schedule", &Entry::schedule}},
               /*fits=*/false);
}

void KernelReport::write(llvm::json::OStream &json, const Entry &entry) const {
  json.attribute("kind", entry.kind);
  if (entry.schedule.empty()) {
    json.attribute("kernels", entry.kernels);
  } else {
    json.attribute("node", toJson(entry.node));
    json.attribute("schedule", entry.schedule);
  }
  json.attribute("flops", entry.flops);
  json.attribute("bytes", entry.bytes);
  json.attribute("estimated_cycles", entry.cycles);
  if (isMeasured)
    json.attribute("seconds", entry.time);
}
