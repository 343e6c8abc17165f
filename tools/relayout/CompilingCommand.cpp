//===- CompilingCommand.cpp - The flags that steer the compiler -----------===//

#include "tools/relayout/CompilingCommand.h"

#include "dialects/nn/TypicalShapes.h"
#include "lib/runtime/CpuCount.h"
#include "lib/runtime/Threads.h"
#include "passes/emit/Signature.h"
#include "relayout/lib/Target.h"
#include "tools/driver/Diagnostics.h"
#include "tools/driver/TensorFile.h"

#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace relayout;
namespace cl = llvm::cl;

CompilingCommand::CompilingCommand(StringRef name, StringRef description)
    : Command(name, description),
      target(this, "target", cl::value_desc("NAME"), cl::init("host"),
             cl::desc("host, x86-avx2, x86-avx512, either with -vnni, x86 for "
                      "both, aarch64, aarch64-dotprod, aarch64-i8mm, cuda, "
                      "opencl, or to run or verify, interpreter")),
      gpuArchitecture(this, "gpu-arch", cl::value_desc("NAME"),
                      cl::init(CompileOptions().gpuArchitecture),
                      cl::desc("What to generate PTX for (default sm_75)")),
      layout(
          this, "layout", cl::value_desc("LAYOUT"),
          cl::desc("Use this data layout, such as NHWC, instead of choosing")),
      records(this, "records", cl::value_desc("FILE"),
              cl::desc("A file of tuning records")),
      threads(
          this, "threads", cl::value_desc("N"),
          cl::init(std::min<unsigned>(
              llvm::heavyweight_hardware_concurrency().compute_thread_count(),
              runtime::countUsableCpus())),
          cl::desc("The threads to run on, and whose records to use; by "
                   "default, one for each core")),
      gpuThreads(
          this, "gpu-threads", cl::value_desc("N"),
          cl::desc("The most threads in a block of a GPU kernel (default "
                   "256, or to run, the device's limit)")),
      combine(
          this, "combine", cl::desc("When to merge parallel convolutions"),
          cl::init(CombineParallelConvPassOptions().policy),
          cl::values(clEnumValN(CombinePolicy::Cost, "cost",
                                "with 3 branches or more, if that is faster"),
                     clEnumValN(CombinePolicy::Branches, "branches",
                                "with 3 branches or more"),
                     clEnumValN(CombinePolicy::Always, "always",
                                "whenever it is legal"),
                     clEnumValN(CombinePolicy::Never, "never", "never"))),
      winograd(this, "winograd", cl::init(true),
               cl::desc("Use Winograd's algorithm where it is "
                        "faster (default true)")),
      groupStages(this, "group-stages", cl::init(true),
                  cl::desc("Run layers together, tile by tile, where "
                           "that is faster (default true)")),
      weightGrowth(
          this, "weight-growth", cl::value_desc("FACTOR"),
          cl::desc("How much faster algorithms may enlarge the weights "
                   "(default 2, or up to 256 MiB)")),
      weightType(this, "weight-type", cl::value_desc("TYPE"), cl::init("f32"),
                 cl::desc("Store f32 weights as f16 or bf16, for layers that "
                          "wait for memory")),
      groupTiles(this, "group-tiles", cl::Hidden,
                 cl::desc("Test such groups, with about this many tiles")),
      limitToAvx2(
          this, "limit-to-avx2", cl::Hidden,
          cl::desc("Test the target's schedules with only AVX2 instructions")),
      typicalShapes(this, "typical-shape", cl::value_desc("NAME=1x3x224x224"),
                    cl::desc("The shape to plan for, where sizes stay open")),
      keepOpen(this, "keep-open",
               cl::desc("Run the code that compile gives for open sizes, and "
                        "not code for the sizes of the inputs")),
      progress(this, "progress",
               cl::desc("Name each step on standard error as it starts")) {}

FailureOr<CompileOptions>
CompilingCommand::getOptions(bool mayInterpret) const {
  if (isInterpreted() && !mayInterpret)
    return reportError(
        "target 'interpreter' has no code; it is for run and verify");
  if (threads == 0 || threads > runtime::kMaxThreads)
    return reportError("--threads must be from 1 to " +
                       Twine(runtime::kMaxThreads));
  CompileOptions options;
  options.target = isInterpreted() ? "x86-avx2" : target.getValue();
  if (failed(report(getTarget(options.target).status())))
    return failure();
  options.gpuThreads = gpuThreads;
  options.gpuArchitecture = gpuArchitecture;
  options.optimize.layout.layout = layout;
  options.optimize.combine.policy = combine;
  options.optimize.winograd = winograd;
  options.optimize.freeBlobs = true;
  options.limitToAvx2 = limitToAvx2;
  options.groupStages = groupStages;
  options.groupTiles = groupTiles;
  options.optimize.weightGrowth = weightGrowth;
  options.optimize.weightType = weightType;
  options.records = records;
  if (progress)
    options.onStep = [](StringRef step) {
      llvm::errs() << "progress: " << step << '\n';
    };
  options.threads = threads;
  auto shapes = parseShapes("--typical-shape", typicalShapes);
  if (!shapes.ok())
    return report(shapes.status());
  options.typicalShapes = *shapes;
  return options;
}

FailureOr<std::vector<Tensor>>
CompilingCommand::bindInputs(Model &model, ArrayRef<std::string> paths,
                             CompileOptions &options) const {
  if (failed(setTypicalShapes(model, std::exchange(options.typicalShapes, {}))))
    return failure();
  std::vector<TensorInfo> wanted = model.inputs;
  for (auto [info, argument] : llvm::zip(wanted, model.entry.getArguments()))
    if (paths.empty())
      info.shape = nn::getTypicalShape(argument);
  absl::StatusOr<std::vector<Tensor>> inputs = readInputs(wanted, paths);
  if (failed(report(inputs.status())) ||
      failed(checkInputShapes(
          model, llvm::map_to_vector(*inputs, [](const Tensor &tensor) {
            return tensor.shape();
          }))))
    return failure();
  std::map<std::string, Shape> shapes;
  for (auto [info, tensor] : llvm::zip_equal(model.inputs, *inputs))
    if (info.shape != tensor.shape() && !keepOpen)
      shapes[info.name] = tensor.shape();
  if (!shapes.empty() && failed(setInputShapes(model, shapes)))
    return failure();
  return *std::move(inputs);
}
