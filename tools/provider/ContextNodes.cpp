//===- ContextNodes.cpp - Compiled parts in EPContext models --------------===//
//
// A context is a line that names its format, a checksum of the rest, the fields
// of the code as text, and the library.
//
//===----------------------------------------------------------------------===//

#include "tools/provider/ContextNodes.h"

#include <algorithm>
#include <climits>

using namespace relayout::provider;
namespace fs = std::filesystem;

static constexpr std::string_view kFormat = "Relayout context 1\n";
static constexpr size_t kChecksumDigits = 20;

/// FNV-1a over words. The loader would crash on a library that is damaged.
static std::string computeChecksum(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325 ^ bytes.size();
  for (size_t at = 0; at < bytes.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    bytes.copy(reinterpret_cast<char *>(&word), sizeof(word), at);
    hash = (hash ^ word) * 0x100000001b3;
  }
  std::string digits = std::to_string(hash);
  return digits.append(kChecksumDigits - digits.size(), ' ');
}

template <typename T>
static T getAttribute(Ort::ConstNode node, const char *name, T value = {}) {
  Ort::ConstOpAttr attribute{nullptr};
  if (node.GetAttributeByName(name, attribute).IsOK() && attribute)
    attribute.GetValue(value);
  return value;
}

bool relayout::provider::isOwnContext(Ort::ConstNode node) {
  return node.GetOperatorType() == "EPContext" &&
         node.GetDomain() == "com.microsoft" &&
         getAttribute<std::string>(node, "source") == kName;
}

Ort::Node relayout::provider::writeContext(Code &code, Ort::ConstNode fused,
                                           Ort::ConstGraph graph,
                                           const Settings &settings) {
  std::ostringstream stream;
  write(stream, code);
  stream << code.library->getBytes();
  std::string context = std::string(kFormat) + computeChecksum(stream.view());
  context += stream.view();

  fs::path model = settings.contextPath.empty() ? fs::path(graph.GetModelPath())
                                                : settings.contextPath;
  int64_t isEmbedded = settings.embedsContext || model.empty();
  if (!isEmbedded) {
    std::string name = model.stem().string() + "_" + fused.GetName() + ".bin";
    fs::path path = model.parent_path() / name;
    if (!(std::ofstream(path) << context << std::flush))
      fail("cannot write " + path.string());
    context = name;
  }
  if (context.size() > INT_MAX)
    fail("the code is too large to embed; set ep.context_embed_mode to 0");

  std::vector<Ort::OpAttr> attributes;
  attributes.emplace_back("embed_mode", &isEmbedded, 1, ORT_OP_ATTR_INT);
  attributes.emplace_back("ep_cache_context", context.data(), context.size(),
                          ORT_OP_ATTR_STRING);
  attributes.emplace_back("source", kName, std::strlen(kName),
                          ORT_OP_ATTR_STRING);
  std::vector<std::string> inputs(code.inputs.size());
  std::ranges::transform(code.inputs, inputs.begin(), &Code::Input::name);
  return {"EPContext", "com.microsoft", fused.GetName(),
          inputs,      code.outputs,    attributes};
}

static std::string readBeside(const fs::path &model, const fs::path &name) {
  if (model.empty())
    fail("the code is in " + name.string() +
         ", beside a model that has no path; set ep.context_file_path");
  if (name != name.filename())
    fail("the code in " + name.string() + " is not beside its model");
  return readFile(model.parent_path() / name);
}

Code relayout::provider::readContext(Ort::ConstNode node, Ort::ConstGraph graph,
                                     const Settings &settings) {
  auto context = getAttribute<std::string>(node, "ep_cache_context");
  if (fs::path model = graph.GetModelPath();
      !getAttribute<int64_t>(node, "embed_mode", 1))
    context = readBeside(model.empty() ? settings.contextPath : model, context);
  auto refuse = [&](const std::string &cause) {
    fail("the code of node '" + node.GetName() + "' " + cause +
             "; compile the model again",
         ORT_INVALID_GRAPH);
  };
  if (!context.starts_with(kFormat))
    refuse("is not in this release's format");
  std::string checksum = context.substr(kFormat.size(), kChecksumDigits);
  context.erase(0, kFormat.size() + kChecksumDigits);
  if (checksum != computeChecksum(context))
    refuse("is damaged");

  std::istringstream stream(std::move(context));
  Code code{};
  read(stream, code);
  if (!stream.ignore() || code.inputs.size() != node.GetInputs().size() ||
      code.outputs.size() != node.GetOutputs().size())
    refuse("has other inputs or outputs than the node");
  code.library = std::make_unique<Library>(
      MemoryFile(stream.view().substr(stream.tellg())));
  return code;
}
