//===- QuantizedMatrix.h - Weights with a scale for each block --*- C++ -*-===//

#ifndef RELAYOUT_PASSES_QUANTIZE_QUANTIZEDMATRIX_H
#define RELAYOUT_PASSES_QUANTIZE_QUANTIZEDMATRIX_H

#include "dialects/nn/OpSupport.h"

namespace relayout {

/// The operands of `nn.packed_matmul`. A parameter that never changes is a
/// scalar.
struct PackedMatrix {
  Tensor words, scale, zeroPoint;
};

/// Constant weights as the bytes that they are dequantized from.
class QuantizedMatrix {
public:
  /// Follows `weights` back through slices, transposes and merges of axes to an
  /// `nn.dequantize` of constants. The axes in `depthAxes` are merged into the
  /// matrix's rows, and `columnAxis` has its columns.
  static std::optional<QuantizedMatrix>
  find(mlir::Value weights, const Shape &depthAxes, int64_t columnAxis);

  /// Whether the scale or the zero point changes within a column.
  bool hasBlocks() const { return block < std::ssize(rows); }
  /// The fewest bits that its values and its blocks allow, if any do.
  std::optional<int64_t> chooseBits() const;
  /// Fills the last block and the last panel with weights that are not to
  /// count.
  PackedMatrix pack(int64_t bits, int64_t panelColumns) const;

  /// For each index along an axis, its share of an element's offset in the
  /// bytes, the scales and the zero points.
  using Table = std::vector<std::array<int64_t, 3>>;

private:
  QuantizedMatrix(std::vector<Tensor> operands, Table rows, Table columns);
  /// What to take off the bytes and the zero points so that they fit in `bits`.
  std::optional<int> findCentre(int64_t bits) const;

  /// Those of the `nn.dequantize`.
  std::vector<Tensor> operands;
  Table rows, columns;
  /// The rows that share a scale and a zero point.
  int64_t block = 0;
  /// Among the bytes and the zero points.
  int least = 0, most = 0;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_QUANTIZE_QUANTIZEDMATRIX_H
