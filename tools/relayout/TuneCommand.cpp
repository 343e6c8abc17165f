//===- TuneCommand.cpp - relayout tune ------------------------------------===//

#include "passes/emit/LoadedModel.h"
#include "passes/kernel/RecordFile.h"
#include "tools/driver/Diagnostics.h"
#include "tools/driver/Tuner.h"
#include "tools/relayout/CompilingCommand.h"
#include "tools/relayout/ProgressBar.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace relayout;

namespace {
/// Every `count`-th workload, from number `index`.
struct Shard {
  size_t index = 0, count = 1;
};

class TuneCommand : public CompilingCommand {
public:
  TuneCommand()
      : CompilingCommand("tune", "Measure schedules, and record the fastest") {}

private:
  LogicalResult run(Model &model) override;
  std::vector<std::string> getWrittenPaths() const override {
    return {getRecordsPath()};
  }
  LogicalResult measure(const Model &model, ArrayRef<Tensor> inputs,
                        ArrayRef<TuningTask> tasks,
                        const CompileOptions &compile, const std::string &path);

  Option<bool> list{this, "list",
                    cl::desc("Print the workloads, and measure nothing")};
  Option<std::string> shardText{
      this, "shard", cl::value_desc("I/N"), cl::init("0/1"),
      cl::desc("Take part I of N of the workloads, counting from 0 or from 1")};
  Option<double> budget{this, "budget", cl::value_desc("SECONDS"),
                        cl::init(TuneOptions().budget),
                        cl::desc("Finish within about this time")};
};
} // namespace

/// Part N is part 0, so that job runners may count from 0 or from 1.
static FailureOr<Shard> parseShard(StringRef text) {
  auto [index, count] = text.split('/');
  Shard shard;
  if (index.getAsInteger(10, shard.index) ||
      count.getAsInteger(10, shard.count) || shard.count == 0 ||
      shard.index > shard.count)
    return reportError("--shard must be I/N, with N positive and I from 0 to "
                       "N, not '" +
                       text + "'");
  shard.index %= shard.count;
  return shard;
}

/// The records so far, of which there are none before the first run.
static FailureOr<RecordTable> readTable(const std::string &path,
                                        const CompileOptions &options,
                                        Location loc) {
  auto [target, threads] = getRecordScope(options);
  if (llvm::sys::fs::exists(path))
    return readRecordTable(path, target, threads, loc);
  return RecordTable({}, target, threads, nullptr);
}

LogicalResult TuneCommand::measure(const Model &model, ArrayRef<Tensor> inputs,
                                   ArrayRef<TuningTask> tasks,
                                   const CompileOptions &compile,
                                   const std::string &path) {
  // A file that cannot be written should not cost a round of measurements.
  if (failed(report(appendRecords(path, {}))))
    return failure();
  ProgressBar bar;
  size_t done = 0;
  double before = 0, after = 0;
  TuneOptions options{.compile = compile, .budget = budget};
  options.onProgress = [&](double share) {
    bar.show(share, llvm::formatv("{0} of {1} workloads", done, tasks.size()));
  };
  options.onRecord = [&](const TuningTask &task, const Record &record) {
    bar.clear();
    if (failed(report(appendRecords(path, {record}))))
      return failure();
    ++done;
    before += record.analyticSeconds * static_cast<double>(task.calls);
    after += record.seconds * static_cast<double>(task.calls);
    llvm::outs() << llvm::formatv("{0} {1,9:f1} us -> {2,9:f1} us  {3}\n",
                                  task.workload, record.analyticSeconds * 1e6,
                                  record.seconds * 1e6,
                                  escapeControls(task.summary));
    llvm::outs().flush();
    return success();
  };
  if (failed(tune(model, inputs, tasks, options)))
    return failure();
  bar.clear();
  if (done > 0)
    llvm::outs() << llvm::formatv(
        "Tuned {0} workload(s): {1:f3} ms -> {2:f3} ms\n", done, before * 1e3,
        after * 1e3);
  if (done < tasks.size())
    llvm::outs() << "The budget is too short to try the " << tasks.size() - done
                 << " remaining workload(s)\n";
  return success();
}

LogicalResult TuneCommand::run(Model &model) {
  FailureOr<CompileOptions> options = getOptions();
  FailureOr<Shard> shard = parseShard(shardText);
  if (failed(options) || failed(shard))
    return failure();
  options = fitToDevice(*options);
  std::string path = std::exchange(options->records, "");
  if (path.empty() && !list)
    return reportError("tune needs --records=FILE to write to");
  if (std::isnan(budget) || budget <= 0)
    return reportError("--budget must be a positive number of seconds");

  FailureOr<RecordTable> table =
      readTable(path, *options, model.module->getLoc());
  if (failed(table))
    return failure();
  FailureOr<std::vector<Tensor>> inputs = std::vector<Tensor>();
  if (!list)
    inputs = bindInputs(model, {}, *options);
  // The kernels must be those of a compile that has these records.
  CompileOptions withRecords = *options;
  withRecords.records = path;
  if (failed(inputs) || failed(optimize(model, withRecords)))
    return failure();
  FailureOr<std::vector<TuningTask>> tasks = listTuningTasks(model, *options);
  if (failed(tasks))
    return failure();

  std::vector<TuningTask> missing;
  size_t recorded = 0;
  for (auto [number, task] : llvm::enumerate(*tasks)) {
    if (number % shard->count != shard->index)
      continue;
    bool isRecorded = table->find(task.workload, task.space).has_value();
    if (list)
      llvm::outs() << llvm::formatv("{0}  {1,-8}  {2,3} call(s)  {3}\n",
                                    task.workload,
                                    isRecorded ? "recorded" : "missing",
                                    task.calls, escapeControls(task.summary));
    else if (isRecorded)
      ++recorded;
    else
      missing.push_back(task);
  }
  if (list)
    return success();
  llvm::outs() << recorded << " workload(s) recorded already, "
               << missing.size() << " to tune\n";
  llvm::outs().flush();
  return measure(model, *inputs, missing, *options, path);
}

static TuneCommand tuneCommand;
