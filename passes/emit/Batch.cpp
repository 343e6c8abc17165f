//===- Batch.cpp - Compiling an open batch as one sample ------------------===//

#include "dialects/nn/OpSupport.h"
#include "passes/emit/Model.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// Whether `op` may make one sample of a dynamic batch depend on another.
static bool mixesSamples(Operation *op) {
  std::vector<Shape> shapes = getLogicalShapes(op);
  if (llvm::all_of(shapes, isStatic))
    return false;
  if (llvm::count(shapes.back(), kDynamic) != 1)
    return true;
  auto isBatch = [&](int64_t axis) { return shapes[0][axis] == kDynamic; };
  return TypeSwitch<Operation *, bool>(op)
      .Case<SoftmaxOp, GatherOp>(
          [&](auto along) { return isBatch(along.getAxis()); })
      .Case([&](ConcatOp concat) {
        return shapes.back()[concat.getAxis()] == kDynamic;
      })
      .Case([&](PadOp pad) {
        return llvm::any_of(llvm::seq(pad.getPads().size()), [&](size_t i) {
          return pad.getPads()[i] && isBatch(i % shapes[0].size());
        });
      })
      .Case([&](MatMulOp) {
        return shapes[0].back() == kDynamic || shapes[1].end()[-2] == kDynamic;
      })
      .Case<ReshapeOp, ConvOp, ConvTransposeOp, PoolOp, OverlapAddOp,
            GroupNormOp>(
          [&](auto) { return !isBatch(0) || shapes.back()[0] != kDynamic; })
      .Default(false);
}

LogicalResult relayout::fixBatch(Model &model) {
  std::map<std::string, Shape> shapes;
  for (const TensorInfo &input : model.inputs) {
    Shape shape = input.shape;
    if (input.isBatched())
      shape[0] = 1;
    if (!isStatic(shape))
      return emitError(model.entry.getLoc(), "input '")
             << input.name << "' has shape " << toString(input.shape)
             << "; give its sizes with --input-shape";
    if (input.isBatched())
      shapes[input.name] = shape;
  }
  if (shapes.empty())
    return success();

  constexpr StringLiteral kAdvice = "; give the batch size with --input-shape";
  for (Operation &op : model.entry.getOps()) {
    if (isNNOp(&op) && mixesSamples(&op))
      return op.emitOpError("mixes the samples of the batch") << kAdvice;
    // What is left of a front end's checks of sizes computes no tensor.
    if (!isNNOp(&op) && !isa<arith::ConstantOp, tensor::EmptyOp>(op) &&
        llvm::any_of(op.getResultTypes(), llvm::IsaPred<TensorType>))
      return op.emitOpError("is not raised to nn, and may mix the samples of "
                            "the batch")
             << kAdvice;
  }
  for (const TensorInfo &output : model.outputs)
    if (!output.isBatched() && !isStatic(output.shape))
      return emitError(model.entry.getLoc(), "output '")
             << output.name << "' does not start with the batch" << kAdvice;

  std::vector<TensorInfo> inputs = model.inputs, outputs = model.outputs;
  if (failed(setInputShapes(model, shapes)))
    return failure();
  for (auto [batched, single] : llvm::zip(outputs, model.outputs))
    if (batched.isBatched() && single.shape[0] != 1)
      return emitError(model.entry.getLoc(), "output '")
             << batched.name << "' has several rows for each sample" << kAdvice;
  model.inputs = std::move(inputs);
  model.outputs = std::move(outputs);
  return success();
}
