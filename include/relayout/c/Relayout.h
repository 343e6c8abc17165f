//===- Relayout.h - The C API -----------------------------------*- C -*---===//
//
// With the passes registered, mlirParsePassPipeline builds any of them, with
// its options, from text such as "nn-optimize{target=x86-avx512}".
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_C_RELAYOUT_H
#define RELAYOUT_C_RELAYOUT_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Declares mlirGetDialectHandle__nn__.
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(NN, nn);

/// Registers all passes and pipelines, those of the back ends included.
MLIR_CAPI_EXPORTED void relayoutRegisterAllPasses(void);

MLIR_CAPI_EXPORTED bool relayoutAttributeIsALayout(MlirAttribute attr);
MLIR_CAPI_EXPORTED MlirTypeID relayoutLayoutAttrGetTypeID(void);
/// Reads a layout such as "NCHW16c". If that fails, it reports why at `loc` and
/// returns a null attribute.
MLIR_CAPI_EXPORTED MlirAttribute
relayoutLayoutAttrGetChecked(MlirLocation loc, MlirStringRef text);
/// The text that reads back as the layout. The context owns it.
MLIR_CAPI_EXPORTED MlirStringRef relayoutLayoutAttrGetText(MlirAttribute attr);

#ifdef __cplusplus
}
#endif

#endif // RELAYOUT_C_RELAYOUT_H
