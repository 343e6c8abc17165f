//===- RandomHost.cpp - Another compiler's IR around a graph --------------===//

#include "test/property/RandomHost.h"

#include "dialects/nn/Constants.h"
#include "dialects/nn/OpSupport.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Parser/Parser.h"

#include <random>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

static constexpr StringLiteral kBystanders = R"(
func.func private @log(i32) attributes {host.bystander}
func.func private @library(tensor<?x8xf32>) -> tensor<*xf32> attributes {host.bystander}
func.func @clear(%m: memref<4096xf32>, %t: tensor<4096xf32>) attributes {host.bystander} {
  %first = arith.constant 0 : index
  %step = arith.constant 1 : index
  %end = arith.constant 4096 : index
  scf.for %i = %first to %end step %step {
    %x = tensor.extract %t[%i] : tensor<4096xf32>
    memref.store %x, %m[%i] : memref<4096xf32>
  }
  return
}
func.func @on_buffers(%a: memref<4x4xf32>, %b: memref<4x4xf32>) attributes {host.bystander} {
  linalg.matmul ins(%a, %a : memref<4x4xf32>, memref<4x4xf32>) outs(%b : memref<4x4xf32>)
  return
}
func.func @odd_types(%a: tensor<4x4xi16>, %b: tensor<4x4xf8E4M3FN>, %c: tensor<0x4xf32>,
                     %d: tensor<4x4xf32, "host">, %e: tensor<*xf32>) attributes {host.bystander} {
  %0 = linalg.matmul ins(%a, %a : tensor<4x4xi16>, tensor<4x4xi16>)
      outs(%a : tensor<4x4xi16>) -> tensor<4x4xi16>
  %1 = linalg.matmul ins(%b, %b : tensor<4x4xf8E4M3FN>, tensor<4x4xf8E4M3FN>)
      outs(%b : tensor<4x4xf8E4M3FN>) -> tensor<4x4xf8E4M3FN>
  %2 = linalg.matmul ins(%c, %d : tensor<0x4xf32>, tensor<4x4xf32, "host">)
      outs(%c : tensor<0x4xf32>) -> tensor<0x4xf32>
  %3 = arith.addf %e, %e : tensor<*xf32>
  "host.keep"(%0, %1, %2, %3)
      : (tensor<4x4xi16>, tensor<4x4xf8E4M3FN>, tensor<0x4xf32>, tensor<*xf32>) -> ()
  return
}
func.func @out_of_order(%x: i32) -> i32 attributes {host.bystander} {
  cf.br ^work
^exit:
  return %y : i32
^dead:
  %loop = arith.muli %loop, %x : i32
  cf.br ^dead
^work:
  %y = arith.addi %x, %x : i32
  cf.br ^exit
}
)";

namespace {
/// Neighbouring ops, and the values that cross their edge.
struct Span {
  SmallVector<Operation *> ops;
  SetVector<Value> inputs;
  SmallVector<Value> outputs;

  bool holds(Operation *op) const {
    return llvm::any_of(ops,
                        [&](Operation *own) { return own->isAncestor(op); });
  }
  TypeRange getOutputTypes() const { return ValueRange(outputs); }
  /// Moves the ops to the end of `block`. They read `arguments`, if any, in
  /// place of their inputs, and their users read `results`.
  void moveTo(Block *block, ValueRange arguments, ValueRange results) const;
};

class Wrapper {
public:
  Wrapper(func::FuncOp entry, uint64_t seed)
      : entry(entry), module(entry->getParentOfType<ModuleOp>()), engine(seed),
        b(entry.getLoc(), entry.getContext()) {}
  void run();

private:
  size_t below(size_t count) { return engine() % count; }
  bool oneIn(size_t count) { return below(count) == 0; }
  template <typename Range>
  void shuffle(Range &&range) {
    llvm::shuffle(range.begin(), range.end(), engine);
  }
  std::string makeName() { return "part" + std::to_string(names++); }
  Value index(int64_t value) {
    return arith::ConstantIndexOp::create(b, value);
  }
  Operation *createHostOp(StringRef name, ValueRange operands, TypeRange types);
  Value buildTrue();
  SmallVector<Value> buildZeros(TypeRange types);
  SmallVector<Operation *> listGraphOps();
  Span pickSpan();
  void tangle(Block &block, bool addsCycle);

  void openSizes();
  void changeConstant();
  void changeEdge();
  void wrapInBranch(const Span &span);
  void wrapInLoop(const Span &span);
  void wrapInWhile(const Span &span);
  void wrapInCall(const Span &span);
  void wrapInGraphRegion(const Span &span);
  void splitBlocks(Region &region);
  void addDeadBlock();
  void addSubgraph();

  func::FuncOp entry;
  ModuleOp module;
  std::mt19937_64 engine;
  ImplicitLocOpBuilder b;
  unsigned names = 0;
};
} // namespace

void Span::moveTo(Block *block, ValueRange arguments,
                  ValueRange results) const {
  auto isInside = [&](OpOperand &use) { return holds(use.getOwner()); };
  for (auto [input, argument] : llvm::zip(inputs, arguments))
    Value(input).replaceUsesWithIf(argument, isInside);
  for (auto [output, result] : llvm::zip_equal(outputs, results))
    Value(output).replaceUsesWithIf(result, std::not_fn(isInside));
  for (Operation *op : ops)
    op->moveBefore(block, block->end());
}

Operation *Wrapper::createHostOp(StringRef name, ValueRange operands,
                                 TypeRange types) {
  OperationState state(b.getLoc(), name, operands, types);
  if (name == "host.graph")
    state.addRegion()->emplaceBlock();
  return b.create(state);
}

Value Wrapper::buildTrue() {
  if (oneIn(2))
    return arith::ConstantOp::create(b, b.getBoolAttr(true));
  return createHostOp("host.true", {}, b.getI1Type())->getResult(0);
}

SmallVector<Value> Wrapper::buildZeros(TypeRange types) {
  return llvm::map_to_vector(types, [&](Type type) -> Value {
    return arith::ConstantOp::create(b, b.getZeroAttr(type));
  });
}

SmallVector<Operation *> Wrapper::listGraphOps() {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isNNOp(op))
      ops.push_back(op);
  });
  return ops;
}

/// Leaves the builder before the span.
Span Wrapper::pickSpan() {
  SmallVector<Operation *> all = listGraphOps();
  Span span;
  for (Operation *op = all[below(all.size())];
       op->getNextNode() && (span.ops.empty() || !oneIn(8));
       op = op->getNextNode())
    span.ops.push_back(op);
  for (Operation *op : span.ops) {
    op->walk([&](Operation *step) {
      for (Value operand : step->getOperands())
        if (!span.holds(operand.getDefiningOp()
                            ? operand.getDefiningOp()
                            : operand.getParentBlock()->getParentOp()))
          span.inputs.insert(operand);
    });
    for (Value result : op->getResults())
      if (!llvm::all_of(result.getUsers(),
                        [&](Operation *user) { return span.holds(user); }))
        span.outputs.push_back(result);
  }
  b.setInsertionPoint(span.ops.front());
  return span;
}

//===----------------------------------------------------------------------===//
// Single values
//===----------------------------------------------------------------------===//

/// Hides a size from some ops in a row, and asserts the sizes that they give.
void Wrapper::openSizes() {
  Span span = pickSpan();
  IRMapping open;
  Value first = span.ops.front()->getOperand(0);
  Shape shape = getShape(first);
  for (auto [dim, extent] : llvm::enumerate(shape))
    if (dim != kChannelAxis && extent > 1 && oneIn(2))
      extent = kDynamic;
  open.map(first,
           tensor::CastOp::create(
               b, cast<ShapedType>(first.getType()).clone(shape), first));
  for (Operation *op : llvm::make_filter_range(span.ops, isNNOp)) {
    auto operands = llvm::map_to_vector(
        op->getOperands(), [&](Value x) { return open.lookupOrDefault(x); });
    SmallVector<Type, 1> types;
    if (!hasPlainLayouts(op) ||
        failed(cast<InferTypeOpInterface>(op).inferReturnTypes(
            b.getContext(), std::nullopt, operands, op->getRawDictionaryAttrs(),
            op->getPropertiesStorage(), op->getRegions(), types)))
      continue;
    Value result = op->getResult(0);
    Type known = result.getType();
    op->setOperands(operands);
    result.setType(types[0]);
    b.setInsertionPointAfter(op);
    auto back = tensor::CastOp::create(b, known, result);
    result.replaceAllUsesExcept(back, back);
    bool staysOpen = true;
    for (auto [dim, own, extent] :
         llvm::enumerate(getShape(result), getShape(back))) {
      // An open size never broadcasts.
      staysOpen &= own != kDynamic || extent > 1;
      if (own != kDynamic)
        continue;
      Value size = tensor::DimOp::create(b, result, static_cast<int64_t>(dim));
      cf::AssertOp::create(b,
                           arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                                                 size, index(extent)),
                           "has the size that its static form has");
    }
    if (staysOpen)
      open.map(back.getResult(), result);
  }
}

static ElementsAttr makeSparse(ShapedType type, const Tensor &tensor) {
  SmallVector<int64_t> indices;
  forEachIndex(tensor.shape(),
               [&](const Shape &index) { llvm::append_range(indices, index); });
  Builder builder(type.getContext());
  return SparseElementsAttr::get(
      type,
      DenseElementsAttr::get(
          RankedTensorType::get({tensor.size(), type.getRank()},
                                builder.getI64Type()),
          ArrayRef(indices)),
      DenseElementsAttr::getFromRawBuffer(
          type.clone({tensor.size()}),
          {tensor.data(), static_cast<size_t>(tensor.byteSize())}));
}

void Wrapper::changeConstant() {
  SmallVector<arith::ConstantOp> constants;
  module.walk([&](arith::ConstantOp op) {
    if (isReadableConstant(op) && !getShape(op).empty() &&
        !getElementTypeOrSelf(op.getType()).isInteger(1))
      constants.push_back(op);
  });
  if (constants.empty())
    return;
  arith::ConstantOp op = constants[below(constants.size())];
  auto type = cast<ShapedType>(op.getType());
  if (oneIn(4)) {
    auto &blobs =
        DenseResourceElementsHandle::getManagerInterface(op.getContext());
    op.setValueAttr(DenseResourceElementsAttr::get(type, blobs.insert("gone")));
  } else if (oneIn(2)) {
    op.setValueAttr(makeSparse(type, *toTensor(getConstantAttr(op))));
  } else {
    b.setInsertionPointToStart(module.getBody());
    auto global =
        ml_program::GlobalOp::create(b, makeName(), type, /*is_mutable=*/false,
                                     op.getValue(), b.getStringAttr("private"));
    b.setInsertionPoint(op);
    op.replaceAllUsesWith(ml_program::GlobalLoadConstOp::create(
                              b, type, SymbolRefAttr::get(global))
                              .getResult());
    op.erase();
  }
}

/// Has an operand pass through ops that do not change it.
void Wrapper::changeEdge() {
  Operation *op = pickSpan().ops.front();
  OpOperand &use = op->getOpOperand(below(op->getNumOperands()));
  auto type = cast<RankedTensorType>(use.get().getType());
  if (oneIn(3)) {
    Type unranked = UnrankedTensorType::get(type.getElementType());
    use.set(tensor::CastOp::create(
        b, type, tensor::CastOp::create(b, unranked, use.get())));
    return;
  }
  if (oneIn(3))
    type = type.cloneWithEncoding(b.getStringAttr("host"));
  use.set(createHostOp("host.copy", use.get(), type)->getResult(0));
}

//===----------------------------------------------------------------------===//
// Regions and calls
//===----------------------------------------------------------------------===//

void Wrapper::wrapInBranch(const Span &span) {
  auto branch = scf::IfOp::create(b, span.getOutputTypes(), buildTrue(),
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  span.moveTo(branch.thenBlock(), {}, branch.getResults());
  b.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(b, span.outputs);
  b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(b, buildZeros(span.getOutputTypes()));
}

/// Each trip hands on the span's inputs, and computes its outputs again.
void Wrapper::wrapInLoop(const Span &span) {
  SmallVector<Value> carried = buildZeros(span.getOutputTypes());
  size_t outputs = carried.size();
  if (oneIn(2))
    llvm::append_range(carried, span.inputs);
  Value first = index(0), end = index(oneIn(2) ? 1 : 2);
  auto loop = scf::ForOp::create(b, first, end, index(1), carried);
  ValueRange inputs = loop.getRegionIterArgs().drop_front(outputs);
  span.moveTo(loop.getBody(), inputs, loop.getResults().take_front(outputs));
  b.setInsertionPointToEnd(loop.getBody());
  scf::YieldOp::create(b, llvm::to_vector(llvm::concat<Value>(
                              ValueRange(span.outputs), inputs)));
}

void Wrapper::wrapInWhile(const Span &span) {
  SmallVector<Value> carried = buildZeros(span.getOutputTypes());
  carried.push_back(index(0));
  Value one = index(1);
  auto loop = scf::WhileOp::create(b, ValueRange(carried).getTypes(), carried,
                                   nullptr, nullptr);
  b.setInsertionPointToEnd(loop.getBeforeBody());
  scf::ConditionOp::create(
      b,
      arith::CmpIOp::create(b, arith::CmpIPredicate::slt,
                            loop.getBeforeArguments().back(), one),
      loop.getBeforeArguments());
  span.moveTo(loop.getAfterBody(), {}, loop.getResults().drop_back());
  b.setInsertionPointToEnd(loop.getAfterBody());
  carried = span.outputs;
  carried.push_back(
      arith::AddIOp::create(b, loop.getAfterArguments().back(), one));
  scf::YieldOp::create(b, carried);
}

void Wrapper::wrapInCall(const Span &span) {
  for (Operation *op = span.ops.front(); op; op = op->getParentOp())
    if (!op->isRegistered())
      return;
  ValueRange inputs = span.inputs.getArrayRef();
  auto callee = func::FuncOp::create(
      b.getLoc(), makeName(),
      b.getFunctionType(inputs.getTypes(), span.getOutputTypes()));
  module.insert(oneIn(2) ? module.begin() : module.end(), callee);
  if (!oneIn(4))
    callee.setPrivate();
  Operation *call =
      oneIn(4) ? func::CallIndirectOp::create(
                     b,
                     func::ConstantOp::create(b, callee.getFunctionType(),
                                              callee.getName()),
                     inputs)
                     .getOperation()
               : func::CallOp::create(b, callee, inputs);
  Block *body = callee.addEntryBlock();
  span.moveTo(body, body->getArguments(), call->getResults());
  b.setInsertionPointToEnd(body);
  func::ReturnOp::create(b, span.outputs);
}

void Wrapper::wrapInGraphRegion(const Span &span) {
  // An unregistered op might be a symbol table, so no symbol is found in it.
  for (Operation *op : span.ops)
    if (op->walk([](SymbolUserOpInterface) {
            return WalkResult::interrupt();
          }).wasInterrupted())
      return;
  Operation *graph = createHostOp("host.graph", {}, span.getOutputTypes());
  Block *body = &graph->getRegion(0).front();
  span.moveTo(body, {}, graph->getResults());
  b.setInsertionPointToEnd(body);
  createHostOp("host.yield", span.outputs, {});
}

//===----------------------------------------------------------------------===//
// Orders
//===----------------------------------------------------------------------===//

/// Shuffles the ops of a block that needs no order.
void Wrapper::tangle(Block &block, bool addsCycle) {
  auto ops = llvm::to_vector(llvm::make_pointer_range(block));
  Operation *last = ops.pop_back_val();
  for (Operation *op : ops) {
    if (!addsCycle || !isNNOp(op) || !oneIn(3))
      continue;
    Operation *other = oneIn(3) ? op : ops[below(ops.size())];
    if (isNNOp(other) && getResultLayout(other) == getOperandLayout(op) &&
        other->getResult(0).getType() == op->getOperand(0).getType())
      op->setOperand(0, other->getResult(0));
  }
  if (oneIn(3))
    return;
  shuffle(ops);
  for (Operation *op : ops)
    op->moveBefore(last);
}

void Wrapper::splitBlocks(Region &region) {
  SmallVector<Block *> blocks;
  for (Block *block = &region.front(); blocks.size() < 4;
       block = blocks.back()) {
    Operation *first =
        &*std::next(block->begin(), below(block->getOperations().size()));
    Block *rest = blocks.emplace_back(block->splitBlock(first));
    SmallVector<Value> passed;
    for (OpOperand &use : first->getOpOperands())
      if (oneIn(3)) {
        passed.push_back(use.get());
        use.set(rest->addArgument(use.get().getType(), b.getLoc()));
      }
    b.setInsertionPointToEnd(block);
    if (oneIn(3))
      cf::CondBranchOp::create(b, buildTrue(), rest, passed, rest, passed);
    else
      cf::BranchOp::create(b, rest, passed);
  }
  shuffle(blocks);
  for (Block *block : blocks)
    block->moveBefore(&region, region.end());
}

/// A copy of the entry block, which no branch reaches.
void Wrapper::addDeadBlock() {
  Block *dead = b.createBlock(&entry.getBody(), entry.getBody().end());
  IRMapping copies;
  for (Operation &op : entry.front())
    b.clone(op, copies);
  // MLIR checks dominance within nested regions even here.
  if (llvm::none_of(*dead, std::mem_fn(&Operation::getNumRegions)))
    tangle(*dead, /*addsCycle=*/true);
}

/// A copy of the entry function, as a graph.
void Wrapper::addSubgraph() {
  b.setInsertionPointToEnd(module.getBody());
  auto graph = ml_program::SubgraphOp::create(
      b, makeName(), entry.getFunctionType(), nullptr, nullptr, nullptr);
  IRMapping copies;
  entry.getBody().cloneInto(&graph.getBody(), copies);
  Operation *exit = graph.getBody().front().getTerminator();
  b.setInsertionPoint(exit);
  ml_program::OutputOp::create(b, exit->getOperands());
  exit->erase();
  tangle(graph.getBody().front(), /*addsCycle=*/true);
}

void Wrapper::run() {
  static constexpr std::array kWrappers{
      &Wrapper::wrapInBranch,     &Wrapper::wrapInLoop, &Wrapper::wrapInLoop,
      &Wrapper::wrapInWhile,      &Wrapper::wrapInCall, &Wrapper::wrapInCall,
      &Wrapper::wrapInGraphRegion};
  if (!listGraphOps().empty()) {
    if (oneIn(3))
      openSizes();
    while (oneIn(2))
      changeConstant();
    while (oneIn(2))
      changeEdge();
    for (size_t count = below(4); count > 0; --count)
      if (Span span = pickSpan();
          !span.outputs.empty() &&
          llvm::all_of(span.getOutputTypes(), [](Type type) {
            auto tensor = dyn_cast<RankedTensorType>(type);
            return tensor && tensor.hasStaticShape() && !tensor.getEncoding();
          }))
        (this->*kWrappers[below(kWrappers.size())])(span);
  }

  if (oneIn(4))
    addSubgraph();
  if (oneIn(4))
    addDeadBlock();
  module.walk([&](Operation *op) {
    if (op->getName().getStringRef() == "host.graph")
      tangle(op->getRegion(0).front(), /*addsCycle=*/false);
    else if (isa<func::FuncOp>(op) && oneIn(3))
      splitBlocks(op->getRegion(0));
  });
  if (oneIn(2))
    std::ignore = parseSourceString(kBystanders, module.getBody(),
                                    ParserConfig(b.getContext()));
}

void relayout::wrapInHost(func::FuncOp entry, uint64_t seed) {
  Wrapper(entry, seed).run();
}

void relayout::lowerHostOps(ModuleOp module) {
  AttrTypeReplacer encodings;
  encodings.addReplacement(
      [](RankedTensorType type) { return type.dropEncoding(); });
  encodings.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                         /*replaceLocs=*/false,
                                         /*replaceTypes=*/true);
  IRRewriter rewriter(module.getContext());
  module.walk([&](Operation *op) {
    StringRef name = op->getName().getStringRef();
    rewriter.setInsertionPoint(op);
    if (name == "host.true") {
      rewriter.replaceOpWithNewOp<arith::ConstantOp>(
          op, rewriter.getBoolAttr(true));
    } else if (name == "host.copy") {
      rewriter.replaceOp(op, op->getOperands());
    } else if (name == "host.graph") {
      Block &body = op->getRegion(0).front();
      SmallVector<Value> results;
      for (Operation &step : llvm::make_early_inc_range(body))
        if (step.getName().getStringRef() == "host.yield") {
          results = step.getOperands();
          step.erase();
        }
      sortTopologically(&body);
      rewriter.inlineBlockBefore(&body, op);
      rewriter.replaceOp(op, results);
    }
  });
}
