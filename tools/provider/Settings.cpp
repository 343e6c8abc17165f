//===- Settings.cpp - What a session's options ask of us ------------------===//

#include "tools/provider/Settings.h"

#include <onnxruntime_session_options_config_keys.h>

#include <algorithm>
#include <array>

using namespace relayout::provider;

/// The host puts a provider's options among the session's, under this prefix.
static constexpr std::string_view kPrefix = "ep.relayoutexecutionprovider.";

static constexpr std::array kCompileOptions{"target", "weight_growth",
                                            "weight_type", "winograd"};

Settings::Settings(const OrtSessionOptions *options) {
  OrtKeyValuePairs *entries = nullptr;
  Ort::ThrowOnError(
      Ort::GetApi().GetSessionOptionsConfigEntries(options, &entries));
  auto given = Ort::KeyValuePairs(entries).GetKeyValuePairs();
  writesContext = given[kOrtSessionOptionEpContextEnable] == "1";
  embedsContext = given[kOrtSessionOptionEpContextEmbedMode] == "1";
  contextPath = given[kOrtSessionOptionEpContextFilePath];

  for (const auto &[key, value] : given) {
    if (!key.starts_with(kPrefix))
      continue;
    std::string name = key.substr(kPrefix.size()), flag = "--" + name;
    std::ranges::replace(flag, '_', '-');
    flag.append("=").append(value);
    if (name == "min_products")
      partitionFlags.push_back(flag);
    else if (std::ranges::count(kCompileOptions, name) > 0)
      compileFlags.push_back(flag);
    else
      fail("'" + name +
               "' is none of Relayout's options min_products, target, "
               "weight_growth, weight_type and winograd",
           ORT_INVALID_ARGUMENT);
  }
}
