//===- Provider.h - The provider of one session -----------------*- C++ -*-===//
//
// For the main graph, and for the body of each branch and loop, the host first
// asks which nodes the provider claims. It then puts one node in place of each
// claim, and asks for what runs it.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_TOOLS_PROVIDER_PROVIDER_H
#define RELAYOUT_TOOLS_PROVIDER_PROVIDER_H

#include "tools/provider/Part.h"
#include "tools/provider/Settings.h"

#include <map>

namespace relayout::provider {

class Provider : public OrtEp {
public:
  Provider(const OrtSessionOptions *options, const OrtLogger *logger);

private:
  void claim(Ort::ConstGraph graph, OrtEpGraphSupportInfo *claims);
  Code takeClaimed(Ort::ConstGraph graph, Ort::ConstNode fused);
  /// Sets `saved` if the session is to be saved.
  std::unique_ptr<Part> makePart(Ort::ConstGraph graph, Ort::ConstNode fused,
                                 Ort::Node &saved);

  Settings settings;
  Ort::Logger logger;
  Resources resources;
  /// The claims on the last graph, each by its first output.
  std::map<std::string, Code> claimed;
};

} // namespace relayout::provider

#endif // RELAYOUT_TOOLS_PROVIDER_PROVIDER_H
