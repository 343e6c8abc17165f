//===- SanitizerOptions.cpp - Defaults for the fuzzers --------------------===//

/// LLVM's inline allocators poison memory that its uninstrumented library then
/// hands out, which AddressSanitizer would report.
// NOLINTNEXTLINE(*-identifier, *-identifier-naming, *-internal-linkage)
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0";
}
