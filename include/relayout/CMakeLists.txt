set(MLIR_TABLEGEN_EXE $<TARGET_FILE:mlir-tblgen>)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/dialects/nn
                    ${CMAKE_CURRENT_BINARY_DIR}/passes)

macro(relayout_tablegen source output)
  set(LLVM_TARGET_DEFINITIONS ${source})
  tablegen(MLIR ${output} ${ARGN}
           EXTRA_INCLUDES ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include
                          ${MLIR_INCLUDE_DIRS})
endmacro()

macro(relayout_tablegen_pair source stem generator)
  relayout_tablegen(${source} ${stem}.h.inc -gen-${generator}-decls)
  relayout_tablegen(${source} ${stem}.cpp.inc -gen-${generator}-defs)
endmacro()

set(nn dialects/nn)
relayout_tablegen_pair(${nn}/NNBase.td ${nn}/NNDialect dialect)
relayout_tablegen_pair(${nn}/NNBase.td ${nn}/NNAttrs attrdef)
relayout_tablegen_pair(${nn}/NNBase.td ${nn}/NNEnums enum)
relayout_tablegen_pair(${nn}/LayoutInterface.td ${nn}/LayoutInterface op-interface)
relayout_tablegen_pair(${nn}/NNOps.td ${nn}/NNOps op)
relayout_tablegen_pair(passes/TransformOps.td passes/TransformOps op)
relayout_tablegen(passes/Passes.td passes/Passes.h.inc -gen-pass-decls -name Graph)
relayout_tablegen(passes/Kernels.td passes/Kernels.h.inc -gen-pass-decls -name SharedKernel)
relayout_tablegen(passes/X86.td passes/X86.h.inc -gen-pass-decls -name X86Kernel)
relayout_tablegen(passes/Gpu.td passes/Gpu.h.inc -gen-pass-decls -name GpuKernel)
add_custom_target(RelayoutGenerated DEPENDS ${TABLEGEN_OUTPUT})
