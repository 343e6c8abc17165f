//===- Linker.cpp - Joining object files with the system's linker ---------===//

#include "passes/emit/Linker.h"

#include "lib/Support.h"
#include "passes/emit/HostCode.h"
#include "passes/emit/OutputFile.h"
#include "passes/emit/ScratchFiles.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;
using namespace relayout;

// The archive of the run-time support is part of this library, so no file has
// to be found.
asm(".pushsection .rodata\n"
    "relayoutArchiveBegin: .incbin \"" RELAYOUT_RUNTIME_ARCHIVE "\"\n"
    "relayoutArchiveEnd:\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden")))
const char relayoutArchiveBegin,
    relayoutArchiveEnd;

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

static absl::Status runLinker(ArrayRef<std::string> command,
                              ScratchFiles &scratch) {
  absl::StatusOr<std::string> log = scratch.create(".log");
  if (!log.ok())
    return log.status();
  std::string message;
  if (sys::ExecuteAndWait(command.front(), to_vector_of<StringRef>(command),
                          std::nullopt, {"", *log, *log}, 0, 0, &message) == 0)
    return absl::OkStatus();
  if (auto text = MemoryBuffer::getFile(*log))
    message += (*text)->getBuffer().trim();
  return invalid("linking with ", command.front(), " failed: ", message);
}

absl::StatusOr<std::unique_ptr<MemoryBuffer>>
relayout::link(ArrayRef<std::string> objects, const Weights &weights,
               bool isShared) {
  absl::StatusOr<std::vector<std::string>> command = findCompiler();
  if (!command.ok())
    return command.status();
  ScratchFiles scratch;
  absl::Status status;
  // Does nothing after a failure, which is then reported once.
  auto save = [&](StringRef suffix, function_ref<void(raw_ostream &)> write) {
    absl::StatusOr<std::string> path =
        status.ok() ? scratch.create(suffix) : status;
    status = path.ok() ? writeFiles(OutputFile(*path, write)) : path.status();
    return path.value_or("");
  };
  auto add = [&](StringRef suffix, StringRef bytes) {
    command->push_back(save(suffix, [&](raw_ostream &os) { os << bytes; }));
  };

  std::string block = save(".weights", [&](raw_ostream &os) {
    weights.write([&](StringRef bytes) { os << bytes; });
  });
  command->push_back(save(".o", [&](raw_ostream &os) {
    LLVMContext context;
    Module module("weights", context);
    const Architecture &architecture = Architecture::getHost();
    module.setModuleInlineAsm(
        weights.getAssembly(block, architecture.hasLargeData));
    os << makeHostCode(module, EmitKind::Object, architecture);
  }));
  for (const std::string &object : objects)
    add(".o", object);
  add(".a", StringRef(&relayoutArchiveBegin,
                      &relayoutArchiveEnd - &relayoutArchiveBegin));
  std::string output = save("", [](raw_ostream &) {});
  command->insert(command->end(), {"-o", output});
  if (isShared)
    command->insert(command->end(), {"-shared", "-Wl,-z,defs,-z,noexecstack",
                                     "-pthread", "-ldl", "-lm"});
  else
    command->insert(command->end(), {"-r", "-nostdlib"});
  if (status.ok())
    status = runLinker(*command, scratch);
  if (!status.ok())
    return status;
  auto linked = MemoryBuffer::getFile(output, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
  if (!linked)
    return invalid(output, ": ", linked.getError().message());
  return std::move(*linked);
}
