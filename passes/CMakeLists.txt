relayout_library(RelayoutPasses
  Pipelines.cpp
  algorithm/CombineParallel.cpp
  algorithm/DecomposeConvTranspose.cpp
  algorithm/DispatchConv.cpp
  algorithm/FoldUpsampling.cpp
  algorithm/Growth.cpp
  algorithm/UnfoldConv.cpp
  algorithm/UseWinograd.cpp
  algorithm/WinogradGuard.cpp
  algorithm/WinogradTiles.cpp
  layout/AlterOpLayout.cpp
  layout/ApplyPlan.cpp
  layout/Candidates.cpp
  layout/Constraints.cpp
  layout/Junctions.cpp
  layout/LogicalGraph.cpp
  layout/Problem.cpp
  layout/Route.cpp
  linalg/CheaperForms.cpp
  linalg/ConvertNNToLinalg.cpp
  linalg/LowerContractions.cpp
  linalg/LowerElementwise.cpp
  linalg/LowerMovement.cpp
  linalg/LowerPacked.cpp
  linalg/LowerRecurrence.cpp
  linalg/LowerReductions.cpp
  linalg/LowerSequential.cpp
  linalg/LowerSized.cpp
  linalg/LowerUnfolded.cpp
  linalg/LowerWinograd.cpp
  linalg/Relayout.cpp
  linalg/TensorBuilder.cpp
  linalg/WidenFloats.cpp
  quantize/MoveQuantization.cpp
  quantize/NarrowWeights.cpp
  quantize/PackWeights.cpp
  quantize/QuantizedMatrix.cpp
  quantize/Requantize.cpp
  quantize/UseIntegers.cpp
  quantize/WidenBytes.cpp
  quantize/WidenWeights.cpp
  raise/ConvertLinalgToNN.cpp
  raise/Draft.cpp
  raise/Factors.cpp
  raise/Idioms.cpp
  raise/LoopSpace.cpp
  raise/Packing.cpp
  raise/Pipeline.cpp
  raise/RaiseBody.cpp
  raise/RaiseContractions.cpp
  raise/RaiseMovement.cpp
  raise/ScalarOps.cpp
  raise/SinkMoves.cpp
  raise/UnrollLoops.cpp
  simplify/ChooseTypicalShapes.cpp
  simplify/ExpandNorms.cpp
  simplify/Factor.cpp
  simplify/FoldConstants.cpp
  simplify/FoldScales.cpp
  simplify/ScaleMotion.cpp
  simplify/Simplify.cpp
  support/ConstantEraser.cpp
  support/Costs.cpp
  support/Decisions.cpp
  support/Evaluator.cpp
  support/ModulePipeline.cpp
  support/OpOrder.cpp
  support/PlainBuilder.cpp
  support/ProgramOrder.cpp
  support/RareBranches.cpp
  support/Rounding.cpp
  support/Sequential.cpp
  support/Signs.cpp
  transform/TransformOps.cpp
  LINK RelayoutInterpreter)

relayout_library(RelayoutKernels
  kernel/ApproximateMath.cpp
  kernel/Description.cpp
  kernel/FormKernels.cpp
  kernel/FormMovement.cpp
  kernel/FunctionSizes.cpp
  kernel/Functions.cpp
  kernel/PlanMemory.cpp
  kernel/RecordFile.cpp
  kernel/Registration.cpp
  kernel/ShareKernels.cpp
  kernel/SimplifyKernels.cpp
  kernel/StageGroups.cpp
  kernel/fusion/BufferBuilder.cpp
  kernel/fusion/Domain.cpp
  kernel/fusion/Formula.cpp
  kernel/fusion/FuseKernels.cpp
  kernel/fusion/FuseLoops.cpp
  kernel/fusion/FuseMovement.cpp
  kernel/fusion/FuseSequential.cpp
  kernel/fusion/FuseStages.cpp
  kernel/fusion/PendingStage.cpp
  kernel/fusion/View.cpp
  LINK RelayoutKernelDialect RelayoutPasses)

relayout_library(RelayoutX86
  cpu/ByteWeights.cpp
  cpu/ConvertKernelsToLLVM.cpp
  cpu/CpuSchedules.cpp
  cpu/DotProducts.cpp
  cpu/GroupStages.cpp
  cpu/KernelEmitter.cpp
  cpu/LoopScope.cpp
  cpu/LowerCalls.cpp
  cpu/LowerX86Kernels.cpp
  cpu/OpenTiling.cpp
  cpu/PackBytes.cpp
  cpu/Pipelines.cpp
  cpu/RowEmitter.cpp
  cpu/ScheduleCpu.cpp
  cpu/ScheduledStage.cpp
  cpu/SequentialEmitter.cpp
  cpu/ShareCalls.cpp
  cpu/TileEmitter.cpp
  cpu/VectorMemory.cpp
  cpu/WordViews.cpp
  cpu/aarch64/Dots.cpp
  cpu/x86/Dots.cpp
  LINK RelayoutKernels)

relayout_library(RelayoutGpu
  gpu/Attention.cpp
  gpu/Fragments.cpp
  gpu/GpuSchedules.cpp
  gpu/GroupGpuStages.cpp
  gpu/KernelFunction.cpp
  gpu/LimitBuffers.cpp
  gpu/LowerGpuKernels.cpp
  gpu/MatrixKernel.cpp
  gpu/OnlineSoftmax.cpp
  gpu/Pipelines.cpp
  gpu/ProductKernel.cpp
  gpu/ReadNarrowFloats.cpp
  gpu/RoundActivations.cpp
  gpu/ScheduleGpu.cpp
  gpu/SequentialKernel.cpp
  gpu/Slabs.cpp
  gpu/SplitReductions.cpp
  gpu/TeamKernel.cpp
  gpu/ThreadBuilder.cpp
  gpu/TileKernel.cpp
  gpu/TranslateToOpenCl.cpp
  gpu/TranslateToPtx.cpp
  gpu/UseCuda.cpp
  gpu/WindowKernel.cpp
  LINK RelayoutKernels)

if(RELAYOUT_BUILD_COMPILE)
  add_subdirectory(emit)
endif()

# Every weight passes through these loops, so they are optimized in any build.
set_source_files_properties(support/Evaluator.cpp PROPERTIES
                            COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)

# With assertions, registering a transform op calls checks that MLIR's packages lack.
set_source_files_properties(transform/TransformOps.cpp PROPERTIES
                            COMPILE_DEFINITIONS NDEBUG SKIP_PRECOMPILE_HEADERS ON)
