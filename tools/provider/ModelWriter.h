//===- ModelWriter.h - The host's graphs as ONNX models ---------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_PROVIDER_MODELWRITER_H
#define RELAYOUT_TOOLS_PROVIDER_MODELWRITER_H

#include "tools/provider/Host.h"

#include <filesystem>

namespace relayout::provider {

/// Whether the host has given it to a provider already.
bool isTaken(Ort::ConstNode node);

/// Writes a model with the nodes of `graph`, in their order, and beside it a
/// file of weights. What the graph reads from outside becomes its inputs. A
/// node that is not ours to take gets a domain which nothing imports.
void writeModel(Ort::ConstGraph graph, const std::filesystem::path &path);

/// A model of the nodes and outputs of `graph`, with no inputs or weights yet.
std::string describeNodes(Ort::ConstGraph graph);
/// What to append to that for a weight, or for an input of any shape.
std::string describeWeight(const std::string &name, Ort::ConstValue value);
std::string describeInput(const std::string &name, Ort::ConstValue value);

} // namespace relayout::provider

#endif // RELAYOUT_TOOLS_PROVIDER_MODELWRITER_H
