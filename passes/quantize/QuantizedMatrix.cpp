//===- QuantizedMatrix.cpp - Weights with a scale for each block ----------===//

#include "passes/quantize/QuantizedMatrix.h"

#include "passes/quantize/Quantization.h"
#include "passes/support/Evaluator.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cstring>
#include <numeric>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using Table = QuantizedMatrix::Table;
using Tables = SmallVector<Table>;

namespace {
/// The operands of `nn.dequantize`.
enum Operand : uint8_t { kBytes, kScale, kZeroPoint };
} // namespace

static Tables getTables(DequantizeOp op) {
  Tables tables;
  for (int64_t extent : getShape(op))
    tables.emplace_back(extent);
  for (auto [number, operand] : llvm::enumerate(op->getOperands())) {
    Shape shape = getShape(operand), strides = rowMajorStrides(shape);
    for (auto [table, extent, stride] : llvm::zip(
             MutableArrayRef(tables).take_back(shape.size()), shape, strides))
      for (int64_t i = 0; i < extent; ++i)
        table[i][number] = i * stride;
  }
  return tables;
}

static Table merge(const Table &outer, const Table &inner) {
  Table merged;
  for (const auto &a : outer)
    for (const auto &b : inner)
      merged.push_back({a[0] + b[0], a[1] + b[1], a[2] + b[2]});
  return merged;
}

/// Nothing if an axis is split.
static std::optional<Tables> reshape(ArrayRef<Table> tables,
                                     const Shape &shape) {
  Tables reshaped;
  for (int64_t extent : shape) {
    Table &own = reshaped.emplace_back(1);
    while (!tables.empty() &&
           (std::ssize(own) < extent || tables.front().size() == 1))
      own = merge(own, tables.consume_front());
    if (std::ssize(own) != extent)
      return std::nullopt;
  }
  return reshaped;
}

/// The tables of what `move` makes of a tensor with `tables`.
static std::optional<Tables> follow(Operation *move, Tables tables) {
  if (auto transpose = dyn_cast<TransposeOp>(move))
    return applyPermutation(tables, transpose.getPermutation());
  Shape shape = getResultShape(move);
  auto slice = dyn_cast<SliceOp>(move);
  if (!slice)
    return reshape(tables, shape);
  Table whole = std::exchange(tables[slice.getAxis()], {});
  for (int64_t i = 0; i < shape[slice.getAxis()]; ++i)
    tables[slice.getAxis()].push_back(
        whole[slice.getStart() + i * slice.getStep()]);
  return tables;
}

std::optional<QuantizedMatrix> QuantizedMatrix::find(Value weights,
                                                     const Shape &depthAxes,
                                                     int64_t columnAxis) {
  SmallVector<Operation *> moves;
  for (Operation *op = weights.getDefiningOp();
       isa_and_present<ReshapeOp, SliceOp, TransposeOp>(op) &&
       hasPlainLayouts(op);
       op = op->getOperand(0).getDefiningOp())
    moves.push_back(op);
  DequantizeOp source =
      findBytes(moves.empty() ? weights : moves.back()->getOperand(0));
  if (!source || !source.getType().getElementType().isF32())
    return std::nullopt;
  std::optional<Tables> tables = getTables(source);
  for (Operation *move : llvm::reverse(moves))
    if (tables = follow(move, *std::move(tables)); !tables)
      return std::nullopt;
  Table rows(1);
  for (int64_t axis : depthAxes)
    rows = merge(rows, (*tables)[axis]);
  // A slice may have left an axis of one element, which is not the first.
  for (auto [axis, table] : llvm::enumerate(*tables))
    if (std::cmp_not_equal(axis, columnAxis) &&
        !llvm::is_contained(depthAxes, axis))
      rows = merge(rows, table);

  std::vector<Tensor> operands;
  for (Value operand : source->getOperands()) {
    FailureOr<Tensor> tensor = evaluate(operand);
    if (failed(tensor))
      return std::nullopt;
    operands.push_back(*std::move(tensor));
  }
  return QuantizedMatrix(std::move(operands), std::move(rows),
                         std::move((*tables)[columnAxis]));
}

static int readByte(const Tensor &bytes, int64_t offset) {
  char byte = bytes.data()[offset];
  return bytes.type() == ElementType::I8 ? int{static_cast<int8_t>(byte)}
                                         : static_cast<uint8_t>(byte);
}

QuantizedMatrix::QuantizedMatrix(std::vector<Tensor> tensors, Table rowTable,
                                 Table columnTable)
    : operands(std::move(tensors)), rows(std::move(rowTable)),
      columns(std::move(columnTable)) {
  for (int64_t row = 1; row < std::ssize(rows); ++row)
    if (rows[row][kScale] != rows[row - 1][kScale] ||
        rows[row][kZeroPoint] != rows[row - 1][kZeroPoint])
      block = std::gcd(block, row);
  if (block == 0)
    block = std::ssize(rows);
  int low = 0, high = 0;
  for (Operand number : {kBytes, kZeroPoint}) {
    const Tensor &bytes = operands[number];
    for (int64_t i = 0, end = bytes.size(); i < end; ++i) {
      low = std::min(low, readByte(bytes, i));
      high = std::max(high, readByte(bytes, i));
    }
  }
  least = low;
  most = high;
}

std::optional<int> QuantizedMatrix::findCentre(int64_t bits) const {
  int half = 1 << (bits - 1);
  // The first saves a subtraction, if it is the only zero point.
  for (int centre : {readByte(operands[kZeroPoint], 0), least + half})
    if (least - centre >= -half && most - centre < half)
      return centre;
  return std::nullopt;
}

std::optional<int64_t> QuantizedMatrix::chooseBits() const {
  for (int64_t bits : {4, 8})
    if (findCentre(bits) && (!hasBlocks() || block % (32 / bits) == 0))
      return bits;
  return std::nullopt;
}

static Tensor shrinkIfUniform(Tensor tensor) {
  int64_t width = byteWidth(tensor.type());
  const char *bytes = tensor.data();
  if (!std::equal(bytes + width, bytes + tensor.byteSize(), bytes))
    return tensor;
  return *Tensor::fromBytes(tensor.type(), {}, bytes, width);
}

PackedMatrix QuantizedMatrix::pack(int64_t bits, int64_t panelColumns) const {
  int centre = *findCentre(bits);
  int64_t fields = 32 / bits, depth = divCeil(block, fields),
          blocks = divCeil(std::ssize(rows), block),
          panels = divCeil(std::ssize(columns), panelColumns);
  Tensor words(ElementType::I32, {panels, blocks, depth, panelColumns}),
      scale(ElementType::F32, {panels, blocks, panelColumns}),
      zeroPoint(ElementType::I8, scale.shape());
  auto *packed = reinterpret_cast<uint32_t *>(words.data());
  int64_t place = 0;
  // What lies past the last row or column repeats it.
  auto at = [](const Table &table, int64_t index) -> const auto & {
    return table[std::min(index, std::ssize(table) - 1)];
  };
  forEachIndex({panels, blocks}, [&](const Shape &index) {
    int64_t first = index[1] * block;
    for (int64_t lane = 0; lane < panelColumns; ++lane, ++place) {
      const auto &column = at(columns, index[0] * panelColumns + lane);
      auto locate = [&](Operand number, int64_t row) {
        return at(rows, first + row)[number] + column[number];
      };
      scale.set(place, operands[kScale].get(locate(kScale, 0)));
      zeroPoint.setInteger(
          place,
          readByte(operands[kZeroPoint], locate(kZeroPoint, 0)) - centre);
      for (int64_t step = 0; step < depth; ++step) {
        uint32_t word = 0;
        for (int64_t row = step * fields; row < (step + 1) * fields; ++row) {
          uint32_t field =
              readByte(operands[kBytes], locate(kBytes, row)) - centre;
          word = (word >> bits) | (field << (32 - bits));
        }
        packed[step * panelColumns + lane] = word;
      }
    }
    packed += depth * panelColumns;
  });
  return {std::move(words), shrinkIfUniform(std::move(scale)),
          shrinkIfUniform(std::move(zeroPoint))};
}
