//===- Plan.h - How a part is joined to its graph ---------------*- C++ -*-===//
//
// `relayout partition` writes a plan for the provider to read, and an EPContext
// model stores it. Both ends use this file, which needs only the C++ library.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_TOOLS_PROVIDER_PLAN_H
#define RELAYOUT_TOOLS_PROVIDER_PLAN_H

#include <iomanip>
#include <iostream>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

namespace relayout::provider {

/// The fields are those of `nn::OnnxPart`.
struct Plan {
  struct Input {
    auto fields() { return std::tie(value, rank, element); }

    std::string value;
    int64_t rank;
    /// -1 if the part takes the value itself.
    int64_t element;
  };
  struct Assumption {
    auto fields() { return std::tie(value, size, offset, bytes); }

    std::string value;
    int64_t size, offset;
    std::string bytes;
  };
  auto fields() {
    return std::tie(label, nodes, inputs, outputs, assumptions, isStatic);
  }

  /// What the log calls the part.
  std::string label;
  std::vector<int64_t> nodes;
  std::vector<Input> inputs;
  std::vector<std::string> outputs;
  std::vector<Assumption> assumptions;
  bool isStatic;
};

/// The path of a part's files, less `.onnx` and `.plan`.
inline std::string getPartStem(const std::string &model, size_t number) {
  return model + "." + std::to_string(number);
}

/// Writes a number, a string, a list or a struct with `fields`, as words.
template <typename T>
void write(std::ostream &stream, T &value) {
  if constexpr (std::is_arithmetic_v<T>) {
    stream << std::to_string(value) << ' ';
  } else if constexpr (std::is_same_v<T, std::string>) {
    stream << std::quoted(value) << ' ';
  } else if constexpr (requires { value.fields(); }) {
    std::apply([&](auto &...field) { (write(stream, field), ...); },
               value.fields());
  } else {
    stream << std::to_string(value.size()) << ' ';
    for (auto &element : value)
      write(stream, element);
  }
}

/// Bad text fails the stream.
template <typename T>
void read(std::istream &stream, T &value) {
  if constexpr (std::is_arithmetic_v<T>) {
    stream >> value;
  } else if constexpr (std::is_same_v<T, std::string>) {
    stream >> std::quoted(value);
  } else if constexpr (requires { value.fields(); }) {
    std::apply([&](auto &...field) { (read(stream, field), ...); },
               value.fields());
  } else {
    size_t count = 0;
    for (stream >> count; count > 0 && stream; --count)
      read(stream, value.emplace_back());
  }
}

} // namespace relayout::provider

#endif // RELAYOUT_TOOLS_PROVIDER_PLAN_H
