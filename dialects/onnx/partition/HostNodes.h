//===- HostNodes.h - What a node that stays shows ---------------*- C++ -*-===//
//
// A model need not store the shapes of its inner values, and ONNX's own
// inference loses even their ranks at the first reshape of an open size. These
// rules say nothing of what imports. They carry ranks across the nodes that do
// not.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_DIALECTS_ONNX_PARTITION_HOSTNODES_H
#define RELAYOUT_DIALECTS_ONNX_PARTITION_HOSTNODES_H

#include "dialects/onnx/partition/Facts.h"

namespace relayout::nn::importer {

/// Gives a type and a shape to each result of `node` that lacks them, where its
/// op says what the rank must be.
void inferHostResults(const onnx::NodeProto &node, Facts &facts);

/// Whether `node` may magnify the last bit of what it reads, itself or through
/// a reader that does so to one of its results.
bool magnifies(const onnx::NodeProto &node, bool isResultMagnified);

/// The size that the weights of `node` ask of axis 1 of its first input.
std::optional<int64_t> findNeededChannels(const onnx::NodeProto &node,
                                          Facts &facts);

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_PARTITION_HOSTNODES_H
