//===- Settings.h - What a session's options ask of us ----------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_PROVIDER_SETTINGS_H
#define RELAYOUT_TOOLS_PROVIDER_SETTINGS_H

#include "tools/provider/Host.h"

#include <filesystem>

namespace relayout::provider {

struct Settings {
  /// Throws on an option that the provider does not have.
  explicit Settings(const OrtSessionOptions *options);

  /// The flags of `relayout partition` and of `relayout cached`.
  std::vector<std::string> partitionFlags, compileFlags;
  /// Whether the session is to be saved as an EPContext model, and how.
  bool writesContext = false, embedsContext = false;
  std::filesystem::path contextPath;
};

} // namespace relayout::provider

#endif // RELAYOUT_TOOLS_PROVIDER_SETTINGS_H
