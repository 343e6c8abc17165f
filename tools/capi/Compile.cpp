//===- Compile.cpp - Compiling from C -------------------------------------===//

#include "relayout/c/Compile.h"

#include "relayout/passes/Compile.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"

using namespace relayout;

DEFINE_C_API_PTR_METHODS(RelayoutCompileOptions, CompileOptions)
DEFINE_C_API_PTR_METHODS(RelayoutExecutable, Executable)

void relayoutRegisterCompilerDialects(MlirDialectRegistry registry) {
  registerCompilerDialects(*unwrap(registry));
}

RelayoutCompileOptions relayoutCompileOptionsCreate() {
  return wrap(new CompileOptions());
}

void relayoutCompileOptionsDestroy(RelayoutCompileOptions options) {
  delete unwrap(options);
}

void relayoutCompileOptionsSetTarget(RelayoutCompileOptions options,
                                     MlirStringRef target) {
  unwrap(options)->target = unwrap(target);
}

void relayoutCompileOptionsSetName(RelayoutCompileOptions options,
                                   MlirStringRef name) {
  unwrap(options)->name = unwrap(name);
}

void relayoutCompileOptionsSetThreads(RelayoutCompileOptions options,
                                      unsigned threads) {
  unwrap(options)->threads = threads;
}

void relayoutCompileOptionsSetRecords(RelayoutCompileOptions options,
                                      MlirStringRef path) {
  unwrap(options)->records = unwrap(path);
}

void relayoutCompileOptionsSetWinograd(RelayoutCompileOptions options,
                                       bool isAllowed) {
  unwrap(options)->optimize.winograd = isAllowed;
}

void relayoutCompileOptionsSetInputShape(RelayoutCompileOptions options,
                                         MlirStringRef input, intptr_t rank,
                                         const int64_t *shape) {
  unwrap(options)->inputShapes[unwrap(input).str()] =
      Shape(shape, shape + rank);
}

MlirLogicalResult relayoutCompileToFile(MlirModule module,
                                        RelayoutCompileOptions options,
                                        RelayoutFileKind kind,
                                        MlirStringRef path,
                                        MlirStringRef headerPath) {
  return wrap(compileToFile(unwrap(module), *unwrap(options),
                            kind == RelayoutObjectFile ? EmitKind::Object
                                                       : EmitKind::Shared,
                            unwrap(path), unwrap(headerPath)));
}

RelayoutExecutable relayoutCompileInMemory(MlirModule module,
                                           RelayoutCompileOptions options) {
  auto executable = compileInMemory(unwrap(module), *unwrap(options));
  return wrap(failed(executable) ? nullptr : executable->release());
}

MlirLogicalResult relayoutExecutableRun(RelayoutExecutable executable,
                                        const void *const *inputs,
                                        void *const *outputs, size_t batch) {
  return wrap(unwrap(executable)->run(inputs, outputs, batch));
}

void relayoutExecutableDestroy(RelayoutExecutable executable) {
  delete unwrap(executable);
}
