//===- Linker.cpp - Joining object files with the system's linker ---------===//

// ccache:disable, as it does not see the archives that this file includes.

#include "passes/emit/Linker.h"

#include "lib/Support.h"
#include "passes/emit/HostCode.h"
#include "passes/emit/OutputFile.h"
#include "passes/emit/ScratchFiles.h"
#include "passes/emit/WeightSection.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MD5.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;
using namespace relayout;

// The archives of the run-time support are part of this library, so no file has
// to be found. One is empty if the build had no tools to make it. A compiler
// cache does not see them, so may give a stale object unless this file changes.
#define RELAYOUT_ARCHIVE(name)                                                 \
  asm(".pushsection .rodata\n"                                                 \
      "relayoutBegin_" #name ": .incbin \"" RELAYOUT_ARCHIVE_FOLDER "/" #name  \
      ".a\"\n"                                                                 \
      "relayoutEnd_" #name ":\n"                                               \
      ".popsection");                                                          \
  extern "C" __attribute__((visibility("hidden")))                             \
  const char relayoutBegin_##name,                                             \
      relayoutEnd_##name;
RELAYOUT_ARCHIVES
#undef RELAYOUT_ARCHIVE

static StringRef getRuntimeArchive(const Architecture &architecture) {
#define RELAYOUT_ARCHIVE(own)                                                  \
  if (architecture.name == #own)                                               \
    return StringRef(&relayoutBegin_##own,                                     \
                     &relayoutEnd_##own - &relayoutBegin_##own);
  RELAYOUT_ARCHIVES
#undef RELAYOUT_ARCHIVE
  return {};
}

static std::string getTriple(const Architecture &architecture) {
  return std::string(architecture.name) + "-linux-gnu";
}

static std::string adviseCrossTools(const Architecture &architecture) {
  return formatv("install clang, lld and Debian's libstdc++-12-dev-{0}-cross, "
                 "or their equivalents",
                 architecture.debianName);
}

/// The compiler's path, and any arguments that `CC` gives it.
static absl::StatusOr<std::vector<std::string>>
findCompiler(const Architecture &architecture) {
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
  bool isCross = &architecture != &Architecture::getHost();
  using Names = std::vector<std::string>;
  for (const std::string &name :
       isCross ? Names{getTriple(architecture) + "-gcc", "clang-22", "clang"}
               : Names{"cc", "gcc", "clang", "clang-22"})
    if (ErrorOr<std::string> path = sys::findProgramByName(name))
      return std::vector{*path};
  return invalid("linking needs a C compiler; ",
                 isCross ? adviseCrossTools(architecture) : "install one",
                 ", or set CC");
}

/// The linker's own would hash the weights too, which takes longer than
/// linking.
static std::string getBuildId(ArrayRef<std::string> objects) {
  return "-Wl,--build-id=0x" +
         toHex(MD5::hash(arrayRefFromStringRef(join(objects, ""))));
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

/// Links with the object that `writeWeights` gives.
static absl::Status linkWith(ArrayRef<std::string> objects,
                             function_ref<void(raw_ostream &)> writeWeights,
                             bool isShared, StringRef output) {
  const Architecture &architecture = findArchitecture(objects);
  bool isCross = &architecture != &Architecture::getHost();
  StringRef runtime = getRuntimeArchive(architecture);
  if (runtime.empty())
    return invalid("this build has no run-time support for ",
                   getTriple(architecture), "; ",
                   adviseCrossTools(architecture),
                   ", and run CMake and build again");
  absl::StatusOr<std::vector<std::string>> command = findCompiler(architecture);
  if (!command.ok())
    return command.status();
  // One clang serves all processors. Arguments in `CC` come later, so they win.
  if (isCross && sys::path::filename(command->front()).contains("clang"))
    command->insert(command->begin() + 1,
                    {"--target=" + getTriple(architecture), "-fuse-ld=lld"});
  ScratchFiles scratch;
  absl::Status status;
  // Does nothing after a failure, which is then reported once.
  auto save = [&](StringRef suffix, function_ref<void(raw_ostream &)> write) {
    absl::StatusOr<std::string> path =
        status.ok() ? scratch.create(suffix) : status;
    status = path.ok() ? fillFile(*path, write) : path.status();
    return path.value_or("");
  };
  auto add = [&](StringRef suffix, StringRef bytes) {
    command->push_back(save(suffix, [&](raw_ostream &os) { os << bytes; }));
  };

  command->push_back(save(".o", writeWeights));
  for (const std::string &object : objects)
    add(".o", object);
  add(".a", runtime);
  command->insert(command->end(), {"-o", output.str()});
  if (isShared)
    command->insert(command->end(),
                    {"-shared", "-Wl,-z,defs,-z,noexecstack",
                     getBuildId(objects), "-pthread", "-ldl", "-lm"});
  else
    command->insert(command->end(), {"-r", "-nostdlib"});
  if (!status.ok())
    return status;
  status = runLinker(*command, scratch);
  if (!status.ok() && isCross)
    return invalid(status.message(),
                   "\nthe compiler, which CC may name, must link for ",
                   getTriple(architecture));
  return status;
}

absl::Status relayout::link(ArrayRef<std::string> objects,
                            const Weights &weights, bool isShared,
                            StringRef output) {
  WeightSection section(weights, findArchitecture(objects));
  if (isShared && section.mayComeLast()) {
    absl::Status status = linkWith(
        objects, [&](raw_ostream &os) { section.writeStandIn(os); }, isShared,
        output);
    absl::StatusOr<bool> isFilled = status.ok() ? section.fill(output) : status;
    if (!isFilled.ok() || *isFilled)
      return isFilled.status();
  }
  return linkWith(
      objects, [&](raw_ostream &os) { section.writeObject(os); }, isShared,
      output);
}
