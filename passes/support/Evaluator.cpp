//===- Evaluator.cpp - Evaluating chains of ops on constants --------------===//

#include "passes/support/Evaluator.h"

#include "dialects/interpreter/Interpreter.h"
#include "dialects/nn/Constants.h"
#include "dialects/nn/OpSupport.h"
#include "dialects/nn/SizeAnalysis.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>
#include <cstring>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

namespace {
/// For each axis and index, a share of an element's offset. Every op that moves
/// elements is a rearrangement of these tables.
using Tables = std::vector<Shape>;
} // namespace

/// Calls `visit` with the offsets that each index has in each set of tables.
template <size_t N, typename Visitor>
static void forEachOffset(const std::array<Tables, N> &tables,
                          const Visitor &visit) {
  // Unit axes need no loop. The longest of the last two loops runs innermost.
  std::array<int64_t, N> origin{};
  SmallVector<size_t> axes;
  for (size_t axis = 0; axis < tables[0].size(); ++axis) {
    if (tables[0][axis].size() != 1)
      axes.push_back(axis);
    else
      for (size_t n = 0; n < N; ++n)
        origin[n] += tables[n][axis][0];
  }
  if (axes.empty())
    return visit(origin);
  auto *longest = std::max_element(
      axes.begin() + (axes.size() > 1), axes.end(), [&](size_t a, size_t b) {
        return tables[0][a].size() < tables[0][b].size();
      });
  size_t inner = *longest;
  axes.erase(longest);

  Shape outer;
  for (size_t axis : axes)
    outer.push_back(std::ssize(tables[0][axis]));
  forEachIndex(outer, [&](const Shape &index) {
    std::array<int64_t, N> base = origin, offsets{};
    std::array<const int64_t *, N> steps{};
    for (size_t n = 0; n < N; ++n) {
      steps[n] = tables[n][inner].data();
      for (size_t i = 0; i < axes.size(); ++i)
        base[n] += tables[n][axes[i]][index[i]];
    }
    for (size_t i = 0, end = tables[0][inner].size(); i < end; ++i) {
      for (size_t n = 0; n < N; ++n)
        offsets[n] = base[n] + steps[n][i];
      visit(offsets);
    }
  });
}

static void copy(const Tensor &source, Tables from, Tensor &result, Tables to) {
  const char *input = source.data();
  char *output = result.data();
  auto copyWidth = [&](auto width) {
    forEachOffset<2>({std::move(from), std::move(to)}, [=](const auto &at) {
      std::memcpy(output + at[1] * width, input + at[0] * width, width);
    });
  };
  if (source.type() == ElementType::F32)
    copyWidth(std::integral_constant<int64_t, sizeof(float)>());
  else if (byteWidth(source.type()) == 1)
    copyWidth(std::integral_constant<int64_t, 1>());
  else
    copyWidth(byteWidth(source.type()));
}

static Shape select(const Shape &table, int64_t count,
                    function_ref<int64_t(int64_t)> getIndex) {
  Shape selected(count);
  for (int64_t i = 0; i < count; ++i)
    selected[i] = table[getIndex(i)];
  return selected;
}

static Tables broadcastTo(Tables tables, const Shape &shape) {
  tables.insert(tables.begin(), shape.size() - tables.size(), {0});
  for (auto [table, extent] : llvm::zip(tables, shape))
    table.resize(extent, table[0]);
  return tables;
}

template <typename T>
static const T *getElements(const Tensor *tensor) {
  return reinterpret_cast<const T *>(tensor->data());
}

/// Multiplies plain f32 matrices, a strip of columns at a time.
static void multiply(const Tensor &lhs, const Tensor &rhs, Tensor &result) {
  constexpr int64_t kStrip = 16;
  int64_t rows = lhs.shape()[0], depth = lhs.shape()[1],
          columns = rhs.shape()[1];
  const auto *a = getElements<float>(&lhs), *b = getElements<float>(&rhs);
  auto *c = reinterpret_cast<float *>(result.data());
  std::vector<std::array<double, kStrip>> strip(depth);
  for (int64_t first = 0; first < columns; first += kStrip) {
    int64_t width = std::min(kStrip, columns - first);
    for (int64_t k = 0; k < depth; ++k)
      std::copy_n(b + k * columns + first, width, strip[k].begin());
    for (int64_t row = 0; row < rows; ++row) {
      std::array<double, kStrip> sums{};
      for (int64_t k = 0; k < depth; ++k)
        for (int64_t j = 0; j < kStrip; ++j)
          sums[j] += a[row * depth + k] * strip[k][j];
      std::copy_n(sums.begin(), width, c + row * columns + first);
    }
  }
}

/// Those of each operand of `op`, and then of its result.
static std::vector<Tables> getTables(Operation *op) {
  std::vector<Tables> tables;
  for (auto [layout, shape] : llvm::zip(
           cast<LayoutOpInterface>(op).getLayouts(), getLogicalShapes(op)))
    tables.push_back(layout.offsetTables(shape));
  return tables;
}

/// Sets each element of `result` to `function` of those of the operands, whose
/// types are `Inputs`.
template <typename Output, typename... Inputs, typename Function>
static void map(Operation *op, ArrayRef<const Tensor *> operands,
                Tensor &result, const Function &function) {
  std::vector<Tables> tables = getTables(op);
  Shape shape = getResultShape(op);
  auto *output = reinterpret_cast<Output *>(result.data());
  [&]<size_t... N>(std::index_sequence<N...>) {
    std::tuple inputs{getElements<Inputs>(operands[N])...};
    forEachOffset<sizeof...(N) + 1>(
        {broadcastTo(tables[N], shape)..., tables.back()}, [=](const auto &at) {
          output[at.back()] = function(std::get<N>(inputs)[at[N]]...);
        });
  }(std::index_sequence_for<Inputs...>());
}

static void findLargest(ReduceOp op, const Tensor &input, Tensor &result) {
  std::vector<Tables> tables = getTables(op);
  const auto *from = getElements<float>(&input);
  auto *to = reinterpret_cast<float *>(result.data());
  forEachOffset<1>({tables[1]}, [=](const auto &at) { to[at[0]] = -INFINITY; });
  forEachOffset<2>({tables[0], broadcastTo(tables[1], getOperandShape(op))},
                   [=](const auto &at) {
                     float value = from[at[0]], &largest = to[at[1]];
                     largest =
                         std::isnan(value) ? value : std::max(largest, value);
                   });
}

/// Each fills `result` if `op` has a fast path. Unused lanes are never written.
static bool computeQuickly(Operation *op, ArrayRef<const Tensor *> operands,
                           Tensor &result) {
  using enum ElementType;
  ElementType type = operands[0]->type();
  auto binary = [&](auto function) {
    if (type == F32)
      map<float, float, float>(op, operands, result, function);
    else if (type == U8)
      map<uint8_t, uint8_t, uint8_t>(op, operands, result, function);
    return type == F32 || type == U8;
  };
  auto divide = []<typename T>(T a, T b) {
    return std::is_integral_v<T> && b == 0 ? 0 : a / b;
  };
  auto dequantize = [](int step, float scale, int zero) {
    return static_cast<float>(step - zero) * scale;
  };
  if (result.type() != F32 && result.type() != U8)
    return false;
  return TypeSwitch<Operation *, bool>(op)
      .Case([&](MatMulOp) {
        if (operands[1]->type() != F32 || result.shape().size() != 2 ||
            !hasPlainLayouts(op))
          return false;
        multiply(*operands[0], *operands[1], result);
        return true;
      })
      .Case([&](ReduceOp reduce) {
        if (type != F32 || reduce.getKind() != ReduceKind::Max)
          return false;
        findLargest(reduce, *operands[0], result);
        return true;
      })
      .Case([&](AbsOp) {
        if (type == F32)
          map<float, float>(op, operands, result,
                            [](float x) { return std::abs(x); });
        return type == F32;
      })
      .Case([&](DequantizeOp) {
        if (type == U8)
          map<float, uint8_t, float, uint8_t>(op, operands, result, dequantize);
        else if (type == I8)
          map<float, int8_t, float, int8_t>(op, operands, result, dequantize);
        return type == U8 || type == I8;
      })
      .Case([&](AddOp) { return binary(std::plus<>()); })
      .Case([&](SubOp) { return binary(std::minus<>()); })
      .Case([&](MulOp) { return binary(std::multiplies<>()); })
      .Case([&](DivOp) { return binary(divide); })
      .Default(false);
}

static bool moveQuickly(Operation *op, ArrayRef<const Tensor *> operands,
                        Tensor &result) {
  std::vector<Shape> shapes = getLogicalShapes(op);
  std::vector<Tables> tables = getTables(op);
  Tables &from = tables.front(), &to = tables.back();
  auto copyInput = [&] {
    copy(*operands[0], from, result, to);
    return true;
  };
  auto pick = [&](int64_t axis, function_ref<int64_t(int64_t)> getIndex) {
    from[axis] = select(from[axis], shapes.back()[axis], getIndex);
    return copyInput();
  };
  return TypeSwitch<Operation *, bool>(op)
      .Case([&](LayoutTransformOp) { return copyInput(); })
      .Case([&](BroadcastOp) {
        from = broadcastTo(from, shapes.back());
        return copyInput();
      })
      .Case([&](TransposeOp transpose) {
        Tables source = from;
        for (auto [table, axis] : llvm::zip(from, transpose.getPermutation()))
          table = source[axis];
        return copyInput();
      })
      .Case([&](SliceOp slice) {
        return pick(slice.getAxis(), [&](int64_t i) {
          return slice.getStart() + i * slice.getStep();
        });
      })
      .Case([&](GatherOp gather) {
        int64_t extent = shapes[0][gather.getAxis()];
        return pick(gather.getAxis(), [&](int64_t i) {
          int64_t index = operands[1]->getInteger(i);
          return std::clamp<int64_t>(index < 0 ? index + extent : index, 0,
                                     extent - 1);
        });
      })
      .Case([&](ConcatOp concat) {
        int64_t axis = concat.getAxis(), start = 0;
        for (auto [part, shape, source] : llvm::zip(operands, shapes, tables)) {
          Tables place = to;
          place[axis] = ArrayRef(to[axis]).slice(start, shape[axis]).vec();
          copy(*part, source, result, place);
          start += shape[axis];
        }
        return true;
      })
      .Default(false);
}

static FailureOr<Tensor> evaluateOp(Operation *op,
                                    ArrayRef<const Tensor *> operands) {
  Value value = op->getResult(0);
  if (ElementsAttr attr = getConstantAttr(value))
    if (absl::StatusOr<Tensor> tensor = borrowTensor(attr); tensor.ok())
      return *std::move(tensor);
  if (!isNNOp(op))
    return interpret(op, operands);
  ElementType type = *getElementType(value.getType());
  if (isa<CastOp>(op))
    return operands[0]->convertedTo(type);
  if (Tensor result(type, getShape(value));
      onlyMovesElements(op) ? moveQuickly(op, operands, result)
                            : computeQuickly(op, operands, result))
    return result;
  return interpret(op, operands);
}

bool relayout::isConstant(Value value) {
  // The bound keeps a query about an activation from walking the whole graph.
  constexpr unsigned kMaxDepth = 48;
  SmallVector<std::pair<Value, unsigned>> pending{{value, 0}};
  DenseSet<Value> seen;
  while (!pending.empty()) {
    auto [next, depth] = pending.pop_back_val();
    if (!seen.insert(next).second || isReadableConstant(next))
      continue;
    Operation *op = next.getDefiningOp();
    if (!op || !isNNOp(op) || depth == kMaxDepth)
      return false;
    for (Value operand : llvm::reverse(op->getOperands()))
      pending.emplace_back(operand, depth + 1);
  }
  return true;
}

SmallVector<Operation *> relayout::getChain(Value value) {
  SetVector<Operation *> chain;
  visitProducers(
      value, [&](Value next) { return chain.contains(next.getDefiningOp()); },
      [&](Operation *op) { chain.insert(op); });
  return chain.takeVector();
}

FailureOr<Tensor> relayout::evaluate(Value value) {
  SmallVector<Operation *> chain = getChain(value);
  DenseMap<Value, unsigned> usesLeft;
  for (Operation *op : chain)
    for (Value operand : op->getOperands())
      ++usesLeft[operand];

  DenseMap<Value, Tensor> tensors;
  auto reshape = [&](ReshapeOp op) {
    Tensor &input = tensors.find(op.getInput())->second;
    Tensor result = usesLeft[op.getInput()] == 1 ? std::move(input) : input;
    result.reshape(getShape(op));
    return result;
  };
  auto getTensor = [&](Value operand) {
    return &std::as_const(tensors.find(operand)->second);
  };
  for (Operation *op : chain) {
    FailureOr<Tensor> result =
        isa<ReshapeOp>(op)
            ? reshape(cast<ReshapeOp>(op))
            : evaluateOp(op, llvm::map_to_vector(op->getOperands(), getTensor));
    if (failed(result))
      return failure();
    for (Value operand : op->getOperands())
      if (--usesLeft[operand] == 0)
        tensors.erase(operand);
    tensors.try_emplace(op->getResult(0), *std::move(result));
  }
  return std::move(tensors.find(value)->second);
}

Value relayout::foldIfConstant(GraphBuilder &graph, Value value) {
  if (getConstantAttr(value) || !isConstant(value))
    return value;
  FailureOr<Tensor> tensor = evaluate(value);
  return failed(tensor) ? value : graph.constant(*std::move(tensor));
}

double relayout::getLargestMagnitude(const Tensor &tensor) {
  double largest = 0;
  for (int64_t i : llvm::seq(tensor.size()))
    largest = std::max(largest, std::abs(tensor.get(i)));
  return largest;
}

double relayout::getLargestMagnitude(Value constant) {
  FailureOr<Tensor> tensor = evaluate(constant);
  return failed(tensor) ? 0 : getLargestMagnitude(*tensor);
}

FailureOr<double> relayout::getFilterNorm(ConvOp conv) {
  FailureOr<Tensor> kernel = evaluate(conv.getKernel());
  if (failed(kernel))
    return failure();
  double squares = 0;
  for (int64_t i : llvm::seq(kernel->size()))
    squares += kernel->get(i) * kernel->get(i);
  return std::sqrt(squares /
                   static_cast<double>(getResultShape(conv)[kChannelAxis]));
}
