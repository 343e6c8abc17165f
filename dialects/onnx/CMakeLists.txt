find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)

relayout_library(RelayoutOnnx
  BatchTracker.cpp
  Evaluator.cpp
  GraphImporter.cpp
  Import.cpp
  Inputs.cpp
  Node.cpp
  Subgraph.cpp
  TensorProto.cpp
  Unsupported.cpp
  rules/Activation.cpp
  rules/Arithmetic.cpp
  rules/Constant.cpp
  rules/ControlFlow.cpp
  rules/Indexing.cpp
  rules/Movement.cpp
  rules/Normalization.cpp
  rules/Reduction.cpp
  rules/Reshape.cpp
  rules/Resize.cpp
  rules/Rules.cpp
  rules/Window.cpp
  LINK RelayoutInterpreter)
target_link_libraries(RelayoutOnnx PRIVATE onnx_proto)
