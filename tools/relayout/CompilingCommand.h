//===- CompilingCommand.h - The flags that steer the compiler ---*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_RELAYOUT_COMPILINGCOMMAND_H
#define RELAYOUT_TOOLS_RELAYOUT_COMPILINGCOMMAND_H

#include "passes/emit/Compiler.h"
#include "tools/relayout/Command.h"

namespace relayout {

/// A command that optimizes its model for a target.
class CompilingCommand : public Command {
public:
  using Command::Command;

protected:
  bool isInterpreted() const { return target == "interpreter"; }
  bool keepsOpen() const { return keepOpen; }
  const std::string &getRecordsPath() const { return given.records; }
  /// Reports a target that is unknown, or is the interpreter if that is no use.
  mlir::FailureOr<CompileOptions> getOptions(bool mayInterpret = false) const;

  /// The values of the flags that decide the code, but for the records and the
  /// threads.
  std::string describeFlags() const;

  /// That of options that `getOptions` gave.
  static std::shared_ptr<const Backend>
  getBackend(const CompileOptions &options) {
    return *Backend::getBuiltIn(options.target);
  }

  /// Reads a file for each input, and fixes the model's shapes to theirs unless
  /// they are to stay open.
  mlir::FailureOr<std::vector<Tensor>>
  bindInputs(Model &model, llvm::ArrayRef<std::string> paths,
             CompileOptions &options) const;

private:
  mlir::LogicalResult importFor(Model &model,
                                llvm::ArrayRef<Shape> shapes) const;

  /// An option that sets a field of `given`, and has that field's default.
  template <typename T>
  using Setting = Flag<cl::opt<T, /*ExternalStorage=*/true>>;

  static unsigned countCores();

  // A new flag that changes the code must join `describeFlags`.
  CompileOptions given;
  Option<std::string> target{
      this, "target", cl::value_desc("NAME"), cl::init("host"),
      cl::desc("host, x86-avx2, x86-avx512, either with -vnni, x86 for "
               "both, aarch64, aarch64-dotprod, aarch64-i8mm, cuda, "
               "opencl, or to run or verify, interpreter")};
  Setting<std::string> gpuArchitecture{
      this, "gpu-arch", cl::location(given.gpuArchitecture),
      cl::value_desc("NAME"),
      cl::desc("What to generate PTX for (default sm_75)")};
  Setting<bool> tf32{
      this, "tf32", cl::location(given.tf32),
      cl::desc(
          "Let CUDA's tensor cores multiply f32, with 11 bits of each factor")};
  Setting<std::string> layout{
      this, "layout", cl::location(given.optimize.layout.layout),
      cl::value_desc("LAYOUT"),
      cl::desc("Use this data layout, such as NHWC, instead of choosing")};
  Setting<std::string> records{this, "records", cl::location(given.records),
                               cl::value_desc("FILE"),
                               cl::desc("A file of tuning records")};
  Option<unsigned> threads{
      this, "threads", cl::value_desc("N"), cl::init(countCores()),
      cl::desc("The threads to run on, and whose records to use; by "
               "default, one for each core")};
  Setting<unsigned> gpuThreads{
      this, "gpu-threads", cl::location(given.gpuThreads), cl::value_desc("N"),
      cl::desc("The most threads in a block of a GPU kernel (default "
               "256, or to run, the device's limit)")};
  Setting<CombinePolicy> combine{
      this, "combine", cl::location(given.optimize.combine.policy),
      cl::desc("When to merge parallel convolutions"),
      cl::values(
          clEnumValN(CombinePolicy::Cost, "cost",
                     "with 3 branches or more, if that is faster"),
          clEnumValN(CombinePolicy::Branches, "branches",
                     "with 3 branches or more"),
          clEnumValN(CombinePolicy::Always, "always", "whenever it is legal"),
          clEnumValN(CombinePolicy::Never, "never", "never"))};
  Setting<bool> winograd{this, "winograd",
                         cl::location(given.optimize.winograd),
                         cl::desc("Use Winograd's algorithm where it is "
                                  "faster (default true)")};
  Setting<bool> groupStages{this, "group-stages",
                            cl::location(given.groupStages),
                            cl::desc("Run layers together, tile by tile, where "
                                     "that is faster (default true)")};
  Setting<double> weightGrowth{
      this, "weight-growth", cl::location(given.optimize.weightGrowth),
      cl::value_desc("FACTOR"),
      cl::desc("How much faster algorithms may enlarge the weights "
               "(default 2, or up to 256 MiB)")};
  Setting<std::string> weightType{
      this, "weight-type", cl::location(given.optimize.weightType),
      cl::value_desc("TYPE"),
      cl::desc("Store f32 weights as f16 or bf16, for layers that "
               "wait for memory")};
  Setting<unsigned> groupTiles{
      this, "group-tiles", cl::location(given.groupTiles), cl::Hidden,
      cl::desc("Test such groups, with about this many tiles")};
  Setting<bool> limitToAvx2{
      this, "limit-to-avx2", cl::location(given.limitToAvx2), cl::Hidden,
      cl::desc("Test the target's schedules with only AVX2 instructions")};
  ListOption typicalShapes{
      this, "typical-shape", cl::value_desc("NAME=1x3x224x224"),
      cl::desc("The shape to plan for, where sizes stay open")};
  Option<bool> keepOpen{
      this, "keep-open",
      cl::desc("Run the code that compile gives for open sizes, and "
               "not code for the sizes of the inputs")};
  Option<bool> progress{
      this, "progress",
      cl::desc("Name each step on standard error as it starts")};
};

} // namespace relayout

#endif // RELAYOUT_TOOLS_RELAYOUT_COMPILINGCOMMAND_H
