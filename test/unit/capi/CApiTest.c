// The C API, from C.

#include "relayout/c/Compile.h"
#include "relayout/c/Relayout.h"
#include "test/e2e/programs/check.h"

#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/Diagnostics.h"
#include "mlir-c/Pass.h"

#include <string.h>

static char printed[4096];

static void print(MlirStringRef text, void *unused) {
  CHECK(strlen(printed) + text.length < sizeof(printed));
  strncat(printed, text.data, text.length);
}

static MlirLogicalResult printError(MlirDiagnostic error, void *unused) {
  mlirDiagnosticPrint(error, print, NULL);
  return mlirLogicalResultSuccess();
}

static MlirStringRef text(const char *characters) {
  return mlirStringRefCreateFromCString(characters);
}

static void testLayouts(MlirContext context) {
  MlirLocation loc = mlirLocationUnknownGet(context);
  MlirAttribute layout = relayoutLayoutAttrGetChecked(loc, text("NCHW16c"));
  CHECK(relayoutAttributeIsALayout(layout));
  CHECK(!relayoutAttributeIsALayout(mlirUnitAttrGet(context)));
  CHECK(mlirTypeIDEqual(mlirAttributeGetTypeID(layout),
                        relayoutLayoutAttrGetTypeID()));
  CHECK(mlirStringRefEqual(relayoutLayoutAttrGetText(layout), text("NCHW16c")));

  mlirContextAttachDiagnosticHandler(context, printError, NULL, NULL);
  CHECK(mlirAttributeIsNull(relayoutLayoutAttrGetChecked(loc, text("NCCW"))));
  CHECK(strstr(printed, "NCCW"));
}

static void testPipeline(MlirContext context) {
  MlirModule module = mlirModuleCreateParse(
      context, text("%x = arith.constant dense<1.0> : tensor<1x8x4xf32>\n"
                    "%w = \"other.weights\"() : () -> tensor<8x8x3xf32>\n"
                    "%y = nn.conv %x, %w : (tensor<1x8x4xf32>, "
                    "tensor<8x8x3xf32>) -> tensor<1x8x2xf32>\n"
                    "\"other.use\"(%y) : (tensor<1x8x2xf32>) -> ()"));
  CHECK(!mlirModuleIsNull(module));
  MlirPassManager pm = mlirPassManagerCreate(context);
  CHECK(mlirLogicalResultIsSuccess(mlirParsePassPipeline(
      mlirPassManagerGetAsOpPassManager(pm),
      text("builtin.module(nn-optimize{layout=NCHW8c})"), print, NULL)));
  CHECK(mlirLogicalResultIsSuccess(
      mlirPassManagerRunOnOp(pm, mlirModuleGetOperation(module))));
  mlirOperationPrint(mlirModuleGetOperation(module), print, NULL);
  CHECK(strstr(printed, "as <NCW8c>"));
  mlirPassManagerDestroy(pm);
  mlirModuleDestroy(module);
}

static void testCompile(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  relayoutRegisterCompilerDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  MlirModule module = mlirModuleCreateParse(
      context, text("func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {\n"
                    "  %y = nn.neg %x : (tensor<?xf32>) -> tensor<?xf32>\n"
                    "  return %y : tensor<?xf32>\n}"));
  RelayoutCompileOptions options = relayoutCompileOptionsCreate();
  relayoutCompileOptionsSetInputShape(options, text("input0"), 1,
                                      (int64_t[]){2});
  RelayoutExecutable code = relayoutCompileInMemory(module, options);
  CHECK(!relayoutExecutableIsNull(code));
  float x[] = {1, -2}, y[] = {0, 0};
  CHECK(mlirLogicalResultIsSuccess(
      relayoutExecutableRun(code, (const void *[]){x}, (void *[]){y}, 1)));
  CHECK(y[0] == -1 && y[1] == 2);
  relayoutExecutableDestroy(code);

  CHECK(mlirLogicalResultIsSuccess(relayoutCompileToFile(
      module, options, RelayoutObjectFile, text("capi.o"), text(""))));
  CHECK(remove("capi.o") == 0);
  mlirContextAttachDiagnosticHandler(context, printError, NULL, NULL);
  relayoutCompileOptionsSetTarget(options, text("z80"));
  CHECK(relayoutExecutableIsNull(relayoutCompileInMemory(module, options)));
  CHECK(strstr(printed, "z80"));
  relayoutCompileOptionsDestroy(options);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
}

int main(void) {
  relayoutRegisterAllPasses();
  // Two parts of a program may each do this.
  relayoutRegisterAllPasses();
  MlirContext context = mlirContextCreate();
  mlirContextSetAllowUnregisteredDialects(context, true);
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__nn__(), context);
  testPipeline(context);
  testLayouts(context);
  mlirContextDestroy(context);
  testCompile();
}
