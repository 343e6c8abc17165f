function(relayout_fuzzer name source)
  add_executable(${name} ${source} SanitizerOptions.cpp)
  target_link_libraries(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endfunction()

find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)

relayout_fuzzer(fuzz-layout FuzzLayout.cpp RelayoutLib)
relayout_fuzzer(fuzz-npy FuzzNpy.cpp RelayoutLib)
relayout_fuzzer(fuzz-onnx FuzzOnnx.cpp RelayoutOnnx onnx_proto)
target_sources(fuzz-onnx PRIVATE OnnxMutator.cpp)
