cmake_minimum_required(VERSION 3.25)
project(Relayout VERSION 0.1.0 LANGUAGES C CXX)

include(CMakeDependentOption)
option(RELAYOUT_BUILD_ONNX "Build the ONNX importer and the relayout program" ON)
# The dialects and the passes build for any processor, and the rest for these.
include(lib/machine/Architectures.cmake)
cmake_dependent_option(RELAYOUT_BUILD_COMPILE "Build what emits and runs machine code" ON
                       "CMAKE_SYSTEM_PROCESSOR IN_LIST RELAYOUT_ARCHITECTURES" OFF)
cmake_dependent_option(RELAYOUT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL}
                       "RELAYOUT_BUILD_ONNX;RELAYOUT_BUILD_COMPILE" OFF)
option(RELAYOUT_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(MLIR 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(absl REQUIRED)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(GNUInstallDirs)
include(TableGen)

add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-sign-conversion
                    -Wno-missing-field-initializers
                    $<$<BOOL:${RELAYOUT_WERROR}>:-Werror>)

# Public headers are included as relayout/..., and private ones by their path
# from the root. Generated code counts as a system header.
include_directories(${PROJECT_SOURCE_DIR})
add_library(RelayoutHeaders INTERFACE)
target_compile_features(RelayoutHeaders INTERFACE cxx_std_20)
target_include_directories(RelayoutHeaders INTERFACE
                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(RelayoutHeaders SYSTEM INTERFACE
                           $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)

add_library(RelayoutUpstream INTERFACE)
target_include_directories(RelayoutUpstream SYSTEM INTERFACE
                           ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_link_libraries(RelayoutUpstream INTERFACE MLIR LLVM RelayoutLib)

# Parsing MLIR's headers is most of the time that a file takes to compile.
file(CONFIGURE OUTPUT Precompiled.cpp CONTENT "")
add_library(RelayoutPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(RelayoutPrecompiled PRIVATE RelayoutUpstream)
target_precompile_headers(RelayoutPrecompiled PRIVATE
  <absl/status/statusor.h>
  <absl/strings/str_cat.h>
  <llvm/ADT/TypeSwitch.h>
  <llvm/Support/FormatVariadic.h>
  <mlir/Dialect/Affine/IR/AffineOps.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/Linalg/IR/Linalg.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/IR/Remarks.h>
  <mlir/Pass/PassManager.h>
  <mlir/Pass/Pass.h>
  <mlir/Transforms/GreedyPatternRewriteDriver.h>)

# relayout_library(<name> <source>... LINK <target>...) is a library that uses IR.
function(relayout_library name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC RelayoutUpstream ${ARG_LINK})
  target_precompile_headers(${name} REUSE_FROM RelayoutPrecompiled)
  add_dependencies(${name} RelayoutGenerated)
endfunction()

# relayout_program(<name> <source>... LINK <target>...) is a program that does.
function(relayout_program name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE RelayoutUpstream ${ARG_LINK})
  # The precompiled header was built with -fPIC, and is refused under -fPIE.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${name} PRIVATE -fPIC)
  target_precompile_headers(${name} REUSE_FROM RelayoutPrecompiled)
  add_dependencies(${name} RelayoutGenerated)
endfunction()

# Where tools/dev installs what is not in the system's packages.
set(userCache $ENV{XDG_CACHE_HOME})
if(NOT userCache)
  set(userCache $ENV{HOME}/.cache)
endif()

add_subdirectory(include/relayout)
add_subdirectory(lib)
add_subdirectory(dialects)
add_subdirectory(passes)
add_subdirectory(tools)
include(tools/cmake/Install.cmake)

if(RELAYOUT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
  # The tests also build these against the installed package. Here the first
  # serves lit, and both are linted.
  add_subdirectory(docs/examples/compiler)
  add_subdirectory(docs/examples/embed EXCLUDE_FROM_ALL)
  add_dependencies(RelayoutGenerated NpuGenerated)
endif()
