//===- Import.cpp - Reading ONNX models into nn ---------------------------===//

#include "relayout/dialects/onnx/Import.h"

#include "dialects/nn/Attributes.h"
#include "dialects/onnx/Functions.h"
#include "dialects/onnx/GraphImporter.h"
#include "dialects/onnx/ImportInputs.h"
#include "dialects/onnx/Inputs.h"
#include "dialects/onnx/ReadModel.h"
#include "dialects/onnx/rules/Rules.h"

#include "google/protobuf/io/coded_stream.h"
#include "onnx/onnx_pb.h"
#include "llvm/Support/MemoryBuffer.h"

#include <set>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

/// How deep the graphs of branches and loops may nest, as importing recurses.
static constexpr int kMaxGraphDepth = 100;

static int measureDepth(const onnx::GraphProto &graph) {
  int depth = 0;
  for (const onnx::NodeProto &node : graph.node())
    for (const onnx::AttributeProto &attribute : node.attribute())
      if (attribute.has_g())
        depth = std::max(depth, 1 + measureDepth(attribute.g()));
  return depth;
}

static absl::Status parseModel(StringRef contents, onnx::ModelProto &model) {
  if (contents.empty())
    return invalid("the file is empty");
  if (contents.starts_with("version https://git-lfs"))
    return invalid("this is a Git LFS pointer, not the model; fetch the model "
                   "with 'git lfs pull'");
  if (contents.starts_with("PK\x03\x04"))
    return invalid("this is a zip archive, such as a PyTorch checkpoint; "
                   "export the model to ONNX");
  if (contents.size() > INT_MAX)
    return invalid("an ONNX file holds at most 2 GiB; save the weights as "
                   "external data");

  // Each graph is within an attribute of a node. A parse that stops at this
  // depth of messages leaves what it has read, which shows the cause.
  google::protobuf::io::CodedInputStream stream(
      contents.bytes_begin(), static_cast<int>(contents.size()));
  stream.SetRecursionLimit(3 * (kMaxGraphDepth + 4));
  bool isWhole =
      model.ParseFromCodedStream(&stream) && stream.ConsumedEntireMessage();
  if (measureDepth(model.graph()) > kMaxGraphDepth)
    return invalid("branches and loops nest past the limit of ", kMaxGraphDepth,
                   " levels");
  if (!isWhole || !model.has_graph())
    return invalid("this is not an ONNX model, or it is truncated");
  if (model.graph().sparse_initializer_size() > 0)
    return invalid("sparse weights are not supported");
  return absl::OkStatus();
}

static void addExternalData(const onnx::TensorProto &tensor,
                            std::set<std::string> &files) {
  for (const onnx::StringStringEntryProto &entry : tensor.external_data())
    if (entry.key() == "location")
      files.insert(entry.value());
}

static void addExternalData(const onnx::GraphProto &graph,
                            std::set<std::string> &files) {
  for (const onnx::TensorProto &weight : graph.initializer())
    addExternalData(weight, files);
  for (const onnx::NodeProto &node : graph.node()) {
    for (const onnx::AttributeProto &attribute : node.attribute()) {
      addExternalData(attribute.t(), files);
      addExternalData(attribute.g(), files);
    }
  }
}

/// Of several imports of one domain, the highest counts.
static absl::StatusOr<int64_t> getOpset(const onnx::ModelProto &model) {
  SmallVector<int64_t> versions;
  for (const onnx::OperatorSetIdProto &opset : model.opset_import())
    if (isStandardDomain(opset.domain()))
      versions.push_back(opset.version());
  if (versions.empty())
    return invalid("the model names no ONNX opset; it may be truncated");
  int64_t version = *llvm::max_element(versions);
  if (version < 1 || version > kLatestOpset)
    return invalid("opset ", version, " is not supported; the latest is ",
                   kLatestOpset);
  return version;
}

absl::StatusOr<int64_t> importer::readModel(StringRef contents,
                                            onnx::ModelProto &model) {
  absl::Status status = parseModel(contents, model);
  if (status.ok())
    status = inlineFunctions(model);
  return status.ok() ? getOpset(model) : status;
}

namespace {
enum class Mode : uint8_t {
  Whole,
  /// It does not go on to try cuts of its own.
  Trial,
  InputsIfOpen,
};
} // namespace

/// Takes the weights out of `graph`, unless it has an op without a rule.
static OwningOpRef<ModuleOp> importGraph(onnx::GraphProto &graph,
                                         StringRef path, int64_t opset,
                                         const ImportOptions &options,
                                         MLIRContext *context, Mode mode) {
  auto tryCut = [&](ArrayRef<StringRef> inputs, ArrayRef<StringRef> outputs) {
    onnx::GraphProto copy = graph;
    ImportOptions cut = options;
    llvm::append_range(cut.cutInputs, inputs);
    if (!outputs.empty())
      cut.cutOutputs = {outputs.begin(), outputs.end()};
    return success(!!importGraph(copy, path, opset, cut, context, Mode::Trial));
  };
  FailureOr<Subgraph> subgraph = selectSubgraph(graph, options, context);
  if (failed(subgraph) ||
      failed(checkSupport(*subgraph, opset,
                          mode == Mode::Trial ? TryCut() : tryCut, context)))
    return nullptr;
  FailureOr<SmallVector<Input>> inputs =
      describeInputs(graph, subgraph->inputs, options, context);
  if (failed(inputs))
    return nullptr;

  if (mode == Mode::InputsIfOpen &&
      llvm::any_of(*inputs, [](const Input &input) {
        return !cast<ShapedType>(input.type).hasStaticShape();
      })) {
    subgraph->nodes.clear();
    subgraph->outputs.clear();
  }
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(context));
  GraphImporter importer(graph, path, opset, context);
  if (failed(importer.import(*subgraph, *inputs, *module)))
    return nullptr;
  auto function = cast<func::FuncOp>(module->getBody()->front());
  for (const onnx::ValueInfoProto &output : graph.output())
    for (auto [number, name] : llvm::enumerate(subgraph->outputs))
      if (output.type().denotation() == kExactAttr && name == output.name())
        function.setResultAttr(number, kExactAttr, UnitAttr::get(context));
  return module;
}

static OwningOpRef<ModuleOp> importModel(llvm::MemoryBufferRef buffer,
                                         MLIRContext *context,
                                         const ImportOptions &options,
                                         Mode mode) {
  context->loadDialect<NNDialect, func::FuncDialect>();
  // A rule may go on after its builder fails, and meet errors that only follow
  // from the first.
  bool hasFailed = false;
  ScopedDiagnosticHandler firstErrorOnly(context, [&](Diagnostic &diagnostic) {
    return success(diagnostic.getSeverity() == DiagnosticSeverity::Error &&
                   std::exchange(hasFailed, true));
  });

  Location loc = UnknownLoc::get(context);
  onnx::ModelProto model;
  absl::StatusOr<int64_t> opset = readModel(buffer.getBuffer(), model);
  if (absl::Status status =
          opset.ok() ? fixInputValues(*model.mutable_graph(), options)
                     : opset.status();
      !status.ok()) {
    emitError(loc, messageOf(status));
    return nullptr;
  }

  if (options.onExternalData) {
    std::set<std::string> files;
    addExternalData(model.graph(), files);
    llvm::for_each(files, options.onExternalData);
  }

  return importGraph(*model.mutable_graph(), buffer.getBufferIdentifier(),
                     *opset, options, context, mode);
}

OwningOpRef<ModuleOp>
importer::importInputsIfOpen(llvm::MemoryBufferRef buffer, MLIRContext *context,
                             const ImportOptions &options) {
  return importModel(buffer, context, options, Mode::InputsIfOpen);
}

OwningOpRef<ModuleOp> nn::importOnnx(llvm::MemoryBufferRef buffer,
                                     MLIRContext *context,
                                     const ImportOptions &options) {
  return importModel(buffer, context, options, Mode::Whole);
}

OwningOpRef<ModuleOp> nn::importOnnx(StringRef path, MLIRContext *context,
                                     const ImportOptions &options) {
  auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (buffer)
    return importOnnx((*buffer)->getMemBufferRef(), context, options);
  emitError(UnknownLoc::get(context))
      << "cannot read '" << path << "': " << buffer.getError().message();
  return nullptr;
}
