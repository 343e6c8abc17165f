add_library(RelayoutPlugin MODULE Plugin.cpp)
target_link_libraries(RelayoutPlugin PRIVATE RelayoutX86 RelayoutGpu)
set_target_properties(RelayoutPlugin PROPERTIES PREFIX "" DEFINE_SYMBOL ""
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_precompile_headers(RelayoutPlugin REUSE_FROM RelayoutPrecompiled)
set_property(SOURCE Plugin.cpp PROPERTY
             COMPILE_DEFINITIONS RELAYOUT_VERSION="${PROJECT_VERSION}")
