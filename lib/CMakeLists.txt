add_library(RelayoutLib STATIC
  layout/Layout.cpp
  layout/LayoutText.cpp
  schedule/LoopNest.cpp
  schedule/Schedule.cpp
  schedule/TileCost.cpp
  schedule/Workspace.cpp
  solver/Pbqp.cpp
  target/Peak.cpp
  target/X86Machine.cpp
  target/X86Target.cpp
  tensor/Npy.cpp
  tensor/Tensor.cpp
  tuning/Candidates.cpp
  tuning/Legality.cpp
  tuning/Records.cpp
  tuning/Search.cpp
  window/Phases.cpp
  window/Resample.cpp
  window/Window.cpp
  window/Winograd.cpp)
target_link_libraries(RelayoutLib PUBLIC RelayoutHeaders absl::span
                      absl::statusor absl::strings)

# Compiled models carry this object, so it must not need the C++ library, nor
# the run time of a sanitizer.
add_library(RelayoutRuntime OBJECT runtime/Runtime.cpp)
target_link_libraries(RelayoutRuntime PRIVATE RelayoutHeaders)
target_compile_options(RelayoutRuntime PRIVATE -O2 -g0 -fno-exceptions -fno-rtti
                       -fno-sanitize=all)
