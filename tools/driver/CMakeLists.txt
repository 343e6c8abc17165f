relayout_library(RelayoutDriver
  Diagnostics.cpp
  Explain.cpp
  KernelReport.cpp
  LayoutGraph.cpp
  ModelFile.cpp
  Npz.cpp
  Profile.cpp
  Table.cpp
  TensorFile.cpp
  Tuner.cpp
  Verify.cpp
  LINK RelayoutCompile RelayoutOnnx)

# Without libzip, all but .npz files work.
find_path(RELAYOUT_ZIP_HEADERS zip.h)
find_library(RELAYOUT_ZIP zip)
if(RELAYOUT_ZIP_HEADERS AND RELAYOUT_ZIP)
  target_include_directories(RelayoutDriver SYSTEM PRIVATE ${RELAYOUT_ZIP_HEADERS})
  target_link_libraries(RelayoutDriver PRIVATE ${RELAYOUT_ZIP})
  set_property(SOURCE Npz.cpp PROPERTY COMPILE_DEFINITIONS RELAYOUT_HAS_ZIP)
endif()
