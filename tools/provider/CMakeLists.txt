find_path(RELAYOUT_ONNXRUNTIME_HEADERS onnxruntime_ep_c_api.h
          HINTS ${userCache}/relayout/onnxruntime/include
          PATH_SUFFIXES onnxruntime onnxruntime/core/session
          DOC "The folder of the headers of ONNX Runtime 1.24 or later")
if(NOT RELAYOUT_ONNXRUNTIME_HEADERS)
  message(STATUS "No headers of ONNX Runtime, so the provider is left out")
  return()
endif()

# It lives in someone else's process. So it links nothing of LLVM, protobuf or ONNX
# Runtime, has its own copy of the C++ library, and shows only its two entry points.
add_library(RelayoutProvider MODULE
  Claims.cpp
  Compiler.cpp
  ContextNodes.cpp
  Fallback.cpp
  Library.cpp
  ModelWriter.cpp
  Part.cpp
  Plugin.cpp
  Provider.cpp
  Resources.cpp
  Settings.cpp)
target_include_directories(RelayoutProvider SYSTEM PRIVATE ${RELAYOUT_ONNXRUNTIME_HEADERS})
target_compile_definitions(RelayoutProvider PRIVATE ORT_API_MANUAL_INIT
                           RELAYOUT_VERSION="${PROJECT_VERSION}")
target_precompile_headers(RelayoutProvider PRIVATE <onnxruntime_cxx_api.h> <filesystem>
                          <fstream> <map> <mutex> <sstream>)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
target_link_options(RelayoutProvider PRIVATE -static-libstdc++
                    LINKER:--version-script=${exports},-z,defs,-z,nodelete)
target_link_libraries(RelayoutProvider PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(RelayoutProvider PROPERTIES LINK_DEPENDS ${exports} DEFINE_SYMBOL ""
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
