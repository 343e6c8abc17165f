cmake_minimum_required(VERSION 3.25)
project(NpuCompiler LANGUAGES C CXX)

set(RELAYOUT_GIT_URL "" CACHE STRING "Build Relayout from this repository")
if(RELAYOUT_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Relayout GIT_REPOSITORY ${RELAYOUT_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Relayout)
elseif(NOT TARGET Relayout::Passes)
  find_package(Relayout 0.1 REQUIRED COMPONENTS Passes)
endif()

add_library(Npu STATIC Check.cpp NpuDialect.cpp NpuTarget.cpp)
target_link_libraries(Npu PUBLIC Relayout::Passes Relayout::Interpreter)

add_executable(npu-compile Main.cpp)
add_executable(npu-opt Opt.cpp)
target_link_libraries(npu-compile PRIVATE Npu)
target_link_libraries(npu-opt PRIVATE Npu)

# TableGen finds MLIR's files and Relayout's where the C++ compiler does.
find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22)
set(folders $<TARGET_PROPERTY:Npu,INCLUDE_DIRECTORIES>)
foreach(part IN ITEMS dialect-decls dialect-defs op-decls op-defs)
  add_custom_command(OUTPUT Npu-${part}.inc DEPENDS Npu.td COMMAND_EXPAND_LISTS VERBATIM
    COMMAND mlir-tblgen -gen-${part} -dialect=npu "-I$<JOIN:${folders},;-I>"
            ${PROJECT_SOURCE_DIR}/Npu.td -o Npu-${part}.inc)
  list(APPEND generated Npu-${part}.inc)
endforeach()
add_custom_target(NpuGenerated DEPENDS ${generated})
add_dependencies(Npu NpuGenerated)
target_include_directories(Npu SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
