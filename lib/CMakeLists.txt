add_library(RelayoutLib STATIC
  layout/Layout.cpp
  layout/LayoutText.cpp
  layout/Reshape.cpp
  schedule/BufferAxes.cpp
  schedule/Dataflow.cpp
  schedule/GpuGrouping.cpp
  schedule/GpuSchedule.cpp
  schedule/GpuSearch.cpp
  schedule/Grouping.cpp
  schedule/LoopNest.cpp
  schedule/Schedule.cpp
  schedule/SimplifyNest.cpp
  schedule/StageTiling.cpp
  schedule/TileModel.cpp
  schedule/Workspace.cpp
  schedule/X86Grouping.cpp
  size/Size.cpp
  solver/Feasibility.cpp
  solver/Pbqp.cpp
  target/ByteProducts.cpp
  target/GpuTarget.cpp
  target/Host.cpp
  target/IreeTarget.cpp
  target/Targets.cpp
  target/WorkloadNest.cpp
  target/X86Machine.cpp
  target/X86Target.cpp
  tensor/Npy.cpp
  tensor/Tensor.cpp
  text/Nesting.cpp
  tuning/Candidates.cpp
  tuning/Legality.cpp
  tuning/Records.cpp
  tuning/ScheduleSpace.cpp
  tuning/Search.cpp
  window/Phases.cpp
  window/Resample.cpp
  window/Window.cpp
  window/Winograd.cpp)
target_link_libraries(RelayoutLib PUBLIC RelayoutHeaders absl::inlined_vector absl::span
                      absl::statusor absl::strings)

if(RELAYOUT_BUILD_COMPILE)
  # Compiled models carry this code, so it must not need the C++ library, nor the
  # run time of a sanitizer.
  add_library(RelayoutRuntime STATIC
    runtime/Binding.cpp
    runtime/CpuModel.cpp
    runtime/CudaDevice.cpp
    runtime/DeviceModel.cpp
    runtime/OpenClDevice.cpp
    runtime/ThreadPool.cpp
    runtime/Threads.cpp)
  target_link_libraries(RelayoutRuntime PUBLIC RelayoutHeaders
                        INTERFACE -pthread m ${CMAKE_DL_LIBS})
  target_compile_options(RelayoutRuntime PRIVATE -O2 -g0 -fno-exceptions -fno-rtti
                         -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
endif()
