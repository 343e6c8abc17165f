//===- Linker.cpp - Joining object files with the system's linker ---------===//

#include "tools/driver/Linker.h"

#include "lib/Support.h"
#include "tools/driver/OutputFile.h"
#include "tools/driver/ScratchFiles.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"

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
RELAYOUT_EMBED(ThreadPool)
RELAYOUT_EMBED(Gpu)
RELAYOUT_EMBED(CudaLauncher)
RELAYOUT_EMBED(OpenClLauncher)

static std::vector<std::string> getSupportObjects(Backend backend) {
  if (!isGpu(backend))
    return {getRuntime(), getThreadPool()};
  return {getGpu(),
          backend == Backend::Cuda ? getCudaLauncher() : getOpenClLauncher()};
}

/// The compiler's path, and any arguments that `CC` gives it.
static absl::StatusOr<std::vector<std::string>> findCompiler() {
  std::string chosen = sys::Process::GetEnv("CC").value_or("");
  // The path of a compiler may itself have spaces.
  if (StringRef(chosen).contains('/') && sys::fs::can_execute(chosen))
    return std::vector{chosen};
  BumpPtrAllocator allocator;
  StringSaver saver(allocator);
  SmallVector<const char *> words;
  cl::TokenizeGNUCommandLine(chosen, saver, words);
  if (!words.empty()) {
    std::vector<std::string> command(words.begin(), words.end());
    ErrorOr<std::string> path = sys::findProgramByName(command[0]);
    if (!path)
      return invalid("linking needs CC, '", command[0],
                     "', which was not found");
    command[0] = *path;
    return command;
  }
  for (StringRef name : {"cc", "gcc", "clang", "clang-22"})
    if (ErrorOr<std::string> path = sys::findProgramByName(name))
      return std::vector{*path};
  return invalid("linking needs a C compiler; install one, or set CC");
}

absl::Status relayout::link(ArrayRef<std::string> objects, Backend backend,
                            bool isShared, const std::string &output) {
  absl::StatusOr<std::vector<std::string>> command = findCompiler();
  if (!command.ok())
    return command.status();
  command->insert(command->end(), {"-o", output});

  ScratchFiles scratch;
  for (const std::string &object : getSupportObjects(backend)) {
    absl::StatusOr<std::string> path = scratch.create(".o");
    absl::Status status =
        path.ok() ? writeFiles(OutputFile(*path, object)) : path.status();
    if (!status.ok())
      return status;
    command->push_back(*path);
  }
  append_range(*command, objects);
  if (isShared)
    command->insert(command->end(),
                    {"-shared", "-Wl,-z,defs,-z,noexecstack",
                     isGpu(backend) ? "-ldl" : "-pthread", "-lm"});
  else
    command->insert(command->end(), {"-r", "-nostdlib"});

  absl::StatusOr<std::string> log = scratch.create(".log");
  if (!log.ok())
    return log.status();
  std::string message;
  if (sys::ExecuteAndWait(command->front(), to_vector_of<StringRef>(*command),
                          std::nullopt, {"", *log, *log}, 0, 0, &message) == 0)
    return absl::OkStatus();
  if (auto text = MemoryBuffer::getFile(*log))
    message += (*text)->getBuffer().trim();
  return invalid("linking with ", command->front(), " failed: ", message);
}
