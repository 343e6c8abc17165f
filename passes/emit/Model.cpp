//===- Model.cpp - A module's entry function and its tensors --------------===//

#include "passes/emit/Model.h"

#include "dialects/interpreter/Interpreter.h"
#include "dialects/nn/Attributes.h"
#include "dialects/nn/Constants.h"
#include "dialects/nn/EmptyOps.h"
#include "dialects/nn/OpSupport.h"
#include "relayout/dialects/onnx/Import.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace relayout;

std::string relayout::listNames(ArrayRef<TensorInfo> tensors) {
  return llvm::join(llvm::map_range(tensors,
                                    [](const TensorInfo &info) {
                                      return "'" + info.name + "'";
                                    }),
                    ", ");
}

static FailureOr<func::FuncOp> findEntry(ModuleOp module) {
  SmallVector<func::FuncOp> candidates;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    if (function.getName() == "main")
      return function;
    if (function.isPublic())
      candidates.push_back(function);
  }
  if (candidates.size() == 1)
    return candidates.front();
  return emitError(module.getLoc())
         << "the model must have a function @main or one public function, but "
            "it has "
         << candidates.size();
}

/// `role` is `input` or `output`.
static FailureOr<std::vector<TensorInfo>> describeTensors(Location loc,
                                                          StringRef role,
                                                          TypeRange types,
                                                          ArrayAttr attrs) {
  std::vector<TensorInfo> tensors;
  for (auto [index, type] : llvm::enumerate(types)) {
    std::string name = (role + Twine(index)).str();
    if (attrs)
      if (auto given = cast<DictionaryAttr>(attrs[index])
                           .getAs<StringAttr>(nn::kNameAttr))
        name = given.str();
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || !nn::isModelType(type))
      return emitError(loc) << role << " '" << name << "' has type " << type
                            << ", which is not supported";
    Shape shape = tensor.getShape().vec();
    if (absl::Status status = checkShape(shape); !status.ok())
      return emitError(loc)
             << role << " '" << name << "': " << messageOf(status);
    tensors.push_back({name, *nn::getElementType(type), shape});
  }
  return tensors;
}

static LogicalResult describeSignature(Model &model) {
  func::FuncOp entry = model.entry;
  auto inputs =
      describeTensors(entry.getLoc(), "input", entry.getArgumentTypes(),
                      entry.getArgAttrsAttr());
  if (failed(inputs))
    return failure();
  auto outputs =
      describeTensors(entry.getLoc(), "output", entry.getResultTypes(),
                      entry.getResAttrsAttr());
  if (failed(outputs))
    return failure();
  model.inputs = *std::move(inputs);
  model.outputs = *std::move(outputs);
  return success();
}

FailureOr<Model> relayout::makeModel(OwningOpRef<ModuleOp> module) {
  module->getContext()->loadDialect<nn::NNDialect>();
  FailureOr<func::FuncOp> entry = findEntry(*module);
  if (failed(entry))
    return failure();
  Model model{std::move(module), *entry, {}, {}};
  if (failed(describeSignature(model)))
    return failure();
  return model;
}

Model relayout::cloneModel(const Model &model) {
  OwningOpRef<ModuleOp> module = model.module.get().clone();
  auto entry = module->lookupSymbol<func::FuncOp>(
      SymbolTable::getSymbolName(model.entry));
  return {std::move(module), entry,           model.inputs,
          model.outputs,     model.signature, model.instrument};
}

static bool takesAnyShape(Operation *op) {
  return nn::isNNOp(op) ||
         (isa<func::ReturnOp>(op) && op->getBlock()->isEntryBlock());
}

/// Narrows the type of `value`. Users that cannot infer their types again see
/// the old one through a cast.
static void refineType(Value value, Type type) {
  Type old = value.getType();
  if (old == type)
    return;
  value.setType(type);
  for (OpOperand &use : llvm::make_early_inc_range(value.getUses())) {
    Operation *user = use.getOwner();
    if (takesAnyShape(user))
      continue;
    OpBuilder builder(user);
    use.set(tensor::CastOp::create(builder, user->getLoc(), old, value));
  }
}

static LogicalResult inferTypes(func::FuncOp function) {
  for (Operation &step : llvm::make_early_inc_range(function.front())) {
    if (auto cast = dyn_cast<tensor::CastOp>(step);
        cast && tensor::canFoldIntoConsumerOp(cast)) {
      cast.getResult().replaceUsesWithIf(cast.getSource(), [](OpOperand &use) {
        return takesAnyShape(use.getOwner());
      });
      if (cast.use_empty())
        cast.erase();
      continue;
    }
    if (!nn::isNNOp(&step))
      continue;
    auto op = cast<InferTypeOpInterface>(step);
    SmallVector<Type, 1> types;
    if (failed(op.inferReturnTypes(
            op->getContext(), op->getLoc(), op->getOperands(),
            op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
            op->getRegions(), types)))
      return failure();
    refineType(op->getResult(0), types[0]);
  }
  Block &body = function.front();
  TypeRange results = function.getResultTypes();
  if (isa<func::ReturnOp>(body.getTerminator()))
    results = TypeRange(body.getTerminator()->getOperands());
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(), results));
  if (function.getBody().hasOneBlock() && failed(nn::removeEmptyOps(function)))
    return failure();
  return verify(function->getParentOp());
}

/// Raises what a front end wrote, as far as the known sizes allow.
static LogicalResult raise(Model &model) {
  if (!nn::findForeignOp(model.entry))
    return success();
  model.entry.setPublic();
  PassManager pm(model.module->getContext());
  model.instrument(pm);
  buildRaisePipeline(pm);
  if (failed(pm.run(*model.module)))
    return failure();
  for (auto check : model.entry.front().getOps<cf::AssertOp>())
    if (matchPattern(check.getArg(), m_Zero()))
      return emitError(check.getLoc(), "an assertion of the model fails: ")
             << check.getMsg();
  return inferTypes(model.entry);
}

/// The number of the input to which `flag` gives a shape.
static FailureOr<unsigned> findInput(Model &model, StringRef flag,
                                     const std::string &name,
                                     const Shape &shape) {
  Location loc = model.entry.getLoc();
  auto input = std::ranges::find(model.inputs, name, &TensorInfo::name);
  if (input == model.inputs.end())
    return emitError(loc) << flag << " names '" << name
                          << "', but the inputs are "
                          << listNames(model.inputs);
  if (shape.size() != input->shape.size() ||
      !llvm::all_of_zip(shape, input->shape, [](int64_t given, int64_t own) {
        return own == kDynamic || own == given;
      }))
    return emitError(loc) << "input '" << name << "': " << flag << " "
                          << toString(shape) << " contradicts the model's "
                          << toString(input->shape);
  if (absl::Status status = checkShape(shape); !status.ok())
    return emitError(loc) << "input '" << name << "': " << messageOf(status);
  return static_cast<unsigned>(input - model.inputs.begin());
}

LogicalResult
relayout::setTypicalShapes(Model &model,
                           const std::map<std::string, Shape> &shapes) {
  for (const auto &[name, shape] : shapes) {
    FailureOr<unsigned> number =
        findInput(model, "--typical-shape", name, shape);
    if (failed(number))
      return failure();
    if (!isStatic(shape))
      return emitError(model.entry.getLoc(), "input '")
             << name << "': --typical-shape must give every size";
    model.entry.setArgAttr(
        *number, nn::kTypicalAttr,
        DenseI64ArrayAttr::get(model.entry.getContext(), shape));
  }
  return success();
}

LogicalResult
relayout::setInputShapes(Model &model,
                         const std::map<std::string, Shape> &shapes) {
  for (const auto &[name, shape] : shapes) {
    FailureOr<unsigned> number = findInput(model, "--input-shape", name, shape);
    if (failed(number))
      return failure();
    Value argument = model.entry.getArgument(*number);
    refineType(argument, cast<ShapedType>(argument.getType()).clone(shape));
  }
  if ((!shapes.empty() && failed(inferTypes(model.entry))) ||
      failed(raise(model)))
    return failure();
  return describeSignature(model);
}
