//===- Profile.cpp - Measuring each kernel of a model ---------------------===//

#include "tools/driver/Profile.h"

#include "lib/Support.h"
#include "lib/runtime/Common.h"
#include "passes/support/Json.h"

#include "llvm/Support/FormatVariadic.h"

#include <thread>

using namespace mlir;
using namespace relayout;
using Entry = KernelReport::Entry;

double relayout::median(std::vector<double> values) {
  llvm::sort(values);
  return values[values.size() / 2];
}

/// The bytes that `threads` read and write in a second, past any cache.
static double measureBandwidth(unsigned threads) {
  constexpr size_t kBytes = 128 << 20;
  std::vector<char> from(kBytes, 1), to(kBytes);
  size_t share = kBytes / threads;
  double best = 0;
  for (int trial = 0; trial < 3; ++trial) {
    double start = runtime::now();
    std::vector<std::thread> copiers;
    copiers.reserve(threads);
    for (size_t i = 0; i < threads; ++i)
      copiers.emplace_back(
          [&, i] { std::copy_n(&from[i * share], share, &to[i * share]); });
    llvm::for_each(copiers, std::mem_fn(&std::thread::join));
    best = std::max(best, 2.0 * kBytes / (runtime::now() - start));
  }
  return best;
}

FailureOr<Profile> Profile::measure(LoadedModel &code, ArrayRef<Tensor> inputs,
                                    unsigned runs, const OpKinds &kinds,
                                    const CompileOptions &options) {
  std::vector<KernelCall> calls = code.getCalls();
  std::vector<std::vector<double>> samples(calls.size());
  for (unsigned run = 0; run < runs; ++run) {
    FailureOr<std::vector<double>> profile = code.profile(inputs);
    if (failed(profile))
      return failure();
    for (auto [times, seconds] : llvm::zip(samples, *profile))
      times.push_back(seconds);
  }
  // The work of an open kernel is counted at the typical shape, not at this
  // one.
  if (llvm::any_of(code.getInputs(), [](const TensorInfo &info) {
        return !isStatic(info.shape);
      }))
    for (KernelCall &call : calls)
      call.flops = call.bytes = 0;

  Profile profile{{calls, kinds, llvm::map_to_vector(samples, median)},
                  options.target,
                  options.threads,
                  runs};
  KernelReport &report = profile.report;
  report.peakFlops =
      code.getBackend().measurePeakFlops(options) * options.threads;
  if (report.peakFlops > 0)
    report.peakBytes = measureBandwidth(options.threads);
  return profile;
}

void Profile::print(raw_ostream &os, bool hasDetails) const {
  os << llvm::formatv("\n{0} kernels take {1:f3} ms, by their medians over {2} "
                      "run(s)\n",
                      report.entries.size(), report.getTotalTime() * 1e3, runs);
  if (report.peakFlops > 0)
    os << llvm::formatv("Measured FMA peak: {0:f1} GFLOP/s on {1} thread(s); "
                        "memory: {2:f1} GB/s\n",
                        report.peakFlops * 1e-9, threads,
                        report.peakBytes * 1e-9);
  report.printSummary(os);
  if (hasDetails)
    report.printKernels(os);
  else
    os << "\n--details lists every kernel with its schedule.\n";
}

void Profile::printJson(raw_ostream &os) const {
  llvm::json::OStream json(os, 2);
  auto write = [&](const Entry &entry) { report.write(json, entry); };
  json.object([&] {
    json.attribute("target", target);
    json.attribute("threads", threads);
    json.attribute("runs", runs);
    json.attribute("seconds", report.getTotalTime());
    if (report.peakFlops > 0) {
      json.attribute("peak_flops_per_second", report.peakFlops);
      json.attribute("peak_bytes_per_second", report.peakBytes);
    }
    writeObjects(json, "kinds", report.sumByKind(), write);
    writeObjects(json, "kernels", report.entries, write);
  });
  os << '\n';
}

void Profile::printTrace(raw_ostream &os) const {
  llvm::json::OStream json(os);
  double microseconds = 0;
  json.object([&] {
    writeObjects(json, "traceEvents", report.entries, [&](const Entry &entry) {
      // Slices that rounding made to overlap would be dropped.
      double duration = std::floor(entry.time * 1e6 * 8) / 8;
      json.attribute("name", toJson(entry.node));
      json.attribute("cat", entry.kind);
      json.attribute("ph", "X");
      json.attribute("pid", 1);
      json.attribute("tid", 1);
      json.attribute("ts", microseconds);
      json.attribute("dur", duration);
      json.attributeObject("args", [&] { report.write(json, entry); });
      microseconds += duration;
    });
  });
  os << '\n';
}
