//===- Tensor.h - Dense tensors in host memory ------------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_TENSOR_H
#define RELAYOUT_LIB_TENSOR_H

#include "relayout/lib/Layout.h"

#include <memory>

namespace relayout {

enum class ElementType : uint8_t {
  Bool,
  U8,
  I32,
  I64,
  F16,
  BF16,
  F32,
  F64,
  I8,
  I16
};

int64_t byteWidth(ElementType type);
bool isFloat(ElementType type);
/// NumPy's name for the type, such as `float32`.
const char *toString(ElementType type);
/// The value that storing `value` as `type` keeps. Integers truncate and
/// saturate, except that 8-bit ones wrap.
double roundTo(ElementType type, double value);

/// A row-major tensor. Writing to one never changes another.
class Tensor {
public:
  /// A tensor of zeros. The shape must be static and within the size limit.
  Tensor(ElementType type, Shape shape);

  /// Copies `size` bytes, if that is what the type and shape call for.
  static absl::StatusOr<Tensor> fromBytes(ElementType type, const Shape &shape,
                                          const char *bytes, size_t size);
  /// The same, but it reads the bytes where they are until it is written to. It
  /// keeps `owner` alive meanwhile. Without one, the bytes must outlive it.
  static absl::StatusOr<Tensor> sharing(ElementType type, const Shape &shape,
                                        const char *bytes, size_t size,
                                        std::shared_ptr<const void> owner);
  /// Normally distributed floats, or small integers, that depend only on
  /// `seed`.
  static Tensor random(ElementType type, const Shape &shape, uint64_t seed);

  ElementType type() const { return elementType; }
  const Shape &shape() const { return extents; }
  int64_t size() const { return byteSize() / byteWidth(elementType); }
  int64_t byteSize() const { return shared ? sharedSize : std::ssize(storage); }
  /// Copies bytes that are shared.
  char *data() {
    if (shared)
      unshare();
    return storage.data();
  }
  const char *data() const { return shared ? shared.get() : storage.data(); }
  /// Whether it shares bytes that it does not keep alive.
  bool isBorrowed() const { return shared && shared.use_count() == 0; }

  double get(int64_t offset) const;
  /// As `get`, but exact for 64-bit integers.
  int64_t getInteger(int64_t offset) const;
  /// Rounds as `roundTo` does.
  void set(int64_t offset, double value);
  /// An integer that does not fit wraps, and a float is rounded once.
  void setInteger(int64_t offset, int64_t value);

  /// Converts as `nn.cast` does.
  Tensor convertedTo(ElementType type) const;
  /// Requires a shape with as many elements.
  void reshape(Shape shape);

private:
  void unshare();

  ElementType elementType;
  Shape extents;
  /// Its bytes are in one of these.
  std::vector<char> storage;
  std::shared_ptr<const char> shared;
  int64_t sharedSize = 0;
};

/// Succeeds if `result` is right: its error is at most 1e-4 of the norm of
/// `reference`, no element is off by more than 1e-3 of the largest one plus
/// 1e-6, and NaNs and infinities are in the same places. Integers are equal.
/// Floats of 16 bits may be off by one more step of their precision.
absl::Status checkClose(const Tensor &result, const Tensor &reference);

} // namespace relayout

#endif // RELAYOUT_LIB_TENSOR_H
