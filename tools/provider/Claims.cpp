//===- Claims.cpp - Choosing the nodes to take ----------------------------===//

#include "tools/provider/Claims.h"

#include "tools/provider/Compiler.h"
#include "tools/provider/ModelWriter.h"

using namespace relayout::provider;
namespace fs = std::filesystem;

namespace {
struct ScratchFolder {
  ScratchFolder() : path(fs::temp_directory_path() / "relayout-XXXXXX") {
    if (!mkdtemp(path.data()))
      fail("cannot make " + path + ": " + std::strerror(errno));
  }
  ScratchFolder(const ScratchFolder &) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  std::string path;
};
} // namespace

static MemoryFile runOn(const std::string &model, const char *command,
                        std::vector<std::string> flags) {
  flags.insert(flags.begin(), command);
  flags.insert(flags.end(), {"--", model});
  return runCompiler(std::move(flags));
}

static std::vector<Code> tryParts(Ort::ConstGraph graph,
                                  const Settings &settings,
                                  const Ort::Logger &logger) {
  ScratchFolder folder;
  std::string model = folder.path + "/graph";
  writeModel(graph, model);
  std::vector<std::string> flags = settings.partitionFlags;
  flags.emplace_back("--write-parts");
  std::istringstream verdicts(runOn(model, "partition", flags).read());
  for (std::string line; std::getline(verdicts, line);)
    log(logger, ORT_LOGGING_LEVEL_INFO, line);

  std::vector<Code> parts;
  for (size_t number = 0;; ++number) {
    std::string stem = getPartStem(model, number);
    std::ifstream file(stem + ".plan");
    Code code{};
    read(file, code.plan);
    if (!file)
      return parts;
    try {
      code.library = std::make_unique<Library>(
          runOn(stem + ".onnx", "cached", settings.compileFlags));
      parts.push_back(std::move(code));
    } catch (const Ort::Exception &error) {
      log(logger, ORT_LOGGING_LEVEL_WARNING,
          "leaves " + code.plan.label +
              ", which did not compile: " + error.what());
    }
  }
}

std::vector<Code> relayout::provider::compileParts(Ort::ConstGraph graph,
                                                   const Settings &settings,
                                                   const Ort::Logger &logger) {
  try {
    return tryParts(graph, settings, logger);
  } catch (const std::exception &error) {
    log(logger, ORT_LOGGING_LEVEL_WARNING,
        "leaves all of graph '" + graph.GetName() + "': " + error.what());
    return {};
  }
}
