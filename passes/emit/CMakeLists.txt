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
  Peak.cpp
  PinTiles.cpp
  ScratchFiles.cpp
  Signature.cpp
  SizeChecks.cpp
  SizeTable.cpp
  WeightSection.cpp
  Weights.cpp
  aarch64/Peak.cpp
  x86/Peak.cpp
  LINK RelayoutX86 RelayoutGpu RelayoutRuntime)

# Linker.cpp includes the bytes of the run-time support for each architecture. Clang
# builds that of another than the host's, if it finds the headers.
find_program(RELAYOUT_CROSS_COMPILER NAMES clang++-22 clang++)
get_target_property(sources RelayoutRuntime SOURCES)
get_target_property(options RelayoutRuntime COMPILE_OPTIONS)
string(GENEX_STRIP "${options}" options)
# Code for a GPU is always driven from the host's architecture.
list(FILTER sources EXCLUDE REGEX Device)
foreach(name IN LISTS RELAYOUT_ARCHITECTURES)
  set(archive ${CMAKE_CURRENT_BINARY_DIR}/${name}.a)
  list(APPEND archives ${archive})
  string(APPEND macros " RELAYOUT_ARCHIVE(${name})")
  if(name STREQUAL CMAKE_SYSTEM_PROCESSOR)
    target_compile_options(RelayoutRuntime PRIVATE ${RELAYOUT_RUNTIME_OPTIONS_${name}})
    add_custom_command(OUTPUT ${archive} DEPENDS RelayoutRuntime
      COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:RelayoutRuntime> ${archive})
    continue()
  endif()
  set(compile ${RELAYOUT_CROSS_COMPILER} --target=${name}-linux-gnu -std=c++20 -fPIC ${options}
              ${RELAYOUT_RUNTIME_OPTIONS_${name}})
  execute_process(COMMAND ${compile} -fsyntax-only -include cstdlib -xc++ /dev/null
                  RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    message(STATUS "No cross tools for ${name}, so its models cannot be linked")
    file(CONFIGURE OUTPUT ${archive} CONTENT "")
    continue()
  endif()
  set(objects)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM stem)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}-${stem}.o)
    list(APPEND objects ${object})
    add_custom_command(OUTPUT ${object} DEPFILE ${object}.d
      COMMAND ${compile} -I${PROJECT_SOURCE_DIR} -MD -MF ${object}.d
              -c ${PROJECT_SOURCE_DIR}/lib/${source} -o ${object})
  endforeach()
  add_custom_command(OUTPUT ${archive} DEPENDS ${objects}
    COMMAND ${CMAKE_COMMAND} -E rm -f ${archive}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-ar rcs ${archive} ${objects})
endforeach()
set_source_files_properties(Linker.cpp PROPERTIES OBJECT_DEPENDS "${archives}"
  COMPILE_DEFINITIONS
  "RELAYOUT_ARCHIVES=${macros};RELAYOUT_ARCHIVE_FOLDER=\"${CMAKE_CURRENT_BINARY_DIR}\"")
