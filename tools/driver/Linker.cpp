//===- Linker.cpp - Joining object files with the system's linker ---------===//

#include "tools/driver/Linker.h"

#include "lib/Support.h"
#include "tools/driver/OutputFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace relayout;

// The run-time support is part of this program, so no file has to be found.
#define RELAYOUT_EMBED(part)                                                   \
  asm(".pushsection .rodata\n"                                                 \
      "relayoutBegin" #part ": .incbin \"" RELAYOUT_RUNTIME_FOLDER "/" #part   \
      ".o\"\n"                                                                 \
      "relayoutEnd" #part ":\n"                                                \
      ".popsection");                                                          \
  extern "C" __attribute__((visibility("hidden")))                             \
  const char relayoutBegin##part,                                              \
      relayoutEnd##part;                                                       \
  static std::string get##part() {                                             \
    return {&relayoutBegin##part, &relayoutEnd##part};                         \
  }

RELAYOUT_EMBED(Runtime)
RELAYOUT_EMBED(Gpu)
RELAYOUT_EMBED(CudaLauncher)
RELAYOUT_EMBED(OpenClLauncher)

static std::vector<std::string> getSupportObjects(Backend backend) {
  if (!isGpu(backend))
    return {getRuntime()};
  return {getGpu(),
          backend == Backend::Cuda ? getCudaLauncher() : getOpenClLauncher()};
}

absl::StatusOr<std::unique_ptr<ScratchFolder>> ScratchFolder::create() {
  SmallString<128> path;
  if (std::error_code error = sys::fs::createUniqueDirectory("relayout", path))
    return invalid("cannot make a temporary folder: ", error.message());
  return std::unique_ptr<ScratchFolder>(new ScratchFolder(path.str().str()));
}

ScratchFolder::~ScratchFolder() {
  std::ignore = sys::fs::remove_directories(path);
}

static absl::StatusOr<std::string> findCompiler() {
  if (std::optional<std::string> chosen = sys::Process::GetEnv("CC");
      chosen && !chosen->empty()) {
    if (ErrorOr<std::string> path = sys::findProgramByName(*chosen))
      return *path;
    return invalid("linking needs CC, '", *chosen, "', which was not found");
  }
  for (StringRef name : {"cc", "gcc", "clang", "clang-22"})
    if (ErrorOr<std::string> path = sys::findProgramByName(name))
      return *path;
  return invalid("linking needs a C compiler; install one, or set CC");
}

absl::Status relayout::link(ArrayRef<std::string> objects, Backend backend,
                            bool isShared, const std::string &output,
                            const ScratchFolder &scratch) {
  absl::StatusOr<std::string> compiler = findCompiler();
  if (!compiler.ok())
    return compiler.status();
  std::vector<std::string> support = getSupportObjects(backend);
  for (auto [number, object] : enumerate(support)) {
    std::string path =
        scratch.getPath("support" + std::to_string(number) + ".o");
    if (absl::Status status =
            writeFiles(OutputFile(path, std::exchange(object, path)));
        !status.ok())
      return status;
  }

  std::string log = scratch.getPath("link.log");
  SmallVector<StringRef> arguments{*compiler, "-o", output};
  append_range(arguments, support);
  append_range(arguments, objects);
  if (isShared)
    arguments.append({"-shared", "-Wl,-z,defs,-z,noexecstack",
                      isGpu(backend) ? "-ldl" : "-l:libgomp.so.1", "-lm"});
  else
    arguments.append({"-r", "-nostdlib"});
  std::string message;
  if (sys::ExecuteAndWait(*compiler, arguments, std::nullopt, {"", log, log}, 0,
                          0, &message) == 0)
    return absl::OkStatus();
  if (auto text = MemoryBuffer::getFile(log))
    message += (*text)->getBuffer().trim();
  return invalid("linking with ", *compiler, " failed: ", message);
}
