//===- Compile.h - Compiling from C -----------------------------*- C -*---===//
//
// The functions of relayout/passes/Compile.h, in MLIR's conventions for C.
// Errors are diagnostics of the module's context.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_C_COMPILE_H
#define RELAYOUT_C_COMPILE_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C.
typedef struct RelayoutCompileOptions {
  void *ptr;
} RelayoutCompileOptions;

typedef struct RelayoutExecutable {
  void *ptr;
} RelayoutExecutable;

typedef enum RelayoutFileKind {
  RelayoutSharedLibrary,
  RelayoutObjectFile,
} RelayoutFileKind;
// NOLINTEND(modernize-use-using, performance-enum-size)

MLIR_CAPI_EXPORTED void
relayoutRegisterCompilerDialects(MlirDialectRegistry registry);

/// The defaults are the target "host", the name "model" and one thread.
MLIR_CAPI_EXPORTED RelayoutCompileOptions relayoutCompileOptionsCreate(void);
MLIR_CAPI_EXPORTED void
relayoutCompileOptionsDestroy(RelayoutCompileOptions options);
MLIR_CAPI_EXPORTED void
relayoutCompileOptionsSetTarget(RelayoutCompileOptions options,
                                MlirStringRef target);
MLIR_CAPI_EXPORTED void
relayoutCompileOptionsSetName(RelayoutCompileOptions options,
                              MlirStringRef name);
MLIR_CAPI_EXPORTED void
relayoutCompileOptionsSetThreads(RelayoutCompileOptions options,
                                 unsigned threads);
MLIR_CAPI_EXPORTED void
relayoutCompileOptionsSetRecords(RelayoutCompileOptions options,
                                 MlirStringRef path);
MLIR_CAPI_EXPORTED void
relayoutCompileOptionsSetWinograd(RelayoutCompileOptions options,
                                  bool isAllowed);
MLIR_CAPI_EXPORTED void
relayoutCompileOptionsSetInputShape(RelayoutCompileOptions options,
                                    MlirStringRef input, intptr_t rank,
                                    const int64_t *shape);

/// An empty `headerPath` writes no header.
MLIR_CAPI_EXPORTED MlirLogicalResult relayoutCompileToFile(
    MlirModule module, RelayoutCompileOptions options, RelayoutFileKind kind,
    MlirStringRef path, MlirStringRef headerPath);

/// Null after an error.
MLIR_CAPI_EXPORTED RelayoutExecutable
relayoutCompileInMemory(MlirModule module, RelayoutCompileOptions options);
static inline bool relayoutExecutableIsNull(RelayoutExecutable executable) {
  return !executable.ptr;
}
/// `batch` is 1 unless the model leaves it open.
MLIR_CAPI_EXPORTED MlirLogicalResult
relayoutExecutableRun(RelayoutExecutable executable, const void *const *inputs,
                      void *const *outputs, size_t batch);
MLIR_CAPI_EXPORTED void
relayoutExecutableDestroy(RelayoutExecutable executable);

#ifdef __cplusplus
}
#endif

#endif // RELAYOUT_C_COMPILE_H
