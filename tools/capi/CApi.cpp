//===- CApi.cpp - The C API -----------------------------------------------===//

#include "relayout/c/Relayout.h"

#include "lib/Support.h"
#include "relayout/dialects/nn/NN.h"
#include "relayout/passes/Gpu.h"
#include "relayout/passes/Passes.h"
#include "relayout/passes/X86.h"

#include "mlir/CAPI/Registration.h"

using namespace mlir;
using namespace relayout;

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(NN, nn, nn::NNDialect)

void relayoutRegisterAllPasses() {
  registerPasses();
  registerX86Passes();
  registerGpuPasses();
}

bool relayoutAttributeIsALayout(MlirAttribute attr) {
  return isa<nn::LayoutAttr>(unwrap(attr));
}

MlirTypeID relayoutLayoutAttrGetTypeID() {
  return wrap(nn::LayoutAttr::getTypeID());
}

MlirAttribute relayoutLayoutAttrGetChecked(MlirLocation loc,
                                           MlirStringRef text) {
  absl::StatusOr<Layout> layout = Layout::parse(unwrap(text));
  if (!layout.ok()) {
    emitError(unwrap(loc), messageOf(layout.status()));
    return {nullptr};
  }
  MLIRContext *context = unwrap(loc).getContext();
  context->loadDialect<nn::NNDialect>();
  return wrap(nn::LayoutAttr::get(context, *layout));
}

MlirStringRef relayoutLayoutAttrGetText(MlirAttribute attr) {
  auto layout = cast<nn::LayoutAttr>(unwrap(attr));
  return wrap(
      StringAttr::get(layout.getContext(), layout.getValue().str()).strref());
}
