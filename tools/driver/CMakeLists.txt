relayout_library(RelayoutDriverIO
  Diagnostics.cpp
  ModelFile.cpp
  OutputFile.cpp
  ScratchFiles.cpp
  TensorFile.cpp
  LINK RelayoutOnnx RelayoutPasses)

relayout_library(RelayoutDriver
  Compiler.cpp
  Emit.cpp
  EmitGpu.cpp
  EmitX86.cpp
  EntryPoints.cpp
  Executable.cpp
  Explain.cpp
  Header.cpp
  LayoutGraph.cpp
  Linker.cpp
  PinTiles.cpp
  Tuner.cpp
  Verify.cpp
  LINK RelayoutDriverIO RelayoutX86 RelayoutGpu ${CMAKE_DL_LIBS})
# Linker.cpp includes the bytes of the run-time support.
set_property(SOURCE Linker.cpp PROPERTY
             COMPILE_DEFINITIONS RELAYOUT_RUNTIME_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
foreach(part IN LISTS RELAYOUT_RUNTIME_PARTS)
  set(object $<TARGET_OBJECTS:RelayoutSupport${part}>)
  add_custom_command(OUTPUT ${part}.o
    COMMAND ${CMAKE_COMMAND} -E copy ${object} ${part}.o
    DEPENDS RelayoutSupport${part} ${object})
  set_property(SOURCE Linker.cpp APPEND PROPERTY
               OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${part}.o)
endforeach()
