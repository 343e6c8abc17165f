//===- FuzzLayout.cpp - Fuzzing the layout parser -------------------------===//

#include "relayout/lib/Layout.h"
#include "test/fuzz/Fuzz.h"

using namespace relayout;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  absl::StatusOr<Layout> layout =
      Layout::parse({reinterpret_cast<const char *>(data), size});
  if (!layout.ok())
    return 0;
  absl::StatusOr<Layout> again = Layout::parse(layout->str());
  require(again.ok() && *again == *layout, "a printed layout reads back");

  Shape logical(layout->rank(), 3);
  std::optional<Layout> fitted = layout->fitTo(logical);
  require(fitted.has_value(), "a layout fits any static shape of its rank");
  absl::StatusOr<Shape> shape =
      fitted->logicalShape(fitted->physicalShape(logical));
  require(!shape.ok() || *shape == logical, "a physical shape maps back");
  return 0;
}
