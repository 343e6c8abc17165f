//===- View.cpp - A tensor as a way to read a buffer ----------------------===//

#include "passes/kernel/fusion/View.h"

#include "lib/Support.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

std::vector<OpenLinear>
kernel::joinIndices(const std::vector<OpenLinear> &indices, Groups groups,
                    const Sizes &partShape) {
  std::vector<OpenLinear> joined;
  for (const ReassociationIndices &group : groups) {
    OpenLinear &index = joined.emplace_back();
    for (int64_t dim : group)
      index = index * partShape[dim] + indices[dim];
  }
  return joined;
}

View View::dense(Value buffer, const Sizes &shape, const Size &offset) {
  return {shape, buffer, {offset, rowMajorStrides(shape)}};
}

bool View::isDense() const {
  Sizes strides = rowMajorStrides(shape);
  return buffer && bounds.empty() &&
         llvm::all_of(llvm::seq(shape.size()), [&](size_t dim) {
           return shape[dim] == 1 || address[dim] == strides[dim];
         });
}

View View::reindexed(const std::vector<OpenLinear> &indices,
                     Sizes newShape) const {
  View view{std::move(newShape), buffer, address.compose(indices), {}, fill};
  for (const OpenBound &bound : bounds) {
    OpenLinear index = bound.index.compose(indices);
    if (bound.holdsFor(index.range(view.shape)) != Truth::True)
      view.bounds.push_back({index, bound.limit});
  }
  return view;
}

View View::sliced(ArrayRef<Size> starts, ArrayRef<Size> steps,
                  const Sizes &newShape) const {
  std::vector<OpenLinear> indices = OpenLinear::variables(shape.size());
  for (auto [index, start, step] : llvm::zip(indices, starts, steps))
    index = index * step + start;
  return reindexed(indices, newShape);
}

View View::expanded(Groups groups, const Sizes &newShape) const {
  return reindexed(
      joinIndices(OpenLinear::variables(newShape.size()), groups, newShape),
      newShape);
}

std::optional<View> View::collapsed(Groups groups,
                                    const Sizes &newShape) const {
  // The innermost dimension of a group that has an extent stands for the group.
  std::vector<OpenLinear> indices(shape.size());
  for (auto [target, group] : llvm::enumerate(groups)) {
    auto dims = llvm::filter_to_vector(
        group, [&](int64_t dim) { return shape[dim] != 1; });
    if (!dims.empty())
      indices[dims.back()] = OpenLinear::variable(target);
    for (auto [outer, inner] : llvm::zip(dims, llvm::drop_begin(dims))) {
      auto isContiguous = [&, outer = outer,
                           inner = inner](const OpenLinear &linear) {
        return linear[outer] == linear[inner] * shape[inner];
      };
      if (!isContiguous(address) ||
          !llvm::all_of(bounds, [&](const OpenBound &bound) {
            return isContiguous(bound.index);
          }))
        return std::nullopt;
    }
  }
  return reindexed(indices, newShape);
}

std::optional<View> View::padded(ArrayRef<Size> before, const Sizes &newShape,
                                 TypedAttr value) const {
  if ((!buffer || !bounds.empty()) && fill != value)
    return std::nullopt;
  View view = *this;
  view.fill = value;
  std::vector<OpenLinear> indices = OpenLinear::variables(shape.size());
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    if (buffer)
      view.bounds.push_back({indices[dim], shape[dim]});
    indices[dim].offset = -before[dim];
  }
  return view.reindexed(indices, newShape);
}
