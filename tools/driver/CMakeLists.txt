relayout_library(RelayoutDriver
  Diagnostics.cpp
  Explain.cpp
  LayoutGraph.cpp
  ModelFile.cpp
  TensorFile.cpp
  Tuner.cpp
  Verify.cpp
  LINK RelayoutCompile RelayoutOnnx)
