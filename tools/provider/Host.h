//===- Host.h - Calls to and from ONNX Runtime ------------------*- C++ -*-===//
//
// Its C++ wrappers throw, so in this folder a failure is an exception, which
// `guard` turns into a status before it would reach the host.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_TOOLS_PROVIDER_HOST_H
#define RELAYOUT_TOOLS_PROVIDER_HOST_H

#include <onnxruntime_cxx_api.h>

#include <source_location>
#include <stdexcept>
#include <string>

namespace relayout::provider {

inline constexpr const char *kName = "RelayoutExecutionProvider";

[[noreturn]] inline void fail(const std::string &message,
                              OrtErrorCode code = ORT_FAIL) {
  throw Ort::Exception(message, code);
}

inline void check(const Ort::Status &status) {
  if (!status.IsOK())
    fail(status.GetErrorMessage(), status.GetErrorCode());
}

template <typename Body>
OrtStatus *guard(const Body &body) noexcept {
  try {
    body();
    return nullptr;
  } catch (const Ort::Exception &error) {
    return Ort::GetApi().CreateStatus(error.GetOrtErrorCode(), error.what());
  } catch (const std::exception &error) {
    return Ort::GetApi().CreateStatus(ORT_FAIL, error.what());
  }
}

inline void log(const Ort::Logger &logger, OrtLoggingLevel level,
                const std::string &message,
                std::source_location place = std::source_location::current()) {
  if (level >= logger.GetLoggingSeverityLevel())
    logger.LogMessage(level, place.file_name(), static_cast<int>(place.line()),
                      kName, ("Relayout " + message).c_str());
}

} // namespace relayout::provider

#endif // RELAYOUT_TOOLS_PROVIDER_HOST_H
