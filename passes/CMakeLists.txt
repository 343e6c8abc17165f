relayout_library(RelayoutPasses
  Pipelines.cpp
  algorithm/CombineParallel.cpp
  algorithm/DecomposeConvTranspose.cpp
  algorithm/DispatchConv.cpp
  algorithm/UseWinograd.cpp
  layout/AlterOpLayout.cpp
  layout/Candidates.cpp
  layout/Junctions.cpp
  layout/LogicalGraph.cpp
  linalg/ConvertNNToLinalg.cpp
  linalg/LowerContractions.cpp
  linalg/LowerElementwise.cpp
  linalg/LowerMovement.cpp
  linalg/LowerReductions.cpp
  linalg/LowerWinograd.cpp
  linalg/Relayout.cpp
  linalg/TensorBuilder.cpp
  raise/ConvertLinalgToNN.cpp
  raise/Draft.cpp
  raise/Idioms.cpp
  raise/LoopSpace.cpp
  raise/Pipeline.cpp
  raise/RaiseBody.cpp
  raise/RaiseContractions.cpp
  raise/RaiseMovement.cpp
  raise/ScalarOps.cpp
  raise/SinkMoves.cpp
  raise/Sizes.cpp
  raise/UnrollLoops.cpp
  simplify/ExpandNorms.cpp
  simplify/Factor.cpp
  simplify/FoldConstants.cpp
  simplify/FoldScales.cpp
  simplify/ScaleMotion.cpp
  simplify/Simplify.cpp
  support/Costs.cpp
  support/Decisions.cpp
  support/Evaluator.cpp
  support/ModulePipeline.cpp
  support/PlainBuilder.cpp
  support/Rounding.cpp
  LINK RelayoutInterpreter)

relayout_library(RelayoutKernels
  kernel/ApproximateMath.cpp
  kernel/Caller.cpp
  kernel/FunctionReader.cpp
  kernel/Kernel.cpp
  kernel/Piece.cpp
  kernel/ProgramBuilder.cpp
  kernel/ReadComputation.cpp
  kernel/ReadMovement.cpp
  kernel/View.cpp
  LINK RelayoutPasses)

relayout_library(RelayoutX86
  x86/ConvertKernelsToLLVM.cpp
  x86/GenerateX86Kernels.cpp
  x86/KernelEmitter.cpp
  x86/Pipelines.cpp
  x86/RecordFile.cpp
  x86/TileEmitter.cpp
  x86/VectorMemory.cpp
  LINK RelayoutKernels)

relayout_library(RelayoutGpu
  gpu/GenerateGpuKernels.cpp
  gpu/Pipelines.cpp
  gpu/ProductKernel.cpp
  gpu/SplitReductions.cpp
  gpu/TeamKernel.cpp
  gpu/ThreadBuilder.cpp
  gpu/TranslateToOpenCl.cpp
  gpu/TranslateToPtx.cpp
  gpu/WindowKernel.cpp
  LINK RelayoutKernels)

# Every weight passes through these loops, so they are optimized in any build.
set_source_files_properties(support/Evaluator.cpp PROPERTIES
                            COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
