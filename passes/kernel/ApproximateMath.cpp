//===- ApproximateMath.cpp - Functions as polynomials ---------------------===//

#include "passes/kernel/ApproximateMath.h"

#include "dialects/nn/Attributes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <numbers>

using namespace mlir;
using arith::CmpFPredicate;
using relayout::nn::kDenormalAttr;

/// A product with 2 to this power makes any denormal a normal number.
static constexpr double kDenormalBits = 24;

namespace {
/// Builds arithmetic on scalars or vectors.
struct MathBuilder : ImplicitLocOpBuilder {
  MathBuilder(Operation *op, OpBuilder &builder)
      : ImplicitLocOpBuilder(op->getLoc(), builder) {}
  explicit MathBuilder(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  static Type withElements(Value like, Type element) {
    auto shaped = dyn_cast<ShapedType>(like.getType());
    return shaped ? shaped.clone(element) : element;
  }
  Value constant(Value like, double value) {
    Type element = getElementTypeOrSelf(like);
    TypedAttr attr =
        element.isInteger()
            ? TypedAttr(getIntegerAttr(element, std::llround(value)))
            : getFloatAttr(element, value);
    if (auto shaped = dyn_cast<ShapedType>(like.getType()))
      attr = DenseElementsAttr::get(shaped, attr);
    return arith::ConstantOp::create(*this, attr);
  }
  Value compare(CmpFPredicate predicate, Value x, double y) {
    return arith::CmpFOp::create(*this, predicate, x, constant(x, y));
  }
  Value select(Value condition, Value x, Value y) {
    return arith::SelectOp::create(*this, condition, x, y);
  }
  /// These keep a NaN.
  Value atLeast(Value x, double least) {
    return select(compare(CmpFPredicate::OLT, x, least), constant(x, least), x);
  }
  Value atMost(Value x, double most) {
    return select(compare(CmpFPredicate::OGT, x, most), constant(x, most), x);
  }
  Value fma(Value x, double y, Value z) {
    return math::FmaOp::create(*this, x, constant(x, y), z);
  }
  /// `x` times 2 to the `power` where `condition` holds.
  Value scaleIf(Value condition, Value x, double power) {
    return arith::MulFOp::create(
        *this, x,
        select(condition, constant(x, std::exp2(power)), constant(x, 1)));
  }
  Value isWhole(Value x) {
    return arith::CmpFOp::create(*this, CmpFPredicate::OEQ, x,
                                 math::FloorOp::create(*this, x));
  }
  /// `coefficients` go from the highest power down.
  Value polynomial(Value x, ArrayRef<double> coefficients) {
    Value sum = constant(x, coefficients.front());
    for (double coefficient : coefficients.drop_front())
      sum = math::FmaOp::create(*this, sum, x, constant(x, coefficient));
    return sum;
  }
};
} // namespace

/// `exp(x) = 2^n * exp(r)` with `|r| <= ln(2) / 2`, in two thirds of upstream's
/// instructions. Sigmoids make it much of some networks' time.
static LogicalResult expandExp(math::ExpOp op, PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getType()).isF32())
    return rewriter.notifyMatchFailure(op, "is not in f32");
  MathBuilder b(op, rewriter);
  // Here n - 1 has the exponent bits of 0 and of the largest numbers.
  constexpr double kLeast = -87.3, kMost = 89;
  bool hasDenormals = op->hasAttr(kDenormalAttr);
  Value x = b.atMost(
      b.atLeast(op.getOperand(),
                kLeast -
                    (hasDenormals ? kDenormalBits * std::numbers::ln2 : 0)),
      kMost);

  // Adding this rounds to an integer, and leaves n - 1 + 127 in the low bits.
  constexpr double kRounder = 0x1.8p23 + 126;
  // The leading 16 bits of ln(2), whose product with n is exact.
  constexpr double kLn2Head =
      static_cast<int>(std::numbers::ln2 * 0x1p16) / 0x1p16;
  Value rounder = b.constant(x, kRounder), isSmall;
  if (hasDenormals) {
    isSmall = b.compare(CmpFPredicate::OLT, x, kLeast / 2);
    rounder =
        b.select(isSmall, b.constant(x, kRounder + kDenormalBits), rounder);
  }
  Value biased = b.fma(x, std::numbers::log2e, rounder);
  Value n = arith::SubFOp::create(b, biased, rounder);
  Value r = b.fma(n, kLn2Head - std::numbers::ln2, b.fma(n, -kLn2Head, x));
  Value bits =
      arith::BitcastOp::create(b, b.withElements(x, b.getI32Type()), biased);
  Value halfPower = arith::BitcastOp::create(
      b, x.getType(), arith::ShLIOp::create(b, bits, b.constant(bits, 23)));
  // Twice exp(r), fitted for the least relative error.
  Value twice = b.polynomial(
      r, {0.0165805674, 0.0837961982, 0.333352752, 0.999982966, 1.99999941, 2});
  if (hasDenormals)
    twice = b.scaleIf(isSmall, twice, -kDenormalBits);
  rewriter.replaceOpWithNewOp<arith::MulFOp>(op, twice, halfPower);
  return success();
}

/// Upstream's logarithm takes a denormal for the least normal number.
static Value buildLog(MathBuilder &b, Value x) {
  Value isSmall =
      b.compare(CmpFPredicate::OLT, x, std::numeric_limits<float>::min());
  Value log = math::LogOp::create(b, b.scaleIf(isSmall, x, kDenormalBits));
  return arith::SubFOp::create(
      b, log,
      b.select(isSmall, b.constant(x, kDenormalBits * std::numbers::ln2),
               b.constant(x, 0)));
}

/// `x * P(x^2) / Q(x^2)`, within 3 units of the last place. Upstream's takes
/// twice the instructions to choose between three fits, and GELU needs it.
static LogicalResult expandErf(math::ErfOp op, PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getType()).isF32())
    return rewriter.notifyMatchFailure(op, "is not in f32");
  MathBuilder b(op, rewriter);
  // From here on erf rounds to 1, and the quotient is a line that stays above.
  constexpr double kEnd = 3.875;
  Value x = op.getOperand();
  Value square = b.atMost(arith::MulFOp::create(b, x, x), kEnd * kEnd);
  Value p = b.polynomial(square, {2.08722395e-6, 0.000285340939, 0.00370551948,
                                  0.052571699, 0.188769132,
                                  2 * std::numbers::inv_sqrtpi});
  Value q = b.polynomial(square, {3.84981577e-5, 0.00115126965, 0.0148482686,
                                  0.113468133, 0.500625134, 1});
  Value quotient = arith::DivFOp::create(b, arith::MulFOp::create(b, x, p), q);
  rewriter.replaceOp(op, b.atMost(b.atLeast(quotient, -1), 1));
  return success();
}

/// `exp(y * log|x|)`, with the signs and special values of C's `pow`.
static LogicalResult expandPow(math::PowFOp op, PatternRewriter &rewriter) {
  MathBuilder b(op, rewriter);
  Value x = op.getLhs(), y = op.getRhs(), size = math::AbsFOp::create(b, x);
  Value one = b.constant(x, 1);
  Value result =
      math::ExpOp::create(b, arith::MulFOp::create(b, y, buildLog(b, size)));
  result.getDefiningOp()->setDiscardableAttr(kDenormalAttr, b.getUnitAttr());
  result = b.select(b.compare(CmpFPredicate::OEQ, size, 1), one, result);

  Value isEven = b.isWhole(arith::MulFOp::create(b, y, b.constant(y, 0.5)));
  Value ofWhole =
      b.select(isEven, result, math::CopySignOp::create(b, result, x));
  Value hasNoRoot =
      arith::AndIOp::create(b, b.compare(CmpFPredicate::OLT, x, 0),
                            b.compare(CmpFPredicate::OGT, x, -INFINITY));
  result = b.select(b.isWhole(y), ofWhole,
                    b.select(hasNoRoot, b.constant(x, NAN), result));
  rewriter.replaceOp(
      op, b.select(b.compare(CmpFPredicate::OEQ, y, 0), one, result));
  return success();
}

/// The size of the `f32` with these bits, as a share of a turn in 64 bits. Its
/// significand multiplies just those digits of 1 / pi that are worth less than
/// a whole turn.
static Value countTurns(MathBuilder &b, Value bits) {
  // 2^168 / pi, from the lowest word.
  constexpr std::array<uint64_t, 3> kInversePi{
      0x9a6ee06db14acc9e, 0x220a94fe13abe8fa, 0x517cc1b727};
  auto word = [&](uint64_t value) -> Value {
    return arith::ConstantIntOp::create(b, static_cast<int64_t>(value), 64);
  };
  auto mask = [&](Value value, uint64_t kept) -> Value {
    return arith::AndIOp::create(b, value, word(kept));
  };
  Value dropped = arith::SubIOp::create(
      b, word(255), mask(arith::ShRUIOp::create(b, bits, word(23)), 255));
  auto selectWord = [&](size_t skipped) {
    Value chosen = word(0);
    for (size_t end = kInversePi.size(); end > skipped; --end)
      chosen =
          b.select(arith::CmpIOp::create(b, arith::CmpIPredicate::ult, dropped,
                                         word(64 * (end - skipped))),
                   word(kInversePi[end - 1]), chosen);
    return chosen;
  };
  Value shift = mask(dropped, 63);
  Value digits = arith::OrIOp::create(
      b, arith::ShRUIOp::create(b, selectWord(0), shift),
      arith::ShLIOp::create(b, arith::ShLIOp::create(b, selectWord(1), word(1)),
                            arith::SubIOp::create(b, word(63), shift)));
  return arith::MulIOp::create(
      b, digits, arith::OrIOp::create(b, mask(bits, 0x7fffff), word(0x800000)));
}

/// Upstream's sine and cosine lose accuracy for large angles. These remove the
/// whole turns in integers, as a GPU need not have f64.
template <typename Op>
static LogicalResult expandWave(Op op, PatternRewriter &rewriter) {
  if (!op.getType().isF32())
    return rewriter.notifyMatchFailure(op, "is not a scalar in f32");
  MathBuilder b(op, rewriter);
  Value x = op.getOperand();
  Value turns = countTurns(
      b,
      arith::ExtUIOp::create(b, b.getI64Type(),
                             arith::BitcastOp::create(b, b.getI32Type(), x)));
  Value quarter = b.constant(turns, 0x1p62);
  bool isCosine = isa<math::CosOp>(*op);
  if (isCosine)
    turns = arith::AddIOp::create(b, turns, quarter);
  // The angle from the nearest zero of the sine, which falls at every other.
  Value r = arith::MulFOp::create(
      b,
      arith::SIToFPOp::create(b, x.getType(),
                              arith::AddIOp::create(b, turns, turns)),
      b.constant(x, std::numbers::pi * 0x1p-64));
  Value falls = arith::CmpIOp::create(b, arith::CmpIPredicate::slt,
                                      arith::AddIOp::create(b, turns, quarter),
                                      b.constant(turns, 0));
  if (!isCosine)
    falls =
        arith::XOrIOp::create(b, falls, b.compare(CmpFPredicate::OLT, x, 0));
  // The product makes a NaN of an angle that is not finite.
  r = b.fma(x, 0, b.select(falls, arith::NegFOp::create(b, r), r));
  if (!isCosine)
    r = b.select(b.compare(CmpFPredicate::OLT, math::AbsFOp::create(b, x), 1),
                 x, r);
  // Taylor's series of sin(r) / r, in r squared.
  rewriter.replaceOpWithNewOp<arith::MulFOp>(
      op, r,
      b.polynomial(arith::MulFOp::create(b, r, r),
                   {-1.0 / 39916800, 1.0 / 362880, -1.0 / 5040, 1.0 / 120,
                    -1.0 / 6, 1}));
  return success();
}

static bool holdsShortFloats(Type type) {
  return isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(type));
}

/// Whether `op` takes or gives 16-bit floats as numbers, other than to convert
/// between them and f32.
static bool computesOnShortFloats(Operation *op) {
  auto types = llvm::to_vector(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  if (isa<arith::ExtFOp, arith::TruncFOp>(op) &&
      llvm::any_of(types,
                   [](Type t) { return getElementTypeOrSelf(t).isF32(); }))
    return false;
  bool computes =
      isa<vector::FMAOp, vector::ReductionOp>(op) ||
      (isa_and_present<arith::ArithDialect, math::MathDialect>(
           op->getDialect()) &&
       !isa<arith::BitcastOp, arith::ConstantOp, arith::SelectOp>(op));
  return computes && llvm::any_of(types, holdsShortFloats);
}

/// Has `op` compute in f32, and round its result once. Upstream's emulation
/// leaves out the casts from and to other types.
static void widen(Operation *op) {
  MathBuilder b(op);
  for (OpOperand &use : op->getOpOperands())
    if (holdsShortFloats(use.get().getType()))
      use.set(arith::ExtFOp::create(
          b, b.withElements(use.get(), b.getF32Type()), use.get()));
  Value result = op->getResult(0);
  Type own = result.getType();
  if (!holdsShortFloats(own))
    return;
  result.setType(b.withElements(result, b.getF32Type()));
  b.setInsertionPointAfter(op);
  auto rounded = arith::TruncFOp::create(b, own, result);
  result.replaceAllUsesExcept(rounded, rounded);
}

LogicalResult relayout::approximateMath(Operation *root, bool hasCLibrary) {
  root->walk([](Operation *op) {
    if (computesOnShortFloats(op))
      widen(op);
  });
  auto isUpstreams = [&](StringRef name) {
    return llvm::is_contained({"math.log", "math.log1p", "math.tanh",
                               "math.erf", "math.erfc", "math.cbrt"},
                              name) ||
           (!hasCLibrary &&
            llvm::is_contained(
                {"math.acos", "math.asin", "math.atan", "math.atan2"}, name));
  };
  RewritePatternSet patterns(root->getContext());
  patterns.add(expandExp);
  patterns.add(expandErf, /*benefit=*/2);
  populateMathPolynomialApproximationPatterns(patterns, isUpstreams);
  populateMathAlgebraicSimplificationPatterns(patterns);
  math::populateExpansionPatterns(patterns, {"acosh", "asinh", "atanh"});
  if (!hasCLibrary) {
    math::populateExpansionPatterns(patterns, {"cosh", "round", "sinh"});
    // Small whole powers are better simplified than expanded.
    patterns.add(expandPow, /*benefit=*/0);
    patterns.add(expandWave<math::SinOp>);
    patterns.add(expandWave<math::CosOp>);
  }
  root->walk([](math::LogOp op) {
    IRRewriter rewriter(op);
    MathBuilder b(op, rewriter);
    rewriter.replaceOp(op, buildLog(b, op.getOperand()));
  });
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (isa_and_present<math::MathDialect>(op->getDialect()) &&
        !isa<math::FmaOp>(op))
      ops.push_back(op);
  });
  for (Operation *op : ops)
    if (!hasCLibrary && getElementTypeOrSelf(op->getResult(0)).isF64())
      return emitError(op->getLoc(), "a GPU kernel cannot compute in f64, as a "
                                     "float power of an integer does");
  GreedyRewriteConfig config;
  config.setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
  return applyOpPatternsGreedily(ops, std::move(patterns), config);
}
