//===- Plugin.cpp - The dialect and its passes for stock mlir-opt ---------===//

#include "relayout/dialects/nn/NN.h"
#include "relayout/passes/Gpu.h"
#include "relayout/passes/Kernels.h"
#include "relayout/passes/Passes.h"
#include "relayout/passes/TransformOps.h"
#include "relayout/passes/X86.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

static void registerOwnPasses() {
  relayout::registerPasses();
  relayout::registerX86Passes();
  relayout::registerGpuPasses();
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Relayout", RELAYOUT_VERSION,
          [](DialectRegistry *registry) {
            registry->insert<relayout::nn::NNDialect>();
            relayout::registerKernelDialect(*registry);
            relayout::registerTransformDialectExtension(*registry);
            registerOwnPasses();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Relayout", RELAYOUT_VERSION,
          registerOwnPasses};
}
