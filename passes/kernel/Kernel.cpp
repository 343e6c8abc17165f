//===- Kernel.cpp - Simplifying and comparing kernel descriptions ---------===//

#include "passes/kernel/Kernel.h"

#include "lib/Support.h"
#include "passes/linalg/Lowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace relayout;
using Kind = Scalar::Kind;

unsigned Kernel::add(Scalar scalar) {
  scalars.push_back(std::move(scalar));
  return scalars.size() - 1;
}

unsigned Kernel::addConstant(TypedAttr value) {
  return add({.kind = Kind::Constant, .type = value.getType(), .attr = value});
}

static void forEachLinear(Kernel &kernel, function_ref<void(Linear &)> visit) {
  for (Access &access : kernel.nest.accesses) {
    visit(access.address);
    for (Bound &bound : llvm::concat<Bound>(access.bounds, access.guards))
      visit(bound.index);
  }
  for (Scalar &scalar : kernel.scalars)
    visit(scalar.index);
}

void Kernel::substituteLoops(const std::vector<Linear> &oldLoops) {
  for (Access &access : nest.accesses)
    access.substituteLoops(oldLoops);
  for (Scalar &scalar : scalars)
    scalar.index = scalar.index.compose(oldLoops);
}

std::optional<SmallVector<unsigned, 3>>
Kernel::matchMultiplyAdd(const Scalar &sum) const {
  const auto *product = llvm::find_if(sum.operands, [&](unsigned id) {
    return scalars[id].is<arith::MulFOp>();
  });
  if (!sum.is<arith::AddFOp>() || product == sum.operands.end() ||
      (sum.attr && cast<DictionaryAttr>(sum.attr).contains(kUnfusedAttr)))
    return std::nullopt;
  SmallVector<unsigned, 3> operands = scalars[*product].operands;
  operands.push_back(sum.operands[product == sum.operands.begin()]);
  return operands;
}

/// Keeps the loops in `order`, and sets the others to 0.
static void selectLoops(Kernel &kernel, ArrayRef<size_t> order) {
  LoopNest &nest = kernel.nest;
  std::vector<Linear> oldLoops(nest.extents.size());
  Shape extents;
  for (size_t loop : order) {
    oldLoops[loop] = Linear::variable(extents.size());
    extents.push_back(nest.extents[loop]);
  }
  kernel.substituteLoops(oldLoops);
  nest.extents = extents;
  nest.parallelLoops = llvm::count_if(
      order, [&](size_t loop) { return loop < nest.parallelLoops; });
}

/// Shortens each loop that alone decides whether the only store happens.
static void cropLoops(Kernel &kernel) {
  LoopNest &nest = kernel.nest;
  if (kernel.stores.size() != 1)
    return;
  for (const Bound &guard : nest.accesses[kernel.stores[0].access].guards) {
    const Shape &strides = guard.index.strides;
    auto found = llvm::find_if(strides, [](int64_t stride) { return stride; });
    if (llvm::count(strides, 0) + 1 != std::ssize(strides) || *found < 0)
      continue;
    size_t loop = found - strides.begin();
    int64_t offset = guard.index.offset;
    int64_t first = std::max<int64_t>(divCeil(-offset, *found), 0);
    int64_t end =
        std::min(divCeil(guard.limit - offset, *found), nest.extents[loop]);
    if (first >= end)
      continue;
    nest.extents[loop] = end - first;
    forEachLinear(
        kernel, [&](Linear &linear) { linear.offset += first * linear[loop]; });
  }
}

static void dropUnitLoops(Kernel &kernel) {
  selectLoops(kernel,
              llvm::filter_to_vector(
                  llvm::seq(kernel.nest.extents.size()),
                  [&](size_t loop) { return kernel.nest.extents[loop] > 1; }));
}

/// Merges neighbouring loops that every expression sees as one.
static void mergeLoops(Kernel &kernel) {
  LoopNest &nest = kernel.nest;
  for (size_t inner = 1; inner < nest.extents.size(); ++inner) {
    bool isOne = inner != nest.parallelLoops;
    forEachLinear(kernel, [&](Linear &linear) {
      isOne &= linear[inner - 1] == linear[inner] * nest.extents[inner];
    });
    if (isOne)
      nest.extents[inner] *= std::exchange(nest.extents[inner - 1], 1);
  }
  dropUnitLoops(kernel);
}

std::vector<std::vector<bool>> Kernel::getDependences() const {
  std::vector<std::vector<bool>> all;
  for (const Scalar &scalar : scalars) {
    std::vector<bool> &varies = all.emplace_back(nest.extents.size());
    for (size_t loop = 0; loop < varies.size(); ++loop) {
      auto usesLoop = [&](const Bound &bound) {
        return bound.index[loop] != 0;
      };
      bool result =
          scalar.index[loop] != 0 ||
          (scalar.kind == Kind::Accumulator && loop < nest.parallelLoops);
      for (unsigned operand : scalar.operands)
        result |= all[operand][loop];
      if (scalar.kind == Kind::Load) {
        const Access &access = nest.accesses[scalar.access];
        result |= access.address[loop] != 0 ||
                  llvm::any_of(access.bounds, usesLoop) ||
                  llvm::any_of(access.guards, usesLoop);
      }
      varies[loop] = result;
    }
  }
  return all;
}

/// Whether `load` having its padding value makes the update change nothing.
static bool isIdentityWhenPadded(const Kernel &kernel, unsigned load) {
  const Scalar &update = kernel.scalars[kernel.reduction->update];
  auto fill = dyn_cast_if_present<FloatAttr>(kernel.scalars[load].attr);
  auto isAccumulator = [&](unsigned operand) {
    return kernel.scalars[operand].kind == Kind::Accumulator;
  };
  if (!fill || update.operands.size() != 2 ||
      llvm::none_of(update.operands, isAccumulator))
    return false;
  unsigned term = update.operands[isAccumulator(update.operands[0])];
  const Scalar &product = kernel.scalars[term];
  if (update.is<arith::AddFOp>())
    return fill.getValue().isZero() &&
           (term == load || (product.is<arith::MulFOp>() &&
                             llvm::is_contained(product.operands, load)));
  return term == load && fill.getValue().isInfinity() &&
         (fill.getValue().isNegative() ? update.is<arith::MaximumFOp>()
                                       : update.is<arith::MinimumFOp>());
}

static bool isReassociable(const Kernel &kernel) {
  const Scalar &update = kernel.scalars[kernel.reduction->update];
  const Scalar &init = kernel.scalars[kernel.reduction->init];
  auto readsAccumulator = [&](const Scalar &scalar) {
    return llvm::count_if(scalar.operands, [&](unsigned operand) {
      return kernel.scalars[operand].kind == Kind::Accumulator;
    });
  };
  ArrayRef<Scalar> step =
      ArrayRef(kernel.scalars).take_front(kernel.reduction->update);
  // Every lane starts from the initial value, so repeating it must not matter.
  return init.kind == Kind::Constant && readsAccumulator(update) == 1 &&
         llvm::none_of(step, readsAccumulator) &&
         (update.is<arith::MaximumFOp>() || update.is<arith::MinimumFOp>() ||
          (update.is<arith::AddFOp>() &&
           matchPattern(init.attr, m_AnyZeroFloat())));
}

/// A rough count of the vector instructions that `scalar` takes.
static double estimateWork(const Kernel &kernel, const Scalar &scalar) {
  if (scalar.kind != Kind::Apply)
    return 0;
  if (isa<math::MathDialect>(scalar.op->getDialect()))
    return 16;
  if (scalar.is<arith::DivFOp>())
    return 6;
  if (scalar.is<arith::MaximumFOp>() || scalar.is<arith::MinimumFOp>())
    return 2;
  return kernel.matchMultiplyAdd(scalar) ? 0 : 1;
}

/// Fills in what the scheduler and the generator read from the nest.
static void summarize(Kernel &kernel) {
  LoopNest &nest = kernel.nest;
  std::vector<bool> isInStep(kernel.scalars.size());
  if (kernel.reduction) {
    isInStep[kernel.reduction->update] = true;
    nest.isReassociable = isReassociable(kernel);
  }
  std::vector<std::vector<bool>> dependences = kernel.getDependences();
  for (size_t id = kernel.scalars.size(); id-- > 0;) {
    const Scalar &scalar = kernel.scalars[id];
    (isInStep[id] ? nest.stepWork : nest.finishWork) +=
        estimateWork(kernel, scalar);
    for (unsigned operand : scalar.operands)
      isInStep[operand] = isInStep[operand] || isInStep[id];
    if (scalar.kind != Kind::Load)
      continue;
    Access &access = nest.accesses[scalar.access];
    access.role = isInStep[id] ? Access::Role::Step : Access::Role::Finish;
    access.isSkippable = isInStep[id] && isIdentityWhenPadded(kernel, id);
    if (!scalar.operands.empty())
      access.indirect = dependences[scalar.operands[0]];
  }
}

void Kernel::simplify() {
  dropUnitLoops(*this);
  cropLoops(*this);
  for (Access &access : nest.accesses)
    for (std::vector<Bound> *bounds : {&access.bounds, &access.guards})
      llvm::erase_if(*bounds, [&](const Bound &bound) {
        return bound.holdsFor(bound.index.range(nest.extents)) == Truth::True;
      });
  dropUnitLoops(*this);

  const Linear &result = nest.accesses[stores[0].access].address;
  auto order = llvm::to_vector(llvm::seq(nest.extents.size()));
  std::sort(order.begin(), order.begin() + nest.parallelLoops,
            [&](size_t a, size_t b) {
              return std::pair(-result[a], a) < std::pair(-result[b], b);
            });
  selectLoops(*this, order);
  mergeLoops(*this);
  summarize(*this);
}

bool Kernel::isCopy() const {
  return !reduction && llvm::all_of(stores, [&](const Store &store) {
    return scalars[store.value].kind == Kind::Load;
  });
}

std::string Kernel::str() const {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << "loops " << toString(nest.extents) << ", parallel "
     << nest.parallelLoops;
  for (const Parameter &parameter : parameters)
    os << "\nbuffer " << parameter.size << " x " << parameter.elementType;
  for (const Access &access : nest.accesses) {
    os << "\naccess " << access.buffer << "[" << access.address.str() << "] of "
       << access.readable;
    for (const Bound &bound : access.bounds)
      os << " where " << bound.index.str() << " < " << bound.limit;
    for (const Bound &guard : access.guards)
      os << " if " << guard.index.str() << " < " << guard.limit;
  }
  for (const Scalar &scalar : scalars) {
    os << "\nscalar " << static_cast<int>(scalar.kind) << " " << scalar.type
       << " " << scalar.access << " " << scalar.index.str();
    if (scalar.op)
      os << " " << *scalar.op;
    if (scalar.attr)
      os << " " << scalar.attr;
    for (unsigned operand : scalar.operands)
      os << " %" << operand;
  }
  if (reduction)
    os << "\nreduce %" << reduction->init << " %" << reduction->update;
  for (const Store &store : stores)
    os << "\nstore " << store.access << " %" << store.value;
  return text;
}
