//===- CompileCommand.cpp - relayout compile ------------------------------===//

#include "tools/driver/Diagnostics.h"
#include "tools/driver/Linker.h"
#include "tools/driver/OutputFile.h"
#include "tools/relayout/CompilingCommand.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace relayout;
namespace cl = llvm::cl;

namespace {
class CompileCommand : public CompilingCommand {
public:
  CompileCommand()
      : CompilingCommand("compile",
                         "Compile a model to a library, with a C header") {}

private:
  LogicalResult run(Model &model) override;

  Option<std::string> outputPath{
      this, "o", cl::value_desc("FILE"), cl::Required,
      cl::desc("Where to write; the header goes beside it")};
  Option<EmitKind> kind{
      this, "emit", cl::desc("What to write"), cl::init(EmitKind::Shared),
      cl::values(
          clEnumValN(EmitKind::Shared, "shared", "a shared library"),
          clEnumValN(
              EmitKind::Object, "object",
              "an object file, to link with -fopenmp -lm, or for a GPU -ldl"),
          clEnumValN(EmitKind::Assembly, "asm", "assembly, without weights"),
          clEnumValN(EmitKind::Llvm, "llvm", "LLVM IR, without weights"),
          clEnumValN(EmitKind::Ptx, "ptx", "the kernels for cuda"),
          clEnumValN(EmitKind::OpenCl, "opencl", "the kernels for opencl"))};
  Option<std::string> name{this, "name", cl::value_desc("PREFIX"),
                           cl::init("model"),
                           cl::desc("The prefix of the entry points")};
};
} // namespace

/// Whether the header could not use `name` for a type, in C or in C++.
static bool isReserved(StringRef name) {
  constexpr StringLiteral kWords =
      " alignas alignof and asm auto bool break case catch char class concept "
      "const constexpr continue decltype default delete do double else enum "
      "explicit export extern false float for friend goto if inline int long "
      "mutable namespace new noexcept not nullptr operator or private "
      "protected public register requires restrict return short signed size_t "
      "sizeof static struct switch template this threads throw true try "
      "typedef typeid typename typeof union unsigned using virtual void "
      "volatile while xor ";
  return kWords.contains((" " + name + " ").str());
}

/// Why `backend` cannot write `kind`, or null if it can.
static const char *checkKind(EmitKind kind, Backend backend) {
  if (kind == EmitKind::Ptx && backend != Backend::Cuda)
    return "--emit=ptx needs --target=cuda";
  if (kind == EmitKind::OpenCl && backend != Backend::OpenCl)
    return "--emit=opencl needs --target=opencl";
  if ((kind == EmitKind::Assembly || kind == EmitKind::Llvm) && isGpu(backend))
    return "--emit=asm and --emit=llvm need an x86 target";
  return nullptr;
}

LogicalResult CompileCommand::run(Model &model) {
  FailureOr<CompileOptions> options = getOptions();
  if (failed(options))
    return failure();
  if (const char *obstacle = checkKind(kind, *getBackend(*options)))
    return reportError(obstacle);
  options->name = name;
  if (!llvm::Regex("^[A-Za-z_][A-Za-z0-9_]*$").match(name) || isReserved(name))
    return reportError("--name must be a C identifier, not '" + name + "'");
  SmallString<128> headerPath(outputPath);
  llvm::sys::path::replace_extension(headerPath, "h");
  if (headerPath == outputPath)
    return reportError("'" + outputPath + "' is where the header goes");

  auto scratch = ScratchFolder::create();
  if (failed(report(scratch.status())) || failed(optimize(model, *options)))
    return failure();
  FailureOr<LoweredModel> lowered = lower(std::move(model), *options);
  std::string codePath = (*scratch)->getPath("code");
  if (failed(lowered) || failed(emit(*lowered, kind, codePath)))
    return failure();
  auto code = llvm::MemoryBuffer::getFile(codePath, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!code)
    return reportError(codePath + ": " + code.getError().message());

  SmallVector<OutputFile> files{
      {outputPath, [&](raw_ostream &os) { os << (*code)->getBuffer(); }}};
  files[0].isExecutable = kind == EmitKind::Shared;
  if (outputPath != "-" && !StringRef(outputPath).starts_with("/dev/"))
    files.emplace_back(headerPath.str().str(), makeHeader(*lowered));
  return report(writeFiles(files));
}

std::unique_ptr<Command> relayout::createCompileCommand() {
  return std::make_unique<CompileCommand>();
}
