//===- Dataflow.h - What stages read of one another -------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_NEST_DATAFLOW_H
#define RELAYOUT_LIB_NEST_DATAFLOW_H

#include "lib/nest/BufferAxes.h"

namespace relayout {

/// The stages of a function in their order, and the buffers between them.
class Dataflow {
public:
  /// An access, by its stage and its number there.
  struct Site {
    size_t stage;
    size_t access;
  };

  struct Buffer {
    /// Whether nothing outside the function sees it.
    bool isTemporary;
    /// The same for buffers whose elements have the same type.
    size_t type;
    /// In the order of the stages. That is also the order of `axes`.
    std::vector<Site> sites;
    /// Nothing unless it is both written and read.
    std::optional<BufferAxes> axes;
    /// Whether it outgrows the function's arguments as open sizes grow, as the
    /// scores of attention do.
    bool isQuadratic = false;
  };

  /// All accesses of one stage to one buffer.
  struct Use {
    int buffer;
    bool writes;
    bool isIndirect;
    OpenInterval addresses;
    /// The memory that it typically touches, and the loops along which that
    /// changes.
    int64_t bytes;
    std::vector<bool> loops;
    /// Its places in `Buffer::sites`.
    std::vector<size_t> sites;

    /// Whether they may meet, at some size.
    bool overlaps(const Use &other) const {
      return buffer == other.buffer &&
             !isAtMost(addresses.most + 1, other.addresses.least) &&
             !isAtMost(other.addresses.most + 1, addresses.least);
    }
  };

  /// `Access::buffer` counts the buffers of the whole function, no two of which
  /// overlap. It fills in their sites and axes.
  Dataflow(std::vector<OpenNest> stages, std::vector<Buffer> buffers,
           Shape typical);

  /// Whether only `writer` writes `buffer`, and only the stages after it, up to
  /// `last`, read it. A tile of it is then all that needs to exist.
  bool staysWithin(int buffer, size_t writer, size_t last) const;
  /// Whether that is so for all that `writer` writes.
  bool staysWithin(size_t writer, size_t last) const;

  std::vector<OpenNest> open;
  /// A value for each symbol, and the stages at those.
  Shape typical;
  std::vector<LoopNest> nests;
  std::vector<Buffer> buffers;
  /// For each stage.
  std::vector<std::vector<Use>> uses;
};

} // namespace relayout

#endif // RELAYOUT_LIB_NEST_DATAFLOW_H
