find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)

relayout_library(RelayoutOnnx
  Broadcasts.cpp
  Evaluator.cpp
  Functions.cpp
  GraphImporter.cpp
  Import.cpp
  Inputs.cpp
  Node.cpp
  Precision.cpp
  SizeArithmetic.cpp
  Subgraph.cpp
  TensorProto.cpp
  Unsupported.cpp
  partition/Facts.cpp
  partition/HostNodes.cpp
  partition/Partition.cpp
  partition/Trial.cpp
  rules/Activation.cpp
  rules/Arithmetic.cpp
  rules/Attention.cpp
  rules/Constant.cpp
  rules/ControlFlow.cpp
  rules/Einsum.cpp
  rules/Elements.cpp
  rules/Indexing.cpp
  rules/Microsoft.cpp
  rules/MicrosoftAttention.cpp
  rules/MicrosoftQuantized.cpp
  rules/Movement.cpp
  rules/Normalization.cpp
  rules/OpenResize.cpp
  rules/Pad.cpp
  rules/Quantization.cpp
  rules/Recurrence.cpp
  rules/Reduction.cpp
  rules/Reshape.cpp
  rules/Resize.cpp
  rules/Rules.cpp
  rules/Sampling.cpp
  rules/Scatter.cpp
  rules/Selection.cpp
  rules/Window.cpp
  LINK RelayoutInterpreter)
target_link_libraries(RelayoutOnnx PRIVATE onnx_proto)
