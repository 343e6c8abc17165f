# Only the wheel has these.
add_executable(relayout-link Link.cpp)

add_library(RelayoutChecksum MODULE Checksum.cpp)
target_compile_options(RelayoutChecksum PRIVATE -O2)
set_target_properties(RelayoutChecksum PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
