//===- WeightSection.cpp - The weights within an ELF file -----------------===//

#include "passes/emit/WeightSection.h"

#include "lib/Support.h"
#include "lib/runtime/Runtime.h"
#include "passes/emit/HostCode.h"
#include "passes/emit/OutputFile.h"

#include "llvm/Object/ELF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace relayout;
using Section = object::ELF64LE::Shdr;
using Segment = object::ELF64LE::Phdr;

static constexpr uint64_t kStandInBytes = 1;

WeightSection::WeightSection(const Weights &weights,
                             const Architecture &architecture)
    : weights(weights), architecture(architecture),
      name(architecture.hasLargeData ? ".lrodata" : ".rodata") {
  std::string assembly;
  raw_string_ostream os(assembly);
  os << formatv(".pushsection {0}, \"{1}\", @progbits\n.balign {2}\n"
                ".Lweights: .zero {3}\n",
                name, architecture.hasLargeData ? "al" : "a",
                runtime::kWorkspaceAlignment, kStandInBytes);
  for (auto [symbol, offset] : weights.offsets)
    os << formatv(".globl {0}\n.hidden {0}\n.set {0}, .Lweights + {1}\n",
                  symbol.strref(), offset);
  os << ".popsection\n";
  LLVMContext context;
  Module module("weights", context);
  module.setModuleInlineAsm(assembly);
  object = makeHostCode(module, EmitKind::Object, architecture);
}

namespace {
/// Places within the bytes of a file. Either is null if it has none.
struct Headers {
  Section *section = nullptr;
  Segment *lastSegment = nullptr;
};
} // namespace

static Headers findHeaders(std::string &bytes, StringRef name) {
  Headers found;
  auto file = expectedToOptional(object::ELF64LEFile::create(bytes));
  if (!file)
    return found;
  for (const Section &section :
       expectedToOptional(file->sections()).value_or(ArrayRef<Section>()))
    if (expectedToOptional(file->getSectionName(section)) == name)
      found.section = const_cast<Section *>(&section);
  // Those that are loaded are in the order of their addresses.
  for (const Segment &segment : expectedToOptional(file->program_headers())
                                    .value_or(ArrayRef<Segment>()))
    if (segment.p_type == ELF::PT_LOAD)
      found.lastSegment = const_cast<Segment *>(&segment);
  return found;
}

/// Whether `segment` has nothing but the stand-in, and zeros that align it.
static bool isAlone(const Section &section, const Segment &segment,
                    StringRef file) {
  return segment.p_memsz <= runtime::kWorkspaceAlignment &&
         segment.p_vaddr + segment.p_memsz ==
             section.sh_addr + section.sh_size &&
         file.substr(segment.p_offset, segment.p_filesz).trim('\0').empty();
}

/// Writes `file`, and then the weights at the offset that it now gives them.
void WeightSection::append(raw_ostream &os, StringRef bytes) const {
  std::string file = bytes.str();
  auto [section, segment] = findHeaders(file, name);
  // A linker may have put zeros before the stand-in.
  uint64_t before = section->sh_size - kStandInBytes,
           address = section->sh_addr + before;
  uint64_t alignment = runtime::kWorkspaceAlignment,
           size = weights.bytes + runtime::kSlackBytes;
  uint64_t offset =
      alignTo(file.size() + alignment,
              segment ? segment->p_align.value() : alignment, address);
  section->sh_offset = offset - before;
  section->sh_size = before + size;
  if (segment) {
    segment->p_offset = offset - (address - segment->p_vaddr);
    segment->p_filesz = address - segment->p_vaddr + size;
    segment->p_memsz = segment->p_filesz;
  }
  file.resize(offset);
  os << file;
  weights.write([&](StringRef part) { os << part; });
}

void WeightSection::writeObject(raw_ostream &os) const { append(os, object); }

absl::StatusOr<bool> WeightSection::fill(StringRef path) const {
  auto linked = MemoryBuffer::getFile(path);
  if (!linked)
    return invalid(path.str(), ": ", linked.getError().message());
  std::string file = (*linked)->getBuffer().str();
  auto [section, segment] = findHeaders(file, name);
  if (!section || !segment || segment->p_align == 0 ||
      !isAlone(*section, *segment, file))
    return false;
  absl::Status status =
      fillFile(path, [&](raw_ostream &os) { append(os, file); });
  if (!status.ok())
    return status;
  return true;
}
