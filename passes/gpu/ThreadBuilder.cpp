//===- ThreadBuilder.cpp - What one GPU thread computes -------------------===//

#include "passes/gpu/ThreadBuilder.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

ThreadBuilder::ThreadBuilder(gpu::GPUFuncOp function,
                             const StageAnalysis &stage)
    : ImplicitLocOpBuilder(function.getLoc(), function.getContext()),
      stage(stage), nest(stage.nest), function(function) {
  setInsertionPointToStart(&function.getBody().front());
  thread = arith::IndexCastOp::create(
      *this, getI32Type(), gpu::ThreadIdOp::create(*this, gpu::Dimension::x));
  block = arith::IndexCastOp::create(
      *this, getI32Type(), gpu::BlockIdOp::create(*this, gpu::Dimension::x));
}

Value ThreadBuilder::integer(int64_t value) {
  // A part of an address may wrap, as the whole is in range where it is used.
  return arith::ConstantIntOp::create(*this, static_cast<int32_t>(value), 32);
}

Value ThreadBuilder::add(Value a, Value b) {
  return createOrFold<arith::AddIOp>(a, b);
}

Value ThreadBuilder::mul(Value a, int64_t b) {
  return createOrFold<arith::MulIOp>(a, integer(b));
}

Value ThreadBuilder::div(Value a, int64_t b) {
  return createOrFold<arith::DivUIOp>(a, integer(b));
}

Value ThreadBuilder::rem(Value a, int64_t b) {
  return createOrFold<arith::RemUIOp>(a, integer(b));
}

Value ThreadBuilder::min(Value a, int64_t b) {
  return createOrFold<arith::MinUIOp>(a, integer(b));
}

Value ThreadBuilder::isBelow(Value a, int64_t limit) {
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, a,
                                     integer(limit));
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
ThreadBuilder::loop(Value first, int64_t end, int64_t step, ValueRange values,
                    function_ref<SmallVector<Value>(Value, ValueRange)> body) {
  // The builder that the op hands back is this one, moved into the loop.
  return scf::ForOp::create(
             *this, first, integer(end), integer(step), values,
             [&](OpBuilder &, Location, Value index, ValueRange carried) {
               scf::YieldOp::create(*this, body(index, carried));
             })
      .getResults();
}

Value ThreadBuilder::addShared(int64_t size, Type type) {
  constexpr int64_t kVectorBytes = 16;
  Value array = function.addWorkgroupAttribution(
      MemRefType::get(
          size, type, AffineMap(),
          getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup)),
      getLoc());
  function.setWorkgroupAttributionAttr(
      function.getNumWorkgroupAttributions() - 1, getStringAttr("llvm.align"),
      getI64IntegerAttr(kVectorBytes));
  return array;
}

Point ThreadBuilder::getOrigin() const {
  return {SmallVector<Value>(nest.extents.size()), Shape(nest.extents.size())};
}

void ThreadBuilder::place(Point &point, ArrayRef<size_t> loops, Value number) {
  for (size_t loop : llvm::reverse(loops)) {
    int64_t extent = nest.extents[loop];
    point.starts[loop] = loop == loops.front() ? number : rem(number, extent);
    number = div(number, extent);
  }
}

Value ThreadBuilder::compute(const Linear &linear, const Point &point) {
  // Outer loops come first, so that their share can leave the inner ones.
  Value sum = integer(0);
  for (auto [loop, start] : llvm::enumerate(point.starts))
    if (start && linear[loop])
      sum = add(sum, mul(start, linear[loop]));
  return add(sum, linear.offset + linear.change(point.shift));
}

Value ThreadBuilder::test(ArrayRef<Bound> bounds, const Point &point) {
  // As unsigned numbers, negative indices are past the limit too.
  Value holds;
  for (const Bound &bound : bounds)
    holds = both(holds, isBelow(compute(bound.index, point), bound.limit));
  return holds;
}

Value ThreadBuilder::getBuffer(const Access &access) {
  return function.getArgument(
      cast<BlockArgument>(stage.buffers[access.buffer]).getArgNumber());
}

Value ThreadBuilder::load(unsigned number, const Point &point, Attribute fill,
                          Value condition, Value computed) {
  const Access &access = nest.accesses[number];
  Value buffer = getBuffer(access);
  Value address = compute(access.address, point);
  if (computed)
    address =
        add(address, arith::IndexCastOp::create(*this, getI32Type(), computed));
  condition = both(both(test(access.guards, point), test(access.bounds, point)),
                   condition);
  if (!condition)
    return memref::LoadOp::create(*this, buffer, toIndex(address));

  // Reading some element anyway keeps branches from holding up other loads.
  address = arith::SelectOp::create(*this, condition, address, integer(0));
  Value element = memref::LoadOp::create(*this, buffer, toIndex(address));
  return arith::SelectOp::create(
      *this, condition, element,
      arith::ConstantOp::create(*this, fill ? cast<TypedAttr>(fill)
                                            : getZeroAttr(element.getType())));
}

Value ThreadBuilder::evaluate(Value scalar, const Point &point,
                              ValueRange accumulators, Known &known) {
  if (std::optional<unsigned> number = findAccumulator(scalar))
    return accumulators[*number];
  if (Value value = known.lookup(scalar))
    return value;
  Operation *op = scalar.getDefiningOp();
  auto read = dyn_cast<LoadOp>(op);
  std::optional<SmallVector<Value, 3>> fused = matchMultiplyAdd(scalar);
  SmallVector<Value> operands = llvm::map_to_vector(
      fused ? ValueRange(*fused) : op->getOperands().drop_front(read ? 1 : 0),
      [&](Value operand) {
        return evaluate(operand, point, accumulators, known);
      });

  Value &value = known[scalar];
  if (auto index = dyn_cast<IndexOp>(op))
    return value =
               toIndex(compute(toPlain(index.getIndex().getValue()), point));
  if (read)
    return value = load(stage.getNumber(read), point, read.getFillAttr(), {},
                        operands.empty() ? Value() : operands[0]);
  if (fused)
    return value = math::FmaOp::create(*this, operands[0], operands[1],
                                       operands[2]);
  OperationState state(getLoc(), op->getName(), operands, scalar.getType(),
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

SmallVector<Value> ThreadBuilder::step(const Point &point,
                                       ValueRange accumulators) {
  return evaluate(ReduceOp(stage.reduction).getUpdates(), point, accumulators);
}

void ThreadBuilder::finish(const Point &point, ValueRange accumulators,
                           Value condition) {
  Known known;
  for (StoreOp store : stage.stores) {
    const Access &access = stage.getAccess(store);
    Value value = evaluate(store.getValue(), point, accumulators, known);
    Value address = toIndex(compute(access.address, point));
    when(both(condition, test(access.guards, point)), [&] {
      memref::StoreOp::create(*this, value, getBuffer(access), address);
    });
  }
}
