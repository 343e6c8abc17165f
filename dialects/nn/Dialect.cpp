//===- Dialect.cpp - The nn dialect and its attributes --------------------===//

#include "relayout/dialects/nn/NN.h"

#include "dialects/nn/Attributes.h"
#include "dialects/nn/LargestPair.h"
#include "dialects/nn/OpSupport.h"
#include "dialects/nn/SizeSyntax.h"
#include "lib/target/Targets.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// Equal layouts in different notations are different attributes, so that each
/// prints as it was written.
struct nn::detail::LayoutAttrStorage : AttributeStorage {
  using KeyTy = Layout;

  explicit LayoutAttrStorage(Layout value) : value(std::move(value)) {}

  bool operator==(const Layout &key) const {
    return key == value && key.notation() == value.notation();
  }
  static llvm::hash_code hashKey(const Layout &key) {
    llvm::hash_code hash(0);
    for (auto [axis, block] : key.dims())
      hash = llvm::hash_combine(hash, axis, block, key.padding(axis));
    return hash;
  }
  static LayoutAttrStorage *construct(AttributeStorageAllocator &allocator,
                                      Layout &&key) {
    return new (allocator.allocate<LayoutAttrStorage>())
        LayoutAttrStorage(std::move(key));
  }

  Layout value;
};

struct nn::detail::SizesAttrStorage : AttributeStorage {
  using KeyTy = ArrayRef<Size>;

  explicit SizesAttrStorage(KeyTy key) : value(key.vec()) {}

  bool operator==(KeyTy key) const { return key == KeyTy(value); }
  static llvm::hash_code hashKey(KeyTy key) {
    return llvm::hash_value(toString(key.vec()));
  }
  static SizesAttrStorage *construct(AttributeStorageAllocator &allocator,
                                     KeyTy key) {
    return new (allocator.allocate<SizesAttrStorage>()) SizesAttrStorage(key);
  }

  Sizes value;
};

#include "relayout/dialects/nn/LayoutInterface.cpp.inc"
#include "relayout/dialects/nn/NNDialect.cpp.inc"
#include "relayout/dialects/nn/NNEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "relayout/dialects/nn/NNAttrs.cpp.inc"

const Layout &LayoutAttr::getValue() const { return getImpl()->value; }

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  std::string text;
  if (parser.parseLess())
    return {};
  (void)parser.parseOptionalKeywordOrString(&text);
  while (succeeded(parser.parseOptionalComma())) {
    StringRef axis;
    int64_t padding = 0;
    if (parser.parseKeyword("pad") || parser.parseKeyword(&axis) ||
        parser.parseEqual() || parser.parseInteger(padding))
      return {};
    text += (", pad " + axis + " = " + Twine(padding)).str();
  }
  if (parser.parseGreater())
    return {};
  absl::StatusOr<Layout> layout = Layout::parse(text);
  if (layout.ok())
    return get(parser.getContext(), *layout);
  parser.emitError(loc, messageOf(layout.status()));
  return {};
}

void LayoutAttr::print(AsmPrinter &printer) const {
  printer << '<' << getValue().str() << '>';
}

Attribute PlaceAttr::parse(AsmParser &parser, Type) {
  if (parser.parseLess())
    return {};
  for (Place place : {Place::Host, Place::Device})
    if (succeeded(parser.parseOptionalKeyword(toString(place))))
      return parser.parseGreater() ? nullptr : get(parser.getContext(), place);
  parser.emitError(parser.getCurrentLocation(), "expected host or device");
  return {};
}

void PlaceAttr::print(AsmPrinter &printer) const {
  printer << '<' << toString(getValue()) << '>';
}

ArrayRef<Size> SizesAttr::getValue() const { return getImpl()->value; }

Attribute SizesAttr::parse(AsmParser &parser, Type) {
  Sizes sizes;
  if (parser.parseLess() ||
      parser.parseCommaSeparatedList(
          AsmParser::Delimiter::Square,
          [&] { return parseSizeExpression(parser, sizes.emplace_back()); }) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), sizes);
}

void SizesAttr::print(AsmPrinter &printer) const {
  printer << '<' << toString(getValue().vec()) << '>';
}

namespace {
struct NNInlinerInterface : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

/// Raise `kCurrent` with any change to what an op or attribute stores, and
/// convert older IR in `upgradeFromVersion`.
struct NNBytecodeInterface : BytecodeDialectInterface {
  explicit NNBytecodeInterface(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}
  static constexpr uint64_t kCurrent = 1;

  struct Version : DialectVersion {
    uint64_t number = 0;
  };

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(kCurrent);
  }
  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    auto version = std::make_unique<Version>();
    if (failed(reader.readVarInt(version->number)))
      return nullptr;
    if (version->number <= kCurrent)
      return version;
    reader.emitError("the nn dialect is stored in version ")
        << version->number << ", and this Relayout reads up to version "
        << kCurrent;
    return nullptr;
  }
};

struct TargetExtension : DialectExtension<TargetExtension, NNDialect> {
  explicit TargetExtension(std::shared_ptr<const Target> target)
      : target(std::move(target)) {}
  void apply(MLIRContext *, NNDialect *dialect) const final {
    dialect->addTarget(target);
  }

  std::shared_ptr<const Target> target;
};
} // namespace

void NNDialect::initialize() {
  addAttributes<LayoutAttr, PlaceAttr, SizesAttr>();
  addOperations<
#define GET_OP_LIST
#include "relayout/dialects/nn/NNOps.cpp.inc"
      >();
  addInterfaces<AttributeChecker, NNBytecodeInterface, NNInlinerInterface>();
}

void NNDialect::addTarget(std::shared_ptr<const Target> target) {
  targets.push_back(std::move(target));
}

absl::StatusOr<std::shared_ptr<const Target>>
NNDialect::findTarget(StringRef name) const {
  for (const std::shared_ptr<const Target> &target : llvm::reverse(targets))
    if (target->name() == name)
      return target;
  return getTarget(name, makePairFinder());
}

void nn::registerTarget(DialectRegistry &registry,
                        std::shared_ptr<const Target> target) {
  registry.insert<NNDialect>();
  // A registry keeps one extension for each key, so each target needs its own.
  TypeID key = TypeID::getFromOpaquePointer(target.get());
  registry.addExtension(key,
                        std::make_unique<TargetExtension>(std::move(target)));
}

Operation *NNDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                          Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}
