relayout_library(RelayoutGraphPasses
  graph/CombineParallel.cpp
  graph/Costs.cpp
  graph/Decisions.cpp
  graph/DecomposeConvTranspose.cpp
  graph/DispatchConv.cpp
  graph/Evaluator.cpp
  graph/ExpandNorms.cpp
  graph/FoldConstants.cpp
  graph/FoldScales.cpp
  graph/UseWinograd.cpp
  layout/AlterOpLayout.cpp
  layout/Candidates.cpp
  layout/LogicalGraph.cpp
  LINK RelayoutInterpreter)

relayout_library(RelayoutToLinalg
  linalg/ConvertNNToLinalg.cpp
  linalg/LowerContractions.cpp
  linalg/LowerElementwise.cpp
  linalg/LowerMovement.cpp
  linalg/LowerReductions.cpp
  linalg/LowerWinograd.cpp
  linalg/Relayout.cpp
  linalg/TensorBuilder.cpp
  LINK RelayoutGraphPasses)

relayout_library(RelayoutKernels
  kernel/FunctionReader.cpp
  kernel/Kernel.cpp
  kernel/Piece.cpp
  kernel/ProgramBuilder.cpp
  kernel/ReadComputation.cpp
  kernel/ReadMovement.cpp
  kernel/View.cpp
  LINK RelayoutDialect)

relayout_library(RelayoutPasses
  Pipelines.cpp
  x86/ConvertKernelsToLLVM.cpp
  x86/GenerateX86Kernels.cpp
  x86/KernelEmitter.cpp
  x86/RecordFile.cpp
  x86/TileEmitter.cpp
  x86/VectorMemory.cpp
  LINK RelayoutKernels RelayoutToLinalg)

# Every weight passes through these loops, so they are optimized in any build.
set_source_files_properties(graph/Evaluator.cpp PROPERTIES
                            COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
