//===- Parser.cpp - Reading PTX -------------------------------------------===//

#include "test/cuda/Fault.h"
#include "test/cuda/Opcode.h"

#include <cctype>
#include <span>
#include <unordered_map>

using namespace simulator;
using Flow = Instruction::Flow;

static bool isInWord(char c) {
  return std::isalnum(c) ||
         std::string_view("_$%.").find(c) != std::string::npos;
}

static uint64_t toNumber(std::string_view word) {
  // A float is written as its bits.
  bool isFloat = word.starts_with("0f") || word.starts_with("0d");
  std::string digits(word.substr(isFloat ? 2 : 0));
  char *end = nullptr;
  uint64_t value = std::strtoull(digits.c_str(), &end, isFloat ? 16 : 0);
  if (digits.empty() || (*end && *end != 'U'))
    fail("expected a number, not '" + std::string(word) + "'");
  return value;
}

static Opcode split(std::string_view word) {
  Opcode opcode{word.substr(0, word.find('.'))};
  for (size_t dot = word.find('.'); dot != std::string::npos;) {
    size_t next = word.find('.', dot + 1);
    opcode.modifiers.push_back(word.substr(dot + 1, next - dot - 1));
    dot = next;
  }
  return opcode;
}

/// A loop is the code from where a branch goes back to, up to that branch.
static void markMainLoops(std::span<Instruction> all) {
  std::vector<std::span<Instruction>> loops;
  for (size_t end = 0; end < all.size(); ++end)
    if (all[end].flow == Flow::Branch && all[end].detail <= end)
      loops.push_back(all.first(end).subspan(all[end].detail));
  std::ranges::sort(loops, std::greater(), &std::span<Instruction>::size);
  for (std::span<Instruction> loop : loops) {
    bool isMain = std::ranges::count(loop, Flow::Barrier, &Instruction::flow) &&
                  std::ranges::any_of(loop, &Instruction::multiplications);
    for (Instruction &instruction : loop)
      instruction.isInMainLoop = isMain;
  }
}

namespace {
class Parser {
public:
  explicit Parser(std::string_view text) : rest(text) {}
  std::vector<Kernel> parseModule();

private:
  struct Name {
    Register place;
    bool isWide;
  };

  std::string_view peek();
  std::string_view next();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  uint64_t parseNumber();
  Register getLiteral(uint64_t value);
  Register declare(const std::string &name, bool isWide);
  void parseParameter();
  void parseRegisters();
  void parseArray();
  void placeArray(std::string_view name);
  Name parseValue();
  void parseOperands(Instruction &instruction);
  void decode(Opcode opcode, Instruction &instruction) const;
  void parseStatement();
  void parseKernel();

  std::string_view rest;
  int architecture = 0;
  /// The bytes and the alignment of each array in shared memory.
  std::map<std::string_view, std::pair<uint32_t, uint32_t>> arrays;

  Kernel kernel;
  uint32_t sharedBytes = 0;
  std::unordered_map<std::string, Name> names;
  std::map<std::string_view, uint32_t> labels;
  std::vector<std::pair<size_t, std::string_view>> branches;
};
} // namespace

std::string_view Parser::peek() {
  while (!rest.empty() && (std::isspace(rest[0]) || rest.starts_with("//")))
    rest.remove_prefix(rest[0] == '/' ? std::min(rest.find('\n'), rest.size())
                                      : 1);
  size_t length = std::ranges::find_if_not(rest, isInWord) - rest.begin();
  return rest.substr(0, std::max<size_t>(length, 1));
}

std::string_view Parser::next() {
  std::string_view token = peek();
  if (token.empty())
    fail("the PTX ends too soon");
  rest.remove_prefix(token.size());
  return token;
}

bool Parser::accept(std::string_view token) {
  return peek() == token && !next().empty();
}

void Parser::expect(std::string_view token) {
  if (!accept(token))
    fail("expected '" + std::string(token) + "', not '" + std::string(peek()) +
         "'");
}

uint64_t Parser::parseNumber() {
  return accept("-") ? -toNumber(next()) : toNumber(next());
}

Register Parser::getLiteral(uint64_t value) {
  auto [entry, isNew] = kernel.literals.try_emplace(value, kernel.registers);
  kernel.registers += isNew;
  return entry->second;
}

Register Parser::declare(const std::string &name, bool isWide) {
  names[name] = {kernel.registers, isWide};
  return kernel.registers++;
}

void Parser::parseParameter() {
  constexpr size_t kMostBytes = 4096;
  expect(".param");
  expect(".u64");
  bool isPointer = accept(".ptr");
  accept(".global");
  if (accept(".align"))
    parseNumber();
  kernel.parameters.push_back({declare(std::string(next()), true), isPointer});
  if (kernel.parameters.size() * sizeof(uint64_t) > kMostBytes)
    fail("too many parameters");
}

void Parser::parseRegisters() {
  bool isWide = next().ends_with("64");
  do {
    std::string name(next());
    if (!accept("<")) {
      declare(name, isWide);
      continue;
    }
    for (uint64_t i = 0, count = parseNumber(); i < count; ++i)
      declare(name + std::to_string(i), isWide);
    expect(">");
  } while (accept(","));
  expect(";");
}

void Parser::parseArray() {
  expect(".align");
  uint32_t alignment = parseNumber();
  uint32_t bytes = toNumber(next().substr(std::size("b"))) / 8;
  std::string_view name = next();
  if (accept("[")) {
    bytes *= parseNumber();
    expect("]");
  }
  arrays[name] = {bytes, alignment};
  expect(";");
}

/// An array gets just the alignment that it asks for, and a gap before it.
void Parser::placeArray(std::string_view name) {
  constexpr uint32_t kMostBytes = 48 << 10, kGap = 1024;
  auto [bytes, alignment] = arrays.at(name);
  sharedBytes += bytes;
  if (sharedBytes > kMostBytes)
    fail("too much shared memory");
  uint32_t end = kernel.arrays.empty() ? 0 : kernel.arrays.back().end;
  uint32_t start = (end / kGap + 2) * kGap + alignment;
  kernel.arrays.push_back({start, start + bytes});
  names[std::string(name)] = {getLiteral(start), true};
}

Parser::Name Parser::parseValue() {
  if (peek() == "-" || std::isdigit(rest[0]))
    return {getLiteral(parseNumber()), false};
  std::string name(next());
  if (!names.contains(name) && arrays.contains(name))
    placeArray(name);
  if (!names.contains(name))
    fail("unknown name '" + name + "'");
  return names[name];
}

void Parser::parseOperands(Instruction &instruction) {
  int32_t *offset = &instruction.offset;
  while (!accept(";")) {
    if (accept(",") || accept("|") || accept("{") || accept("}"))
      continue;
    bool isAddress = accept("[");
    Name value = parseValue();
    if (instruction.operands.empty())
      instruction.hasWideResult = value.isWide;
    instruction.operands.push_back(value.place);
    if (!isAddress)
      continue;
    *offset = accept("+") ? static_cast<int32_t>(parseNumber()) : 0;
    offset = &instruction.secondOffset;
    expect("]");
  }
}

void Parser::decode(Opcode opcode, Instruction &instruction) const {
  if (opcode.name == "bra") {
    opcode.take("uni");
    instruction.flow = Flow::Branch;
  } else if (opcode.name == "ret") {
    instruction.flow = Flow::Exit;
  } else if (opcode.name == "bar" && opcode.take("sync")) {
    instruction.flow = Flow::Barrier;
  } else {
    auto decoder =
        opcode.name == "wmma"  ? decodeMatrix
        : opcode.name == "cvt" ? decodeConversion
        : opcode.name == "ld" || opcode.name == "st" || opcode.name == "cp"
            ? decodeAccess
            : decodeArithmetic;
    instruction.step = decoder(opcode, instruction);
    if (!instruction.step)
      fail("unknown instruction");
  }
  if (!opcode.modifiers.empty())
    fail("unknown instruction");
  if (opcode.since > architecture)
    fail("the instruction needs sm_" + std::to_string(opcode.since));
}

void Parser::parseStatement() {
  Instruction instruction;
  instruction.text = rest.substr(0, rest.find(';'));
  if (accept("@")) {
    instruction.isGuardNegated = accept("!");
    instruction.guard = parseValue().place;
  }
  std::string_view word = next();
  if (accept(":")) {
    labels[word] = kernel.instructions.size();
    return;
  }
  whereabouts.instruction = instruction.text;
  Opcode opcode = split(word);
  if (opcode.name == "bra")
    branches.emplace_back(kernel.instructions.size(), next());
  parseOperands(instruction);
  decode(opcode, instruction);
  whereabouts.instruction = {};
  kernel.instructions.push_back(std::move(instruction));
}

void Parser::parseKernel() {
  kernel = {std::string(whereabouts.kernel = next())};
  sharedBytes = 0;
  names = {{"%tid.x", {kThreadNumber, false}},
           {"%ctaid.x", {kBlockNumber, false}}};
  declare("_", false);
  labels.clear();
  branches.clear();
  for (expect("("); !accept(")"); accept(","))
    parseParameter();
  while (!accept("{")) {
    if (accept(".maxntid") || accept(".reqntid")) {
      for (kernel.threads = parseNumber(); accept(",");)
        kernel.threads *= parseNumber();
    } else {
      expect(".minnctapersm");
      parseNumber();
    }
  }
  for (int depth = 1; depth > 0;) {
    if (accept("{"))
      ++depth;
    else if (accept("}"))
      --depth;
    else if (accept(".reg"))
      parseRegisters();
    else if (accept(".shared"))
      parseArray();
    else if (accept(".pragma"))
      rest.remove_prefix(rest.find(';') + 1);
    else
      parseStatement();
  }
  kernel.instructions.push_back({.flow = Flow::Exit});
  for (auto [branch, label] : branches) {
    if (!labels.contains(label))
      fail("unknown label '" + std::string(label) + "'");
    kernel.instructions[branch].detail = labels[label];
  }
  markMainLoops(kernel.instructions);
  whereabouts = {};
}

std::vector<Kernel> Parser::parseModule() {
  expect(".version");
  next();
  expect(".target");
  architecture = std::stoi(std::string(next().substr(std::size("sm"))));
  expect(".address_size");
  expect("64");
  std::vector<Kernel> kernels;
  while (!peek().empty()) {
    if (accept(".shared")) {
      parseArray();
      continue;
    }
    expect(".visible");
    expect(".entry");
    parseKernel();
    kernels.push_back(std::move(kernel));
  }
  return kernels;
}

std::vector<Kernel> simulator::parsePtx(std::string_view text) {
  return Parser(text).parseModule();
}
