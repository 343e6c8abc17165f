//===- SequentialOps.cpp - Ops that walk along an axis --------------------===//

#include "dialects/nn/OpSupport.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

absl::StatusOr<Sizes> CumSumOp::inferSizes(Adaptor, SizeQuery &query) {
  return query.sizes[0];
}

absl::StatusOr<Sizes> ScatterOp::inferSizes(Adaptor op, SizeQuery &query) {
  const Shape &input = query.shapes[0], &indices = query.shapes[1],
              &updates = query.shapes[2];
  if (indices.size() != input.size() || updates.size() != input.size())
    return invalid("indices ", toString(indices), " and updates ",
                   toString(updates), " must have the rank of ",
                   toString(input));
  for (int64_t axis : llvm::seq(std::ssize(input))) {
    Size given = query.sizes[2][axis];
    bool isIndexed = axis == op.getAxis();
    if ((isIndexed || indices[axis] != 1) &&
        !query.unify(given, query.sizes[1][axis],
                     "takes an index for each update"))
      return invalid("indices ", toString(indices), " do not match updates ",
                     toString(updates));
    if (!isIndexed &&
        !query.requireAtLeast(query.sizes[0][axis], given, "scatters updates"))
      return invalid("updates ", toString(updates), " are larger than ",
                     toString(input), " along axis ", axis);
  }
  if (!query.requireAtLeast(query.sizes[0][op.getAxis()],
                            getMinimum(product(query.sizes[2]), 1),
                            "scatters updates"))
    return invalid("axis ", op.getAxis(), " of ", toString(input),
                   " has no element to update");
  return query.sizes[0];
}
