//===- Matchers.h - Matchers for statuses -----------------------*- C++ -*-===//

#ifndef RELAYOUT_TEST_UNIT_MATCHERS_H
#define RELAYOUT_TEST_UNIT_MATCHERS_H

#include "lib/Support.h"

#include <gmock/gmock.h>

namespace relayout {

/// Matches an `absl::Status` that is an error whose message has `text` in it.
inline testing::Matcher<absl::Status> failsWith(const std::string &text) {
  return testing::ResultOf(messageOf, testing::HasSubstr(text));
}

} // namespace relayout

#endif // RELAYOUT_TEST_UNIT_MATCHERS_H
