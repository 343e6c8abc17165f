//===- FuzzNpy.cpp - Fuzzing the .npy reader ------------------------------===//

#include "lib/tensor/Npy.h"
#include "test/fuzz/Fuzz.h"

using namespace relayout;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  absl::StatusOr<Tensor> tensor =
      parseNpy({reinterpret_cast<const char *>(data), size});
  if (!tensor.ok())
    return 0;
  std::string written = serializeNpy(*tensor);
  absl::StatusOr<Tensor> again = parseNpy(written);
  require(again.ok() && serializeNpy(*again) == written,
          "a written tensor reads back");
  return 0;
}
