add_library(RelayoutLib STATIC
  cpu/Candidates.cpp
  cpu/CpuGrouping.cpp
  cpu/Estimator.cpp
  cpu/JoinedRows.cpp
  cpu/Legality.cpp
  cpu/OpenSchedules.cpp
  cpu/Schedule.cpp
  cpu/TileModel.cpp
  cpu/Words.cpp
  gpu/GpuEstimator.cpp
  gpu/GpuGrouping.cpp
  gpu/GpuProduct.cpp
  gpu/GpuSchedule.cpp
  gpu/GpuSearch.cpp
  layout/Layout.cpp
  layout/LayoutText.cpp
  layout/Reshape.cpp
  machine/CpuMachine.cpp
  machine/DotInstructions.cpp
  machine/GpuDevice.cpp
  nest/BufferAxes.cpp
  nest/Dataflow.cpp
  nest/Grouping.cpp
  nest/LoopNest.cpp
  nest/SimplifyNest.cpp
  nest/StageTiling.cpp
  nest/WorkloadNest.cpp
  nest/Workspace.cpp
  size/Bounds.cpp
  size/Size.cpp
  solver/Feasibility.cpp
  solver/Pbqp.cpp
  target/CpuTarget.cpp
  target/GpuTarget.cpp
  target/IreeTarget.cpp
  target/Targets.cpp
  tensor/Npy.cpp
  tensor/Tensor.cpp
  text/Nesting.cpp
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
                         -fno-math-errno -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
endif()
