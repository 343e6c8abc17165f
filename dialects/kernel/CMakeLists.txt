# The dialect is private, so its generated code is not among the public headers.
set(MLIR_TABLEGEN_EXE $<TARGET_FILE:mlir-tblgen>)
relayout_tablegen_pair(KernelBase.td KernelDialect dialect)
relayout_tablegen_pair(KernelBase.td KernelAttrs attrdef)
relayout_tablegen_pair(KernelOps.td KernelOps op)
add_custom_target(RelayoutKernelGenerated DEPENDS ${TABLEGEN_OUTPUT})
add_dependencies(RelayoutGenerated RelayoutKernelGenerated)

relayout_library(RelayoutKernelDialect Contraction.cpp Dialect.cpp Ops.cpp StageAnalysis.cpp
                 LINK RelayoutDialect)
target_include_directories(RelayoutKernelDialect SYSTEM PUBLIC
                           $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}>)
