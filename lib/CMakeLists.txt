add_library(RelayoutLib STATIC
  layout/Layout.cpp
  layout/LayoutText.cpp
  layout/Reshape.cpp
  schedule/GpuSchedule.cpp
  schedule/LoopNest.cpp
  schedule/Schedule.cpp
  schedule/TileCost.cpp
  schedule/Workspace.cpp
  solver/Pbqp.cpp
  target/GpuTarget.cpp
  target/Peak.cpp
  target/Targets.cpp
  target/X86Machine.cpp
  target/X86Target.cpp
  tensor/Npy.cpp
  tensor/Tensor.cpp
  text/Nesting.cpp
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

# Compiled models carry these objects, so they must not need the C++ library,
# nor the run time of a sanitizer.
foreach(part IN LISTS RELAYOUT_RUNTIME_PARTS)
  add_library(RelayoutSupport${part} OBJECT runtime/${part}.cpp)
  target_link_libraries(RelayoutSupport${part} PRIVATE RelayoutHeaders)
  target_compile_options(RelayoutSupport${part} PRIVATE -O2 -g0 -fno-exceptions
                         -fno-rtti -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
endforeach()
