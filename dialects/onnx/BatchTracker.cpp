//===- BatchTracker.cpp - Following a symbolic batch ----------------------===//

#include "dialects/onnx/BatchTracker.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

std::string importer::describe(ArrayRef<Extent> extents) {
  auto words = llvm::map_range(extents, [](Extent extent) {
    if (extent == Extent{1, /*isBatched=*/true})
      return std::string("batch");
    return absl::StrCat(extent.count, extent.isBatched ? "*batch" : "");
  });
  return "[" + llvm::join(words, ", ") + "]";
}

LogicalResult importer::refuseSymbolicBatch(Location loc) {
  return emitError(loc, "this needs a fixed batch size, but the model's is "
                        "symbolic; pass --input-shape");
}

static int64_t getDynamicAxis(const Shape &shape) {
  return llvm::find(shape, kDynamic) - shape.begin();
}

static int64_t countStaticElements(Shape shape) {
  llvm::erase(shape, kDynamic);
  return product(shape);
}

/// Whether dynamic `axis` of the result is the dynamic axis of `operand`.
static bool keepsAxis(Operation *op, const Shape &operand, int64_t axis) {
  int64_t rank = std::ssize(getShape(op->getResult(0)));
  return TypeSwitch<Operation *, bool>(op)
      .Case<ReshapeOp, TransposeOp, GatherOp>([](auto) { return true; })
      .Case<ConvOp, ConvTransposeOp, OverlapAddOp, PoolOp>(
          [&](auto) { return axis == 0; })
      .Case([&](ConcatOp concat) {
        return axis != concat.getAxis() && axis == getDynamicAxis(operand);
      })
      .Case([&](PadOp pad) {
        return pad.getPads()[axis] == 0 && pad.getPads()[rank + axis] == 0;
      })
      .Default([&](auto) {
        return rank - axis == std::ssize(operand) - getDynamicAxis(operand);
      });
}

void BatchTracker::recordInput(Value input) {
  if (isStatic(getShape(input)))
    return;
  multiples[input] = 1;
  if (!batchedInput)
    batchedInput = input;
}

LogicalResult BatchTracker::record(Operation *op) {
  Value result = op->getResult(0);
  Shape shape = getShape(result);
  if (isa<ReduceOp, ArgMaxOp>(op) && isStatic(shape))
    return success();
  for (Value operand : op->getOperands()) {
    int64_t multiple = multiples.lookup(operand);
    if (multiple == 0)
      continue;
    if (isa<ReshapeOp>(op)) {
      int64_t elements = multiple * countStaticElements(getShape(operand));
      if (elements % countStaticElements(shape) != 0)
        return refuseSymbolicBatch(op->getLoc());
      multiple = elements / countStaticElements(shape);
    }
    if (llvm::count(shape, kDynamic) != 1 ||
        !keepsAxis(op, getShape(operand), getDynamicAxis(shape)) ||
        multiples.try_emplace(result, multiple).first->second != multiple)
      return refuseSymbolicBatch(op->getLoc());
    if (multiple > kMaxElements / countStaticElements(shape))
      return emitError(op->getLoc(), "one sample is past the limit of ")
             << kMaxElements << " elements";
  }
  return success();
}

Extents BatchTracker::getExtents(Value value) const {
  Extents extents;
  for (int64_t dim : getShape(value))
    extents.push_back(dim == kDynamic ? Extent{multiples.lookup(value), true}
                                      : Extent{dim});
  return extents;
}
