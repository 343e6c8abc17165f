//===- Compiler.cpp - Calling the relayout program ------------------------===//

#include "tools/provider/Compiler.h"

#include <algorithm>
#include <dlfcn.h>
#include <fcntl.h>
#include <filesystem>
#include <spawn.h>
#include <sys/wait.h>

using namespace relayout::provider;
namespace fs = std::filesystem;

/// Found as the library is loaded, as the host may change its folder later.
static const fs::path kOwnFolder = [] {
  Dl_info own{};
  dladdr(&kOwnFolder, &own);
  std::error_code ignored;
  return fs::canonical(own.dli_fname, ignored).parent_path();
}();

/// The library is in `lib`, or in a folder within that for its processor.
static fs::path findPrefix() {
  for (const fs::path &prefix :
       {kOwnFolder.parent_path(), kOwnFolder.parent_path().parent_path()})
    if (fs::exists(prefix / "bin/relayout"))
      return prefix;
  fail("there is no program ../bin/relayout beside " + kOwnFolder.string());
}

/// The wheel's programs need its libraries, and its linker.
static std::vector<std::string> makeEnvironment(const fs::path &prefix) {
  bool isBundle = fs::exists(prefix / "lib/crtbeginS.o");
  std::vector<std::string> entries;
  std::string libraries = "LD_LIBRARY_PATH=" + (prefix / "lib").string();
  for (char **entry = environ; entry && *entry; ++entry) {
    std::string_view text = *entry;
    if (isBundle && text.starts_with("LD_LIBRARY_PATH=") &&
        !text.ends_with('='))
      libraries.append(":").append(text.substr(text.find('=') + 1));
    else if (!isBundle || !text.starts_with("CC="))
      entries.emplace_back(text);
  }
  if (isBundle)
    entries.insert(
        entries.end(),
        {libraries, "CC=" + (prefix / "bin/relayout-link").string()});
  return entries;
}

static std::vector<char *> listPointers(std::vector<std::string> &words) {
  std::vector<char *> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(),
                         [](std::string &word) { return word.data(); });
  return pointers;
}

MemoryFile relayout::provider::runCompiler(std::vector<std::string> arguments) {
  fs::path prefix = findPrefix();
  arguments.insert(arguments.begin(), prefix / "bin/relayout");
  std::vector<std::string> environment = makeEnvironment(prefix);
  MemoryFile output, errors;
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output.getDescriptor(),
                                   STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, errors.getDescriptor(),
                                   STDERR_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY,
                                   0);
  pid_t child = 0;
  int refusal = posix_spawn(&child, arguments.front().c_str(), &files, nullptr,
                            listPointers(arguments).data(),
                            listPointers(environment).data());
  posix_spawn_file_actions_destroy(&files);
  if (refusal)
    fail("cannot start " + arguments.front() + ": " + std::strerror(refusal));

  int status = 0;
  bool hasStatus = TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child;
  std::string said = errors.read();
  // A host that reaps its children itself leaves only what they have said.
  if (hasStatus ? status == 0 : said.empty())
    return output;
  said.erase(said.find_last_not_of('\n') + 1);
  fail(said.empty() ? "the compiler ended with status " + std::to_string(status)
                    : said);
}
