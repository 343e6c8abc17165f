//===- Header.cpp - The C header of a compiled model ----------------------===//

#include "passes/emit/Header.h"

#include "lib/Support.h"
#include "lib/runtime/Runtime.h"
#include "passes/emit/Signature.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace relayout;

/// A C string literal. Octal escapes keep any name from ending it, or a
/// comment.
static std::string quote(StringRef text) {
  std::string quoted = "\"";
  for (unsigned char byte : text) {
    if (isPrint(byte) && !StringRef("\"\\?*").contains(static_cast<char>(byte)))
      quoted += static_cast<char>(byte);
    else
      raw_string_ostream(quoted) << format("\\%03o", byte);
  }
  return quoted + "\"";
}

static void describeTensors(raw_ostream &os, const std::string &prefix,
                            ArrayRef<TensorInfo> tensors) {
  os << "#define " << prefix << "_COUNT " << tensors.size() << "\n";
  for (auto [index, tensor] : enumerate(tensors)) {
    Shape shape = tensor.shape;
    llvm::replace(shape, kDynamic, int64_t{-1});
    int64_t bytes = std::abs(product(shape)) * byteWidth(tensor.type);
    os << formatv("#define {0}_{1}_NAME {2}\n"
                  "#define {0}_{1}_TYPE \"{3}\"\n"
                  "#define {0}_{1}_RANK {4}\n"
                  "#define {0}_{1}_SHAPE {{{5:$[, ]}}\n"
                  "#define {0}_{1}_BYTES ((size_t){6})\n",
                  prefix, index, quote(tensor.name),
                  relayout::toString(tensor.type), shape.size(),
                  make_range(shape.begin(), shape.end()), bytes);
  }
  os << "\n";
}

bool relayout::isValidName(StringRef name) {
  constexpr StringLiteral kWords =
      " alignas alignof and asm auto bool break case catch char class concept "
      "const constexpr continue decltype default delete do double else enum "
      "explicit export extern false float for friend goto if inline int long "
      "mutable namespace new noexcept not nullptr operator or private "
      "protected public register requires restrict return short signed size_t "
      "sizeof static struct switch template this threads throw true try "
      "typedef typeid typename typeof union unsigned using virtual void "
      "volatile while xor ";
  return Regex("^[A-Za-z_][A-Za-z0-9_]*$").match(name) &&
         !kWords.contains((" " + name + " ").str());
}

std::string relayout::makeHeader(const Model &model,
                                 const CompileOptions &options,
                                 const Backend &backend) {
  std::string text, upper = StringRef(options.name).upper();
  raw_string_ostream os(text);
  os << kHeaderMark
     << formatv(R"(

#ifndef RELAYOUT_{0}_H
#define RELAYOUT_{0}_H

#include <stddef.h>
#include <stdint.h>

#define {0}_INSTRUCTION_SET "{1}"

#define {0}_OK {2}
/* A null pointer, a misaligned workspace, too many threads, or sizes that
   the model does not take. */
#define {0}_ERROR_INVALID_ARGUMENT {3}
/* This processor lacks the instruction set. */
#define {0}_ERROR_UNSUPPORTED_CPU {4}
#define {0}_ERROR_OUT_OF_MEMORY {5}
/* For a GPU: its driver cannot be loaded, finds no device, or reports a fault. */
#define {0}_ERROR_NO_DRIVER {6}
#define {0}_ERROR_NO_DEVICE {7}
#define {0}_ERROR_DEVICE_FAILURE {8}
/* The system refused to start the threads. */
#define {0}_ERROR_NO_THREADS {9}

/* In a shape, -1 is an open size, such as the batch. Bytes count it as 1. */
)",
                upper, backend.getInstructionSet(options),
                int{runtime::kSuccess}, int{runtime::kInvalidArgument},
                int{runtime::kUnsupportedCpu}, int{runtime::kOutOfMemory},
                int{runtime::kNoDriver}, int{runtime::kNoDevice},
                int{runtime::kDeviceFailure}, int{runtime::kNoThreads});
  describeTensors(os, upper + "_INPUT", model.inputs);
  describeTensors(os, upper + "_OUTPUT", model.outputs);
  os << formatv(R"(#ifdef __cplusplus
extern "C" {{
#endif

typedef struct {0} {0};

/* With 0 threads, the count is OMP_NUM_THREADS, or else that of the processors
   that this process may use. Calls on separate handles may overlap. */
int {0}_create(int threads, {0} **handle);
size_t {0}_workspace_size(const {0} *handle);
/* Tensors are dense, in the model's own layout, with no special alignment, and
   an output overlaps no other tensor. The workspace is 64-byte aligned and may
   hold anything. A tensor or a workspace of 0 bytes may be null. */
int {0}_run({0} *handle, const void *const *inputs, void *const *outputs,
    void *workspace);
)",
                options.name);
  if (backend.bindsSizes())
    os << formatv(
        R"(/* The names, types and shapes of the inputs and outputs, as JSON. */
const char *{0}_describe(void);
/* Sets each input's whole shape for later runs of this handle, and so the size
   of the workspace. Only a batch has a default, which is 1. A failure leaves
   the shapes as they were. */
int {0}_bind({0} *handle, const int64_t *const *input_shapes);
int {0}_output_shape(const {0} *handle, size_t output, int64_t *shape);
)",
        options.name);
  if (runsSamples(model))
    os << formatv(
        R"(/* As {0}_run, for any number of samples. */
int {0}_run_batch({0} *handle, size_t batch, const void *const *inputs,
    void *const *outputs, void *workspace);
)",
        options.name);
  if (backend.usesDevice())
    os << R"(/* On a GPU, those use neither threads nor the workspace, and their tensors are
   in the host's memory. RELAYOUT_DEVICE chooses the device, by its number or by
   a part of its name. */
)";
  if (backend.usesDevice() && backend.bindsSizes())
    os << formatv(
        R"(/* As {0}_create, but the handle shares the context and the device of a
   CUstream or an in-order cl_command_queue. A CUDA context must outlive the
   handle. {0}_create itself shares CUDA's primary context, which is the one
   that the runtime API and PyTorch use, and makes its own for OpenCL. */
int {0}_create_on_stream(void *stream, {0} **handle);
/* Queues a run on such a stream, copies nothing and does not wait. A tensor is
   a CUdeviceptr or a cl_mem, aligned to 16 bytes. The runs of one handle share
   its memory, so each must end before the next starts, as on one stream.
   Given a stream of another context, the handle first moves there, which takes
   as long as creating it. */
int {0}_run_device({0} *handle, const void *const *inputs,
    void *const *outputs, void *stream);
)",
        options.name);
  if (backend.usesDevice() || backend.bindsSizes())
    os << formatv(R"(/* The cause of the calling thread's last failure. */
const char *{0}_error(void);
)",
                  options.name);
  os << formatv(R"(void {0}_destroy({0} *handle);

#ifdef __cplusplus
}
#endif

#endif
)",
                options.name);
  return text;
}
