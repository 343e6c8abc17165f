//===- Facts.h - What one part knows of another's values --------*- C++ -*-===//
//
// A part sees the values of earlier ones only as tensors. Without more, a shape
// that one part computes would be data to the next, which could then not
// reshape by it. So what the importer has learnt is kept, with a name for each
// open size, and the next part is given this:
//
//   What is known of a value     What the part gets
//   its elements                 a constant
//   it is the list [n, 64]       an input of shape [1, n], from which ordinary
//                                nodes build the list again
//   its type and rank            an input
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_DIALECTS_ONNX_PARTITION_FACTS_H
#define RELAYOUT_DIALECTS_ONNX_PARTITION_FACTS_H

#include "dialects/onnx/Node.h"
#include "relayout/dialects/onnx/Partition.h"

#include "llvm/ADT/StringMap.h"

namespace onnx {
class ValueInfoProto;
} // namespace onnx

namespace relayout::nn::importer {

/// A size with a name, or else a number.
struct Extent {
  bool isOpen() const { return !name.empty(); }

  int64_t number = 0;
  std::string name;
};
using Extents = std::vector<Extent>;

struct Fact {
  /// ONNX's code for its element type, or 0 if it is no known tensor.
  int type = 0;
  std::optional<Extents> shape;
  /// For a short list of integers that follow from sizes and constants.
  std::optional<Extents> elements;
  std::optional<Tensor> constant;
};

class Facts {
public:
  /// Starts with what `graph` declares.
  explicit Facts(const onnx::GraphProto &graph);

  Fact &operator[](llvm::StringRef name) { return facts[name]; }
  /// A size that equals no other.
  Extent makeOpen();
  /// The sizes of a value that `model` has imported.
  Extents getShape(mlir::Value value, ModelState &model);
  /// Takes in all that `model` knows of it.
  void learn(llvm::StringRef name, mlir::Value value, ModelState &model);
  /// Takes an open size to be `number` from now on. False if that is no news.
  bool fix(const Extent &extent, int64_t number);

  /// Adds to `graph` what defines `name` there, and to `part` what that needs
  /// from outside. Requires a type and a shape.
  void declare(llvm::StringRef name, onnx::GraphProto &graph, OnnxPart &part);

private:
  void read(const onnx::ValueInfoProto &info, bool trustsNames);
  Extent nameSize(const Size &size, const SizeAnalysis &analysis);
  Extent resolve(const Extent &extent) const;
  void declareSizes(llvm::StringRef name, onnx::GraphProto &graph,
                    OnnxPart &part);

  llvm::StringMap<Fact> facts;
  /// The name of each expression of sizes, by its text.
  llvm::StringMap<Extent> expressions;
  llvm::StringMap<int64_t> fixed;
  int64_t openSizes = 0;
};

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_PARTITION_FACTS_H
