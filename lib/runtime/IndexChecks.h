//===- IndexChecks.h - Indices that were outside their tensors --*- C++ -*-===//
//
// Kernels clamp a bad index, so that they read nothing outside a tensor, and
// write a report of it. Reports are never cleared. They count their failures
// instead, so that the host can look at a device's while later runs go on.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_LIB_RUNTIME_INDEXCHECKS_H
#define RELAYOUT_LIB_RUNTIME_INDEXCHECKS_H

#include "lib/runtime/Binding.h"
#include "lib/runtime/Common.h"

#include <cinttypes>
#include <cstdio>
#include <cstring>

namespace relayout::runtime {

/// Of one op. It has the latest bad index, and the extent of its axis.
struct IndexReport {
  int64_t failures, index, extent;
};

/// What the compiler records about those ops. Every field takes 8 bytes.
struct RELAYOUT_SUPPORT_CLASS IndexChecks {
  /// Whether any of `reports` has changed since `seen`, which then catches up.
  /// If so, `error` describes the first that has.
  bool findFailure(const volatile IndexReport *reports, int64_t *seen,
                   Message &error) const {
    bool isFound = false;
    const char *node = nodes;
    for (int64_t i = 0; i < count; ++i, node += std::strlen(node) + 1) {
      int64_t failures = reports[i].failures;
      if (failures != seen[i] && !isFound) {
        isFound = true;
        std::snprintf(error.data(), error.size(),
                      "node '%s': index %" PRId64
                      " is outside an axis of %" PRId64 " elements",
                      node, reports[i].index, reports[i].extent);
      }
      seen[i] = failures;
    }
    return isFound;
  }

  int64_t count;
  /// The name of each, with a zero after it.
  const char *nodes;
};

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_INDEXCHECKS_H
