relayout_library(RelayoutDialect
  nn/Activations.cpp
  nn/AffineSizes.cpp
  nn/Attributes.cpp
  nn/Constants.cpp
  nn/Dialect.cpp
  nn/ElementwiseOps.cpp
  nn/EmptyOps.cpp
  nn/GraphBuilder.cpp
  nn/IntegerProducts.cpp
  nn/LargestPair.cpp
  nn/MovementOps.cpp
  nn/OpSupport.cpp
  nn/Ops.cpp
  nn/ReductionOps.cpp
  nn/SequentialOps.cpp
  nn/ShapeInterfaces.cpp
  nn/Simplify.cpp
  nn/SizeAnalysis.cpp
  nn/SizeRules.cpp
  nn/SizeSyntax.cpp
  nn/SizeValues.cpp
  nn/SizedBuilder.cpp
  nn/SizedOps.cpp
  nn/TypicalShapes.cpp
  nn/UpstreamSizes.cpp
  nn/WindowOps.cpp)

relayout_library(RelayoutInterpreter
  interpreter/ElementwiseSemantics.cpp
  interpreter/Interpreter.cpp
  interpreter/MovementSemantics.cpp
  interpreter/RecurrenceSemantics.cpp
  interpreter/ReductionSemantics.cpp
  interpreter/SequentialSemantics.cpp
  interpreter/WindowSemantics.cpp
  interpreter/WinogradSemantics.cpp
  LINK RelayoutDialect)

add_subdirectory(kernel)
if(RELAYOUT_BUILD_ONNX)
  add_subdirectory(onnx)
endif()

# Whole networks pass through these loops, so they are optimized in any build.
set_source_files_properties(interpreter/Interpreter.cpp interpreter/ReductionSemantics.cpp
                            interpreter/WindowSemantics.cpp
                            PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
