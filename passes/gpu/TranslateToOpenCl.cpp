//===- TranslateToOpenCl.cpp - From GPU kernels to OpenCL C ---------------===//
//
// Each value becomes a variable. EmitC is not used: it has no GPU ops, address
// spaces or vectors, and it makes signed divisions of indices unsigned.
//
//===----------------------------------------------------------------------===//

#include "relayout/passes/Gpu.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Support/IndentedOstream.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

/// Floats of 16 bits are kept as their bits, and only converted.
static constexpr StringLiteral kPrelude = R"(#pragma OPENCL FP_CONTRACT OFF

float from_f16(ushort bits) { return vload_half(0, (const half *)&bits); }
ushort to_f16(float x) {
  ushort bits;
  vstore_half_rte(x, 0, (half *)&bits);
  return bits;
}
float from_bf16(ushort bits) { return as_float((uint)bits << 16); }
ushort to_bf16(float x) {
  uint bits = as_uint(x);
  return isnan(x) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

#ifndef POCL_DEVICE_ADDRESS_BITS
#define SYNCHRONIZE barrier(CLK_LOCAL_MEM_FENCE)
#else
// In a loop that may not be entered, PoCL lets all threads follow the first
// through a branch that is right beside a barrier.
#define APART { volatile int unused = 0; }
#define SYNCHRONIZE APART barrier(CLK_LOCAL_MEM_FENCE); APART
// With LLVM 15, it gives wrong results where it vectorizes conditions.
#if __clang_major__ <= 15
#define bool volatile bool
#endif
#endif
)";

/// Integers are unsigned, so that they wrap.
static std::string getTypeName(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return getTypeName(vector.getElementType()) +
           std::to_string(vector.getNumElements());
  if (type.isF32() || type.isF64())
    return type.isF32() ? "float" : "double";
  switch (type.isIndex() ? 64 : type.getIntOrFloatBitWidth()) {
  case 1:
    return "bool";
  case 8:
    return "uchar";
  case 16:
    return "ushort";
  case 32:
    return "uint";
  default:
    return "ulong";
  }
}

/// In a form, `$0` is the first operand and `#0` the same as a signed number.
/// `$T` is the result's type. Empty if there is none for `op`.
static StringRef getCompareForm(arith::CmpFPredicate predicate) {
  static constexpr std::array<StringLiteral, 16> kForms{
      "false",
      "$0 == $1",
      "$0 > $1",
      "$0 >= $1",
      "$0 < $1",
      "$0 <= $1",
      "islessgreater($0, $1)",
      "isordered($0, $1)",
      "!islessgreater($0, $1)",
      "!($0 <= $1)",
      "!($0 < $1)",
      "!($0 >= $1)",
      "!($0 > $1)",
      "$0 != $1",
      "isunordered($0, $1)",
      "true"};
  return kForms[static_cast<size_t>(predicate)];
}

static StringRef getCompareForm(arith::CmpIPredicate predicate) {
  static constexpr std::array<StringLiteral, 10> kForms{
      "$0 == $1", "$0 != $1", "#0 < #1",  "#0 <= #1", "#0 > #1",
      "#0 >= #1", "$0 < $1",  "$0 <= $1", "$0 > $1",  "$0 >= $1"};
  return kForms[static_cast<size_t>(predicate)];
}

static StringRef getForm(Operation *op) {
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return getCompareForm(compare.getPredicate());
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return getCompareForm(compare.getPredicate());
  if (isa<arith::TruncIOp>(op) && op->getResult(0).getType().isInteger(1))
    return "$0 & 1";
  return StringSwitch<StringRef>(op->getName().getStringRef())
      .Cases({"arith.addf", "arith.addi"}, "$0 + $1")
      .Cases({"arith.subf", "arith.subi"}, "$0 - $1")
      .Cases({"arith.mulf", "arith.muli"}, "$0 * $1")
      .Cases({"arith.divf", "arith.divui"}, "$0 / $1")
      .Case("arith.divsi", "#0 / #1")
      .Case("arith.remui", "$0 % $1")
      .Case("arith.remsi", "#0 % #1")
      .Case("arith.negf", "-$0")
      .Case("arith.andi", "$0 & $1")
      .Case("arith.ori", "$0 | $1")
      .Case("arith.xori", "$0 ^ $1")
      .Case("arith.shli", "$0 << $1")
      .Case("arith.shrui", "$0 >> $1")
      .Case("arith.shrsi", "#0 >> $1")
      .Case("arith.minui", "$0 < $1 ? $0 : $1")
      .Case("arith.maxui", "$0 > $1 ? $0 : $1")
      .Case("arith.minsi", "#0 < #1 ? $0 : $1")
      .Case("arith.maxsi", "#0 > #1 ? $0 : $1")
      .Case("arith.minimumf", "$0 < $1 || $0 != $0 ? $0 : $1")
      .Case("arith.maximumf", "$0 > $1 || $0 != $0 ? $0 : $1")
      .Case("arith.minnumf", "fmin($0, $1)")
      .Case("arith.maxnumf", "fmax($0, $1)")
      .Case("arith.select", "$0 ? $1 : $2")
      .Case("arith.bitcast", "as_$T($0)")
      .Cases({"arith.extui", "arith.trunci", "arith.uitofp", "arith.fptoui",
              "arith.extf", "arith.truncf"},
             "$0")
      .Cases({"arith.extsi", "arith.index_cast", "arith.sitofp"}, "#0")
      .Case("arith.fptosi", "(long)$0")
      .Case("math.absf", "fabs($0)")
      .Case("math.ceil", "ceil($0)")
      .Case("math.copysign", "copysign($0, $1)")
      .Case("math.floor", "floor($0)")
      .Case("math.fma", "fma($0, $1, $2)")
      .Case("math.roundeven", "rint($0)")
      .Case("math.rsqrt", "rsqrt($0)")
      .Case("math.sqrt", "sqrt($0)")
      .Case("memref.load", "$0[$1]")
      .Case("memref.store", "$1[$2] = $0")
      .Case("gpu.thread_id", "get_local_id(0)")
      .Case("gpu.block_id", "get_group_id(0)")
      .Case("gpu.barrier", "SYNCHRONIZE")
      .Case("gpu.return", "return")
      .Default("");
}

/// The name in the prelude's conversions, if `type` is a float of 16 bits.
static StringRef getShortFloatName(Type type) {
  return type.isF16() ? "f16" : type.isBF16() ? "bf16" : "";
}

/// Whether `op` takes such floats as numbers, and not as bits.
static bool convertsValue(Operation *op) {
  return isa<CastOpInterface, arith::CmpFOp>(op) && !isa<arith::BitcastOp>(op);
}

static std::string getLiteral(TypedAttr value) {
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return std::to_string(integer.getValue().getZExtValue()) + "UL";
  // Bits are exact, and need no words for a NaN or an infinity.
  APInt bits = cast<FloatAttr>(value).getValue().bitcastToAPInt();
  std::string text = "0x" + llvm::utohexstr(bits.getZExtValue());
  if (bits.getBitWidth() == 16)
    return text;
  return bits.getBitWidth() == 32 ? "as_float(" + text + "U)"
                                  : "as_double(" + text + "UL)";
}

namespace {
class KernelPrinter {
public:
  explicit KernelPrinter(raw_ostream &stream) : os(stream) {}
  LogicalResult print(gpu::GPUFuncOp function);

private:
  std::string nameOf(Value value);
  void define(Value value, const Twine &expression);
  void declare(ValueRange variables);
  void assign(ValueRange variables, ValueRange values);
  std::string expand(StringRef form, Operation *op);
  LogicalResult print(Block &block);
  LogicalResult printIndented(Block &block);
  LogicalResult print(scf::ForOp loop);
  LogicalResult print(scf::IfOp branch);
  LogicalResult print(scf::WhileOp loop);
  LogicalResult printByForm(Operation *op);
  std::string getVectorPlace(auto access);
  void printParameters(gpu::GPUFuncOp function);

  raw_indented_ostream os;
  DenseMap<Value, unsigned> numbers;
};
} // namespace

std::string KernelPrinter::nameOf(Value value) {
  return "v" + std::to_string(
                   numbers.try_emplace(value, numbers.size()).first->second);
}

void KernelPrinter::define(Value value, const Twine &expression) {
  os << getTypeName(value.getType()) << ' ' << nameOf(value) << " = "
     << expression << ";\n";
}

void KernelPrinter::declare(ValueRange variables) {
  for (Value variable : variables)
    os << getTypeName(variable.getType()) << ' ' << nameOf(variable) << ";\n";
}

void KernelPrinter::assign(ValueRange variables, ValueRange values) {
  for (auto [variable, value] : llvm::zip(variables, values))
    os << nameOf(variable) << " = " << nameOf(value) << ";\n";
}

std::string KernelPrinter::expand(StringRef form, Operation *op) {
  std::string text;
  while (!form.empty()) {
    size_t mark = form.find_first_of("$#");
    text += form.take_front(mark);
    if (mark == StringRef::npos)
      break;
    if (form[mark + 1] == 'T') {
      text += getTypeName(op->getResult(0).getType());
    } else {
      Value operand = op->getOperand(form[mark + 1] - '0');
      if (form[mark] == '#')
        text += operand.getType().isInteger(1)
                    ? "-(int)"
                    : "(" + getTypeName(operand.getType()).substr(1) + ")";
      StringRef narrow = getShortFloatName(operand.getType());
      text += narrow.empty() || !convertsValue(op)
                  ? nameOf(operand)
                  : "from_" + narrow.str() + "(" + nameOf(operand) + ")";
    }
    form = form.drop_front(mark + 2);
  }
  return text;
}

LogicalResult KernelPrinter::printByForm(Operation *op) {
  StringRef form = getForm(op);
  if (form.empty())
    return op->emitOpError("has no form in OpenCL C");
  std::string text = expand(form, op);
  if (op->getNumResults() == 0) {
    os << text << ";\n";
    return success();
  }
  Value result = op->getResult(0);
  if (StringRef to = getShortFloatName(result.getType());
      !to.empty() && convertsValue(op))
    text = "to_" + to.str() + "(" + text + ")";
  define(result, text);
  return success();
}

LogicalResult KernelPrinter::print(scf::ForOp loop) {
  for (auto [result, init] : llvm::zip(loop.getResults(), loop.getInitArgs()))
    define(result, nameOf(init));
  std::string index = nameOf(loop.getInductionVar());
  os << "for (" << getTypeName(loop.getStep().getType()) << ' ' << index
     << expand(" = $0; ", loop) << '('
     << getTypeName(loop.getStep().getType()).substr(1) << ')' << index
     << expand(" < #1; ", loop) << index << expand(" += $2) {\n", loop);
  os.indent();
  for (auto [argument, result] :
       llvm::zip(loop.getRegionIterArgs(), loop.getResults()))
    define(argument, nameOf(result));
  LogicalResult result = print(*loop.getBody());
  os.unindent() << "}\n";
  return result;
}

LogicalResult KernelPrinter::printIndented(Block &block) {
  os.indent();
  LogicalResult result = print(block);
  os.unindent();
  return result;
}

LogicalResult KernelPrinter::print(scf::IfOp branch) {
  declare(branch.getResults());
  os << expand("if ($0) {\n", branch);
  LogicalResult result = printIndented(*branch.thenBlock());
  if (succeeded(result) && branch.elseBlock()) {
    os << "} else {\n";
    result = printIndented(*branch.elseBlock());
  }
  os << "}\n";
  return result;
}

LogicalResult KernelPrinter::print(scf::WhileOp loop) {
  declare(loop.getResults());
  declare(loop.getBeforeArguments());
  declare(loop.getAfterArguments());
  assign(loop.getBeforeArguments(), loop.getInits());
  os << "while (true) {\n";
  if (failed(printIndented(*loop.getBeforeBody())) ||
      failed(printIndented(*loop.getAfterBody())))
    return failure();
  os << "}\n";
  return success();
}

/// Unlike `vload4`, this tells the driver that the vector is aligned.
std::string KernelPrinter::getVectorPlace(auto access) {
  bool isLocal =
      gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(access.getMemRefType());
  return llvm::formatv("*({0} {1} *)({2} + {3})", isLocal ? "local" : "global",
                       getTypeName(access.getVectorType()),
                       nameOf(access.getBase()),
                       nameOf(access.getIndices()[0]));
}

LogicalResult KernelPrinter::print(Block &block) {
  for (Operation &op : block) {
    LogicalResult result = success();
    TypeSwitch<Operation *>(&op)
        .Case<scf::ForOp, scf::IfOp, scf::WhileOp>(
            [&](auto nested) { result = print(nested); })
        .Case([&](scf::YieldOp yield) {
          Operation *parent = yield->getParentOp();
          auto loop = dyn_cast<scf::WhileOp>(parent);
          assign(loop ? ValueRange(loop.getBeforeArguments())
                      : parent->getResults(),
                 yield.getResults());
        })
        .Case([&](scf::ConditionOp test) {
          assign(test->getParentOp()->getResults(), test.getArgs());
          os << expand("if (!$0) break;\n", test);
          assign(test.getParentOp().getAfterArguments(), test.getArgs());
        })
        .Case([&](arith::ConstantOp constant) {
          define(constant, getLiteral(constant.getValue()));
        })
        .Case([&](memref::ViewOp view) {
          std::string pointer =
              "local " + getTypeName(view.getType().getElementType()) + " *";
          os << pointer << nameOf(view) << " = (" << pointer
             << expand(")($0 + $1);\n", view);
        })
        .Case([&](vector::LoadOp load) { define(load, getVectorPlace(load)); })
        .Case([&](vector::StoreOp store) {
          os << getVectorPlace(store) << expand(" = $0;\n", store);
        })
        .Case([&](vector::FromElementsOp join) {
          auto names = llvm::map_range(
              join.getElements(), [&](Value part) { return nameOf(part); });
          define(join, expand("($T)(", join) + llvm::join(names, ", ") + ")");
        })
        .Case([&](vector::BroadcastOp splat) {
          define(splat, expand("($T)($0)", splat));
        })
        .Case([&](vector::ExtractOp extract) {
          define(extract, nameOf(extract.getSource()) + ".s" +
                              llvm::utohexstr(extract.getStaticPosition()[0]));
        })
        .Default([&](Operation *other) { result = printByForm(other); });
    if (failed(result))
      return failure();
  }
  return success();
}

void KernelPrinter::printParameters(gpu::GPUFuncOp function) {
  llvm::ListSeparator comma;
  for (auto [number, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (type.isIndex())
      os << comma << "ulong " << nameOf(function.getArgument(number));
    else
      os << comma << "global uchar *memory" << number << ", ulong offset"
         << number;
  }
}

LogicalResult KernelPrinter::print(gpu::GPUFuncOp function) {
  constexpr int64_t kMaxParameterBytes = 1024;
  int64_t bytes = 0;
  for (Type type : function.getArgumentTypes())
    bytes += type.isIndex() ? 8 : 16;
  if (bytes > kMaxParameterBytes)
    return emitError(function.getLoc(), "its kernel has ")
           << bytes << " bytes of parameters, but OpenCL promises only "
           << kMaxParameterBytes;
  os << '\n';
  if (auto size = function.getKnownBlockSize())
    os << "__attribute__((reqd_work_group_size(" << size->front()
       << ", 1, 1)))\n";
  os << "kernel void " << function.getName() << '(';
  printParameters(function);
  os << ") {\n";
  os.indent();
  for (unsigned i = 0; i < function.getNumArguments(); ++i) {
    Value buffer = function.getArgument(i);
    if (buffer.getType().isIndex())
      continue;
    std::string pointer =
        "global " + getTypeName(getElementTypeOrSelf(buffer)) + " *";
    os << pointer << "restrict " << nameOf(buffer) << " = (" << pointer
       << ")(memory" << i << " + offset" << i << ");\n";
  }
  for (Value array : function.getWorkgroupAttributions())
    os << "local " << getTypeName(getElementTypeOrSelf(array)) << ' '
       << nameOf(array) << '['
       << cast<MemRefType>(array.getType()).getNumElements()
       << "] __attribute__((aligned(16)));\n";
  LogicalResult result = print(function.getBody().front());
  os.unindent() << "}\n";
  return result;
}

FailureOr<std::string>
relayout::translateToOpenClWithBuffers(gpu::GPUModuleOp kernels) {
  std::string text = kPrelude.str();
  llvm::raw_string_ostream stream(text);
  for (auto function : kernels.getOps<gpu::GPUFuncOp>())
    if (failed(KernelPrinter(stream).print(function)))
      return failure();
  return text;
}
