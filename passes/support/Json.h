//===- Json.h - Text as JSON ------------------------------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_SUPPORT_JSON_H
#define RELAYOUT_PASSES_SUPPORT_JSON_H

#include "llvm/Support/JSON.h"

namespace relayout {

/// A model's names may be any bytes, but JSON holds only UTF-8.
inline llvm::json::Value toJson(llvm::StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

/// Writes an attribute that holds an object for each item, which `fill` fills.
void writeObjects(llvm::json::OStream &json, llvm::StringRef key,
                  const auto &items, const auto &fill) {
  json.attributeArray(key, [&] {
    for (const auto &item : items)
      json.object([&] { fill(item); });
  });
}

} // namespace relayout

#endif // RELAYOUT_PASSES_SUPPORT_JSON_H
