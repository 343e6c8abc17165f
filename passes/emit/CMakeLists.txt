relayout_library(RelayoutCompile
  Batch.cpp
  Compiler.cpp
  CpuBackend.cpp
  EntryPoints.cpp
  GpuBackend.cpp
  Header.cpp
  HostCode.cpp
  IndexChecks.cpp
  KernelCalls.cpp
  Linker.cpp
  LoadedModel.cpp
  Model.cpp
  OpenClDrivers.cpp
  OutputFile.cpp
  PinTiles.cpp
  ScratchFiles.cpp
  Signature.cpp
  SizeTable.cpp
  Weights.cpp
  x86/Peak.cpp
  LINK RelayoutX86 RelayoutGpu RelayoutRuntime)

# Linker.cpp includes the bytes of the run-time support.
set(archive ${CMAKE_CURRENT_BINARY_DIR}/Runtime.a)
add_custom_command(OUTPUT ${archive} DEPENDS RelayoutRuntime
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:RelayoutRuntime> ${archive})
set_source_files_properties(Linker.cpp PROPERTIES OBJECT_DEPENDS ${archive}
                            COMPILE_DEFINITIONS RELAYOUT_RUNTIME_ARCHIVE="${archive}")
