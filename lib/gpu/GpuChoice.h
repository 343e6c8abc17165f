//===- GpuChoice.h - The numbers that decide a GPU's schedule ---*- C++ -*-===//

#ifndef RELAYOUT_LIB_GPU_GPUCHOICE_H
#define RELAYOUT_LIB_GPU_GPUCHOICE_H

#include "lib/size/Size.h"

namespace relayout {

/// A schedule as attributes and records have it.
struct GpuChoice {
  enum class Kind : uint8_t {
    /// The threads along both sides, the tile along both, and the slab.
    Product,
    /// The threads, lanes, loop, tile and first unrolled loop.
    Window,
    /// The threads, lanes and members, and 1 if those are adjacent.
    Team,
    /// As a product, but with warps for threads and fragments for results.
    Matrix,
  };

  static std::string_view getName(Kind kind);
  static std::optional<Kind> findKind(std::string_view name);
  bool operator==(const GpuChoice &) const = default;

  Kind kind;
  Shape sizes;
};

} // namespace relayout

#endif // RELAYOUT_LIB_GPU_GPUCHOICE_H
