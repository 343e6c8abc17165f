relayout_library(RelayoutDriverIO
  Diagnostics.cpp
  ModelFile.cpp
  OutputFile.cpp
  TensorFile.cpp
  LINK RelayoutOnnx)
