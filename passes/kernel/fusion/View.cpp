//===- View.cpp - A tensor as a way to read a buffer ----------------------===//

#include "passes/kernel/fusion/View.h"

#include "lib/Support.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

std::vector<Linear> kernel::joinIndices(const std::vector<Linear> &indices,
                                        Groups groups, const Shape &partShape) {
  std::vector<Linear> joined;
  for (const ReassociationIndices &group : groups) {
    Linear &index = joined.emplace_back();
    for (int64_t dim : group)
      index = index * partShape[dim] + indices[dim];
  }
  return joined;
}

View View::dense(Value buffer, const Shape &shape, int64_t offset) {
  return {shape, buffer, {offset, rowMajorStrides(shape)}};
}

bool View::isDense() const {
  Shape strides = rowMajorStrides(shape);
  return buffer && bounds.empty() &&
         llvm::all_of(llvm::seq(shape.size()), [&](size_t dim) {
           return shape[dim] == 1 || address[dim] == strides[dim];
         });
}

View View::reindexed(const std::vector<Linear> &indices, Shape newShape) const {
  View view{std::move(newShape), buffer, address.compose(indices), {}, fill};
  for (const Bound &bound : bounds) {
    Linear index = bound.index.compose(indices);
    if (bound.holdsFor(index.range(view.shape)) != Truth::True)
      view.bounds.push_back({index, bound.limit});
  }
  return view;
}

View View::sliced(ArrayRef<int64_t> starts, ArrayRef<int64_t> steps,
                  const Shape &newShape) const {
  std::vector<Linear> indices = getVariables(shape.size());
  for (auto [index, start, step] : llvm::zip(indices, starts, steps))
    index = index * step + start;
  return reindexed(indices, newShape);
}

View View::expanded(Groups groups, const Shape &newShape) const {
  return reindexed(joinIndices(getVariables(newShape.size()), groups, newShape),
                   newShape);
}

std::optional<View> View::collapsed(Groups groups,
                                    const Shape &newShape) const {
  // The innermost dimension of a group that has an extent stands for the group.
  std::vector<Linear> indices(shape.size());
  for (auto [target, group] : llvm::enumerate(groups)) {
    auto dims = llvm::filter_to_vector(
        group, [&](int64_t dim) { return shape[dim] > 1; });
    if (!dims.empty())
      indices[dims.back()] = Linear::variable(target);
    for (auto [outer, inner] : llvm::zip(dims, llvm::drop_begin(dims))) {
      auto isContiguous = [&, outer = outer,
                           inner = inner](const Linear &linear) {
        return linear[outer] == linear[inner] * shape[inner];
      };
      if (!isContiguous(address) ||
          !llvm::all_of(bounds, [&](const Bound &bound) {
            return isContiguous(bound.index);
          }))
        return std::nullopt;
    }
  }
  return reindexed(indices, newShape);
}

std::optional<View> View::padded(ArrayRef<int64_t> before,
                                 const Shape &newShape, TypedAttr value) const {
  if ((!buffer || !bounds.empty()) && fill != value)
    return std::nullopt;
  View view = *this;
  view.fill = value;
  std::vector<Linear> indices = getVariables(shape.size());
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    if (buffer)
      view.bounds.push_back({indices[dim], shape[dim]});
    indices[dim].offset = -before[dim];
  }
  return view.reindexed(indices, newShape);
}
