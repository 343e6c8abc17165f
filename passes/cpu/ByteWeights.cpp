//===- ByteWeights.cpp - What is known of weights that are bytes ----------===//

#include "passes/cpu/ByteWeights.h"

#include "dialects/nn/Constants.h"
#include "dialects/nn/LargestPair.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace relayout;

std::optional<Tensor> kernel::inspectWeights(StageAnalysis &stage,
                                             SymbolTable &symbols) {
  auto flat = stage.multipliesBytes()
                  ? findLoad(stage.factors[1])
                        .getSource()
                        .getDefiningOp<memref::ReinterpretCastOp>()
                  : nullptr;
  auto name =
      flat ? flat.getSource().getDefiningOp<memref::GetGlobalOp>() : nullptr;
  auto global =
      name ? symbols.lookup<memref::GlobalOp>(name.getName()) : nullptr;
  if (!global || !global.getConstantInitValue())
    return std::nullopt;
  absl::StatusOr<Tensor> weights = nn::toTensor(global.getConstantInitValue());
  if (!weights.ok())
    return std::nullopt;
  stage.open.contraction->largestPair = nn::findLargestPair(*weights, 1);
  stage.nest.contraction = stage.open.contraction;
  return *std::move(weights);
}

bool kernel::readsFixedWeights(const OpenNest &nest) {
  const OpenAccess &weights = nest.accesses[nest.contraction->weights];
  Sizes sizes = weights.address.strides;
  sizes.push_back(weights.address.offset);
  llvm::append_range(sizes, nest.outerExtents);
  for (auto [loop, extent] : llvm::enumerate(nest.extents)) {
    bool isSummed = loop >= nest.parallelLoops;
    if (isSummed || weights.dependsOn(loop))
      sizes.push_back(extent);
    for (const OpenBound &guard : weights.guards)
      if (isSummed && guard.index[loop] != 0)
        return false;
  }
  return weights.bounds.empty() && isStatic(toShape(sizes));
}

Tensor kernel::sumWeights(const LoopNest &nest, const Tensor &weights,
                          int64_t factor, Linear &index) {
  const Access &access = nest.accesses[nest.contraction->weights];
  Shape results = nest.extents, terms = nest.extents;
  llvm::append_range(results, nest.outerExtents);
  for (size_t loop = 0; loop < results.size(); ++loop) {
    if (loop < nest.parallelLoops)
      terms[loop] = 1;
    if (!access.dependsOn(loop) ||
        (loop >= nest.parallelLoops && loop < terms.size()))
      results[loop] = 1;
  }
  for (auto [loop, stride] : llvm::enumerate(rowMajorStrides(results)))
    index.set(loop, results[loop] > 1 ? stride : 0);
  Shape offsets;
  forEachIndex(terms, [&](const Shape &term) {
    offsets.push_back(access.address.offset + access.address.change(term));
  });

  Tensor sums(ElementType::I32, {product(results)});
  ArrayRef bytes(reinterpret_cast<const int8_t *>(weights.data()),
                 weights.size());
  forEachIndex(results, [&](const Shape &result) {
    int64_t start = access.address.change(result), sum = 0;
    // What lies outside the weights belongs to a result that is not stored.
    for (int64_t offset : offsets)
      if (size_t place = (start + offset) * access.elementBytes;
          place < bytes.size())
        sum += llvm::sum_of(
            bytes.drop_front(place).take_front(access.elementBytes), 0);
    sums.setInteger(index.change(result), factor * sum);
  });
  return sums;
}
