# MLIR's own C API is only a static library. It is linked as a file, as its target
# would bring a second, static copy of MLIR.
get_target_property(upstreamCApi MLIRCAPIIR LOCATION)
relayout_library(RelayoutCApi CApi.cpp LINK RelayoutX86 RelayoutGpu ${upstreamCApi})
if(RELAYOUT_BUILD_COMPILE)
  target_sources(RelayoutCApi PRIVATE Compile.cpp)
  target_link_libraries(RelayoutCApi PUBLIC RelayoutCompile)
endif()
