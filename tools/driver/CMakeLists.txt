relayout_library(RelayoutDriverIO
  Diagnostics.cpp
  ModelFile.cpp
  OutputFile.cpp
  TensorFile.cpp
  LINK RelayoutOnnx)

relayout_library(RelayoutDriver
  Compiler.cpp
  Emit.cpp
  EntryPoints.cpp
  Executable.cpp
  Explain.cpp
  LayoutGraph.cpp
  Linker.cpp
  Tuner.cpp
  Verify.cpp
  LINK RelayoutDriverIO RelayoutPasses ${CMAKE_DL_LIBS})
# Linker.cpp includes the bytes of the run-time support.
set_source_files_properties(Linker.cpp PROPERTIES
  COMPILE_DEFINITIONS RELAYOUT_RUNTIME_OBJECT="${CMAKE_CURRENT_BINARY_DIR}/runtime.o"
  OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/runtime.o)
add_custom_command(OUTPUT runtime.o
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:RelayoutRuntime> runtime.o
  DEPENDS RelayoutRuntime $<TARGET_OBJECTS:RelayoutRuntime>)
