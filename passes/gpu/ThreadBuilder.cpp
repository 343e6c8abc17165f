//===- ThreadBuilder.cpp - What one GPU thread computes -------------------===//

#include "passes/gpu/ThreadBuilder.h"

#include "passes/gpu/GpuSchedules.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

SmallVector<Point, kGpuLanes> relayout::listLanes(const Point &first,
                                                  size_t loop, int64_t count) {
  SmallVector<Point, kGpuLanes> lanes(count, first);
  for (int64_t lane = 0; count > 1 && lane < count; ++lane) {
    lanes[lane].wide = loop;
    lanes[lane].shift[loop] = lane;
  }
  return lanes;
}

void relayout::unrollWholeOrNot(Operation *loop, bool isWhole) {
  MLIRContext *context = loop->getContext();
  BoolAttr yes = BoolAttr::get(context, true), none;
  auto unroll =
      LLVM::LoopUnrollAttr::get(context, /*disable=*/isWhole ? none : yes, {},
                                {}, /*full=*/isWhole ? yes : none, {}, {}, {});
  loop->setDiscardableAttr(
      "loop_annotation",
      LLVM::LoopAnnotationAttr::get(context, {}, {}, {}, unroll, {}, {}, {}, {},
                                    {}, {}, {}, {}, {}, {}, {}));
}

ThreadBuilder::ThreadBuilder(KernelFunction &function,
                             const StageAnalysis &stage, ValueRange operands,
                             Block::iterator end)
    : ImplicitLocOpBuilder(function.op.getLoc(), &*end), function(function),
      stage(stage), nest(stage.open), thread(function.thread),
      block(function.block), device(getGpuDevice(stage.stage)),
      importSize(
          [this](const Size &size) { return this->function.importSize(size); }),
      work(getGpuWork(stage)), operands(operands) {
  for (Value origin : StageOp(stage.stage).getOrigins())
    origins.push_back(arith::IndexCastOp::create(
        *this, getI32Type(),
        operands[cast<BlockArgument>(origin).getArgNumber()]));
}

Value ThreadBuilder::integer(const Size &value) {
  // A part of an address may wrap, as the whole is in range where it is used.
  Value known = arith::ConstantIntOp::create(
      *this, static_cast<int32_t>(value.getConstantPart()), 32);
  return value.isConstant() ? known
                            : add(importSize(value.getOpenPart()), known);
}

Value ThreadBuilder::add(Value a, Value b) {
  return createOrFold<arith::AddIOp>(a, b);
}

Value ThreadBuilder::mul(Value a, const Size &b) {
  return createOrFold<arith::MulIOp>(a, integer(b));
}

Value ThreadBuilder::div(Value a, const Size &b) {
  return createOrFold<arith::DivUIOp>(a, integer(b));
}

Value ThreadBuilder::rem(Value a, const Size &b) {
  return createOrFold<arith::RemUIOp>(a, integer(b));
}

Value ThreadBuilder::min(Value a, const Size &b) {
  return createOrFold<arith::MinUIOp>(a, integer(b));
}

Value ThreadBuilder::isBelow(Value a, const Size &limit) {
  Value end = integer(limit);
  if (!isAtMost(0, limit))
    end = createOrFold<arith::MaxSIOp>(end, integer(0));
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, a, end);
}

Value ThreadBuilder::both(Value a, Value b) {
  if (a && b)
    return createOrFold<arith::AndIOp>(a, b);
  return a ? a : b;
}

Value ThreadBuilder::toIndex(Value value) {
  return createOrFold<arith::IndexCastOp>(getIndexType(), value);
}

void ThreadBuilder::when(Value condition, function_ref<void()> body) {
  InsertionGuard restore(*this);
  if (condition)
    setInsertionPointToStart(scf::IfOp::create(*this, condition).thenBlock());
  body();
}

SmallVector<Value>
ThreadBuilder::loop(Value first, const Size &end, int64_t step,
                    ValueRange values,
                    function_ref<SmallVector<Value>(Value, ValueRange)> body) {
  // The builder that the op hands back is this one, moved into the loop.
  return scf::ForOp::create(
             *this, first, integer(end), integer(step), values,
             [&](OpBuilder &, Location, Value index, ValueRange carried) {
               scf::YieldOp::create(*this, body(index, carried));
             })
      .getResults();
}

SmallVector<Value> ThreadBuilder::read(Value buffer, Value address,
                                       int64_t count) {
  if (count == 1)
    return {memref::LoadOp::create(*this, buffer, toIndex(address))};
  auto vector = vector::LoadOp::create(
      *this, VectorType::get(count, getElementTypeOrSelf(buffer)), buffer,
      toIndex(address));
  vector.setAlignment(count * getElementBytes(buffer));
  return llvm::map_to_vector(llvm::seq(count), [&](int64_t lane) -> Value {
    return vector::ExtractOp::create(*this, vector, lane);
  });
}

void ThreadBuilder::write(Value buffer, Value address, ValueRange elements) {
  int64_t count = std::ssize(elements);
  if (count == 1) {
    memref::StoreOp::create(*this, elements[0], buffer, toIndex(address));
    return;
  }
  Value vector = vector::FromElementsOp::create(
      *this, VectorType::get(count, elements[0].getType()), elements);
  vector::StoreOp::create(*this, vector, buffer, toIndex(address))
      .setAlignment(count * getElementBytes(buffer));
}

Value ThreadBuilder::multiplyWords(Value data, Value weights, Value sum) {
  auto toBytes = [&](Value word) {
    return createOrFold<LLVM::BitcastOp>(VectorType::get(4, getI8Type()), word);
  };
  Value first = toBytes(data), second = toBytes(weights);
  return NVVM::DotAccumulate4WayOp::create(
      *this, sum.getType(), first, NVVM::DotAccumulateType::UNSIGNED, second,
      NVVM::DotAccumulateType::SIGNED, sum);
}

void ThreadBuilder::computeHere(Value value) {
  if (device.architecture == 0)
    return;
  LLVM::InlineAsmOp::create(
      *this, Type(), value, "", value.getType().isF32() ? "f" : "r",
      /*has_side_effects=*/true, /*is_align_stack=*/false,
      LLVM::TailCallKind::None, LLVM::AsmDialectAttr(), ArrayAttr());
}

Point ThreadBuilder::getOrigin() const {
  return {SmallVector<Value>(nest.extents.size()), Shape(nest.extents.size())};
}

void ThreadBuilder::place(Point &point, ArrayRef<size_t> loops, Value number) {
  for (size_t loop : llvm::reverse(loops)) {
    const Size &extent = nest.extents[loop];
    point.starts[loop] = loop == loops.front() ? number : rem(number, extent);
    number = div(number, extent);
  }
}

Value ThreadBuilder::compute(const OpenLinear &linear, const Point &point) {
  Value sum = integer(linear.offset.getOpenPart());
  auto addTerm = [&](Value factor, const Size &stride) {
    if (factor && stride != 0)
      sum = add(sum, mul(factor, stride));
  };
  // Outer loops come first, so that their share can leave the inner ones.
  for (auto [number, origin] : llvm::enumerate(origins))
    addTerm(origin, linear[nest.extents.size() + number]);
  for (auto [loop, start] : llvm::enumerate(point.starts))
    addTerm(start, linear[loop]);
  int64_t known = linear.offset.getConstantPart();
  for (auto [loop, shift] : llvm::enumerate(point.shift)) {
    if (linear[loop].isConstant())
      known += shift * linear[loop].getConstantPart();
    else if (shift)
      addTerm(integer(shift), linear[loop]);
  }
  return add(sum, known);
}

Value ThreadBuilder::test(ArrayRef<OpenBound> bounds, const Point &point) {
  // As unsigned numbers, negative indices are past the limit too.
  Value holds;
  for (const OpenBound &bound : bounds)
    holds = both(holds, isBelow(compute(bound.index, point), bound.limit));
  return holds;
}

Value ThreadBuilder::getBuffer(const OpenAccess &access) const {
  return operands[cast<BlockArgument>(stage.buffers[access.buffer])
                      .getArgNumber()];
}

bool ThreadBuilder::isWide(Operation *op, size_t loop, int64_t lanes) const {
  Value buffer = getBuffer(stage.getOpenAccess(op));
  return work.isWide(stage.getNumber(op), loop, lanes) &&
         function.isAligned(buffer, lanes * getElementBytes(buffer)) &&
         (countElements(buffer) == kDynamic || countElements(buffer) >= lanes);
}

ThreadBuilder::Source ThreadBuilder::locate(LoadOp op, const Point &point,
                                            Value computed) {
  const OpenAccess &access = stage.getOpenAccess(op);
  Value address = compute(access.address, point);
  if (computed)
    address =
        add(address, arith::IndexCastOp::create(*this, getI32Type(), computed));
  Value condition =
      both(both(test(access.guards, point), test(access.bounds, point)),
           point.isInside);
  // Reading some element anyway keeps branches from holding up other loads.
  if (condition)
    address = arith::SelectOp::create(*this, condition, address, integer(0));
  return {getBuffer(access), address, condition};
}

/// Each lane loads the whole vector.
Value ThreadBuilder::load(LoadOp op, Point point, Value computed) {
  bool isVector = isWide(op, point);
  int64_t lane = isVector ? point.shift[*point.wide] % kGpuLanes : 0;
  if (isVector)
    point.shift[*point.wide] -= lane;
  auto [buffer, address, condition] = locate(op, point, computed);
  Value element = read(buffer, address, isVector ? kGpuLanes : 1)[lane];
  if (!condition)
    return element;
  return arith::SelectOp::create(
      *this, condition, element,
      arith::ConstantOp::create(
          *this, op.getFill().value_or(getZeroAttr(element.getType()))));
}

Value ThreadBuilder::evaluate(Value scalar, const Point &point,
                              ValueRange accumulators, Known &known) {
  if (std::optional<unsigned> number = findAccumulator(scalar))
    return accumulators[*number];
  if (Value value = known.lookup(scalar))
    return value;
  Operation *op = scalar.getDefiningOp();
  auto source = dyn_cast<LoadOp>(op);
  std::optional<SmallVector<Value, 3>> fused = matchMultiplyAdd(scalar);
  SmallVector<Value> inputs = llvm::map_to_vector(
      fused ? ValueRange(*fused) : op->getOperands().drop_front(source ? 1 : 0),
      [&](Value operand) {
        return evaluate(operand, point, accumulators, known);
      });

  Value &value = known[scalar];
  if (auto index = dyn_cast<IndexOp>(op))
    return value = toIndex(compute(index.getIndex().getValue(), point));
  if (source)
    return value = load(source, point, inputs.empty() ? Value() : inputs[0]);
  if (fused)
    return value = math::FmaOp::create(*this, inputs[0], inputs[1], inputs[2]);
  OperationState state(getLoc(), op->getName(), inputs, scalar.getType(),
                       op->getAttrDictionary().getValue());
  return value = OpBuilder::create(state)->getResult(0);
}

SmallVector<Value> ThreadBuilder::evaluate(ValueRange scalars,
                                           const Point &point,
                                           ValueRange accumulators) {
  Known known;
  return llvm::map_to_vector(scalars, [&](Value scalar) {
    return evaluate(scalar, point, accumulators, known);
  });
}

SmallVector<Value> ThreadBuilder::start(const Point &point) {
  ReduceOp reduction = stage.reduction;
  return evaluate(reduction ? reduction.getInits() : ValueRange(), point);
}

SmallVector<Value> ThreadBuilder::step(ArrayRef<Point> points,
                                       ValueRange accumulators) {
  if (points.size() == kGpuLanes && stage.multipliesBytes() &&
      work.nest.contraction->instruction->depth > 1) {
    auto gather = [&](Value factor) -> Value {
      return vector::FromElementsOp::create(
          *this, VectorType::get(kGpuLanes, getI8Type()),
          llvm::map_to_vector(points, [&](const Point &point) {
            return evaluate(findLoad(factor).getResult(), point)[0];
          }));
    };
    Value data = gather(stage.factors[0]);
    return {multiplyWords(data, gather(stage.factors[1]), accumulators[0])};
  }
  SmallVector<Value> sums = accumulators;
  for (const Point &point : points)
    sums = evaluate(ReduceOp(stage.reduction).getUpdates(), point, sums);
  return sums;
}

void ThreadBuilder::finish(ArrayRef<Point> points, ValueRange accumulators,
                           Value condition) {
  // A store between them would keep the lanes from sharing their loads.
  SmallVector<SmallVector<Value>> values(stage.stores.size());
  size_t count = accumulators.size() / points.size();
  for (auto [lane, point] : llvm::enumerate(points)) {
    Known known;
    for (auto [store, lanes] : llvm::zip(stage.stores, values))
      lanes.push_back(evaluate(StoreOp(store).getValue(), point,
                               accumulators.slice(lane * count, count), known));
  }
  for (auto [store, lanes] : llvm::zip(stage.stores, values)) {
    const OpenAccess &access = stage.getOpenAccess(store);
    size_t width = isWide(store, points[0]) ? kGpuLanes : 1;
    for (size_t lane = 0; lane < points.size(); lane += width) {
      Value address = compute(access.address, points[lane]);
      when(both(condition, test(access.guards, points[lane])), [&] {
        write(getBuffer(access), address, ValueRange(lanes).slice(lane, width));
      });
    }
  }
}

void relayout::emitBody(ThreadBuilder &b, const GpuSchedule &schedule) {
  std::visit([&](const auto &kind) { emitBody(b, kind, schedule.threads); },
             schedule.kind);
  b.function.returnArrays();
}
