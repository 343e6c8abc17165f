//===- Tuner.cpp - Measuring schedules within a model ---------------------===//
//
// A kernel alone would find its operands in the cache, which in a network it
// often does not. So each round compiles the whole model with one candidate for
// every kernel, and profiles that in turns with the analytic build.
//
//===----------------------------------------------------------------------===//

#include "tools/driver/Tuner.h"

#include "lib/Support.h"
#include "lib/runtime/Common.h"
#include "lib/tuning/Search.h"
#include "passes/emit/ScratchFiles.h"
#include "passes/gpu/GpuSchedules.h"
#include "passes/kernel/Functions.h"
#include "passes/kernel/RecordFile.h"
#include "passes/support/Decisions.h"
#include "tools/driver/Profile.h"

using namespace mlir;
using namespace relayout;
using runtime::now;

/// The tiles, and the variants, to try for the workload that takes longest.
static constexpr double kMaxEffort = 10;
/// A round is timed for this long, within these numbers of turns.
static constexpr double kRoundSeconds = 0.5;
static constexpr size_t kMinTurns = 9, kMaxTurns = 101;

std::pair<std::string, int64_t>
relayout::getRecordScope(const CompileOptions &options) {
  absl::StatusOr<CpuMachine> machine =
      CpuMachine::get(getLocalHalf(options).target);
  if (!machine.ok())
    return {options.target, 1};
  return {std::string(machine->family), options.threads};
}

static ScheduleSpace getSpace(const kernel::StageAnalysis &stage,
                              const CompileOptions &options) {
  if (absl::StatusOr<CpuMachine> machine = CpuMachine::get(options.target);
      machine.ok())
    return {CpuWork{stage.nest, *machine, stage.open}};
  int64_t limit = options.gpuThreads ? options.gpuThreads : kMaxGpuThreads;
  return {kernel::getGpuWork(
      stage, *kernel::getBlockLimit(stage.stage->getLoc(), limit))};
}

FailureOr<std::vector<TuningTask>>
relayout::listTuningTasks(const Model &model, const CompileOptions &options) {
  FailureOr<PlannedModel> planned = plan(cloneModel(model), options);
  if (failed(planned))
    return failure();
  SymbolTable symbols(*planned->model.module);
  std::vector<TuningTask> tasks;
  llvm::StringMap<size_t> numbers;
  for (auto [op, call] :
       llvm::zip(kernel::findCalls(planned->model.entry), planned->calls)) {
    if (call.workload.empty())
      continue;
    auto [entry, isNew] = numbers.try_emplace(call.workload, tasks.size());
    if (isNew) {
      auto callee = symbols.lookup<kernel::KernelOp>(op.getCallee());
      kernel::StageAnalysis stage(callee.getStage());
      tasks.push_back({call.workload,
                       "loops " + toString(stage.nest.extents) + " of " +
                           getNodeName(call.loc),
                       getSpace(stage, planned->options)});
    }
    ++tasks[entry->second].calls;
  }
  return tasks;
}

namespace {
class Tuner {
public:
  Tuner(const Model &model, ArrayRef<Tensor> inputs, const TuneOptions &options)
      : model(model), inputs(inputs), options(options),
        loc(model.module.get().getLoc()) {}

  LogicalResult run(ArrayRef<TuningTask> tasks);

private:
  struct Job {
    const TuningTask *task;
    /// All its calls together, with the analytic schedule.
    double seconds;
    Search search;
  };
  /// For each workload, its seconds in each turn.
  using Samples = llvm::StringMap<std::vector<double>>;

  Record makeRecord(const Job &job, const Search::Trial &trial) const;
  FailureOr<std::unique_ptr<LoadedModel>> compileCandidates() const;
  FailureOr<std::vector<Samples>>
  timeInTurns(ArrayRef<LoadedModel *> builds) const;
  bool agreesWithAnalytic(LoadedModel &build) const;
  void allotTrials(ArrayRef<TuningTask> tasks, const Samples &samples);
  LogicalResult runRound();
  LogicalResult retireFinished();

  const Model &model;
  ArrayRef<Tensor> inputs;
  const TuneOptions &options;
  Location loc;
  double start = now();
  /// How long the last round took, and how many there may be.
  double roundSeconds = 0, plannedRounds = 0;
  std::unique_ptr<LoadedModel> analytic;
  std::vector<Job> jobs;
  std::vector<Record> finished;
};
} // namespace

Record Tuner::makeRecord(const Job &job, const Search::Trial &trial) const {
  double seconds = job.seconds / static_cast<double>(job.task->calls);
  auto [target, threads] = getRecordScope(options.compile);
  return {.workload = job.task->workload,
          .target = target,
          .threads = threads,
          .schedule = trial.schedule,
          .summary = job.task->summary,
          .seconds = seconds * trial.ratio,
          .analyticSeconds = seconds};
}

/// Candidates reach the generator as records, so that what is measured is what
/// `compile` later builds.
FailureOr<std::unique_ptr<LoadedModel>> Tuner::compileCandidates() const {
  std::vector<Record> records = finished;
  for (const Job &job : jobs)
    records.push_back(makeRecord(job, {job.search.getCandidate(), 1}));
  ScratchFiles scratch;
  absl::StatusOr<std::string> path = scratch.create(".jsonl");
  absl::Status status =
      path.ok() ? appendRecords(*path, records) : path.status();
  if (!status.ok())
    return emitError(loc, messageOf(status));
  CompileOptions compile = options.compile;
  compile.records = *path;
  return LoadedModel::compile(cloneModel(model), compile);
}

FailureOr<std::vector<Tuner::Samples>>
Tuner::timeInTurns(ArrayRef<LoadedModel *> builds) const {
  std::vector<Samples> all(builds.size());
  double end = now() + kRoundSeconds;
  for (size_t turn = 0; turn < kMinTurns || (turn < kMaxTurns && now() < end);
       ++turn) {
    for (auto [build, samples] : llvm::zip(builds, all)) {
      // This leaves the caches as repeated use of one build does.
      if (failed(build->run(inputs)))
        return failure();
      FailureOr<std::vector<double>> profile = build->profile(inputs);
      if (failed(profile))
        return failure();
      for (auto [call, seconds] : llvm::zip(build->getCalls(), *profile)) {
        std::vector<double> &turns = samples[call.workload];
        turns.resize(turn + 1);
        turns.back() += seconds;
      }
    }
  }
  return all;
}

bool Tuner::agreesWithAnalytic(LoadedModel &build) const {
  FailureOr<ArrayRef<Tensor>> results = build.run(inputs),
                              references = analytic->run(inputs);
  if (failed(results) || failed(references))
    return false;
  for (auto [result, reference] : llvm::zip(*results, *references)) {
    if (absl::Status status = checkClose(result, reference); !status.ok()) {
      emitWarning(loc, "discarding candidates that change the result: ")
          << messageOf(status);
      return false;
    }
  }
  return true;
}

/// Gives each task trials by its share of the time, within the budget.
void Tuner::allotTrials(ArrayRef<TuningTask> tasks, const Samples &samples) {
  roundSeconds = now() - start;
  double affordableRounds = options.budget / roundSeconds - 1;
  double most = std::clamp((affordableRounds - 1) / 2, 1.0, kMaxEffort);
  plannedRounds = 2 * std::ceil(most) + 2;

  double longest = std::numeric_limits<double>::min();
  for (const auto &entry : samples)
    longest = std::max(longest, median(entry.second));
  for (const TuningTask &task : tasks) {
    double seconds = median(samples.at(task.workload));
    auto effort =
        static_cast<size_t>(std::ceil(most * std::sqrt(seconds / longest)));
    jobs.push_back({&task, seconds, Search(task.space, effort)});
  }
}

LogicalResult Tuner::runRound() {
  double roundStart = now();
  FailureOr<std::unique_ptr<LoadedModel>> build = compileCandidates();
  if (failed(build))
    return failure();
  FailureOr<std::vector<Samples>> samples =
      timeInTurns({analytic.get(), build->get()});
  if (failed(samples))
    return failure();
  bool isRight = agreesWithAnalytic(**build);
  for (Job &job : jobs) {
    // Neighbouring turns share the machine's state, so it cancels out.
    std::vector<double> ratios;
    for (auto [base, trial] : llvm::zip(samples->front().at(job.task->workload),
                                        samples->back().at(job.task->workload)))
      ratios.push_back(base > 0 && trial > 0 ? trial / base : 1);
    job.search.report(isRight ? median(ratios)
                              : std::numeric_limits<double>::infinity());
  }
  roundSeconds = now() - roundStart;
  return success();
}

LogicalResult Tuner::retireFinished() {
  for (const Job &job : jobs) {
    if (!job.search.isDone())
      continue;
    finished.push_back(makeRecord(job, job.search.getBest()));
    if (failed(options.onRecord(*job.task, finished.back())))
      return failure();
  }
  llvm::erase_if(jobs, [](const Job &job) { return job.search.isDone(); });
  return success();
}

LogicalResult Tuner::run(ArrayRef<TuningTask> tasks) {
  options.onProgress(0);
  FailureOr<std::unique_ptr<LoadedModel>> build =
      LoadedModel::compile(cloneModel(model), options.compile);
  if (failed(build))
    return failure();
  analytic = std::move(*build);
  FailureOr<std::vector<Samples>> samples = timeInTurns(analytic.get());
  if (failed(samples))
    return failure();
  allotTrials(tasks, samples->front());

  // A trial is of use only if there is time to confirm it.
  auto hasTimeToExplore = [&] {
    return now() - start + 2 * roundSeconds <= options.budget;
  };
  if (!hasTimeToExplore())
    return success();
  for (int round = 1;; ++round) {
    if (failed(retireFinished()))
      return failure();
    if (jobs.empty())
      return success();
    options.onProgress(round / (plannedRounds + 1));
    if (failed(runRound()))
      return failure();
    if (!hasTimeToExplore())
      for (Job &job : jobs)
        job.search.cutShort();
  }
}

LogicalResult relayout::tune(const Model &model, ArrayRef<Tensor> inputs,
                             ArrayRef<TuningTask> tasks,
                             const TuneOptions &options) {
  return tasks.empty() ? success() : Tuner(model, inputs, options).run(tasks);
}
