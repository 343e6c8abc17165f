relayout_library(RelayoutDriver
  Cache.cpp
  Diagnostics.cpp
  Explain.cpp
  KernelReport.cpp
  LayoutGraph.cpp
  ModelFile.cpp
  Npz.cpp
  Profile.cpp
  Store.cpp
  Table.cpp
  TensorFile.cpp
  Tuner.cpp
  Verify.cpp
  LINK RelayoutCompile RelayoutOnnx)

find_path(RELAYOUT_ZIP_HEADERS zip.h REQUIRED)
find_library(RELAYOUT_ZIP zip REQUIRED)
target_include_directories(RelayoutDriver SYSTEM PRIVATE ${RELAYOUT_ZIP_HEADERS})
target_link_libraries(RelayoutDriver PRIVATE ${RELAYOUT_ZIP})
