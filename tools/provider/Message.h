//===- Message.h - Writing protobuf's wire format ---------------*- C++ -*-===//
//
// The host has a protobuf of its own, which no other may meet.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_TOOLS_PROVIDER_MESSAGE_H
#define RELAYOUT_TOOLS_PROVIDER_MESSAGE_H

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace relayout::provider {

/// A field that is added again repeats, and two messages in a row are merged.
class Message {
public:
  Message &add(int field, int64_t number) {
    addVarint(field << 3);
    addVarint(number);
    return *this;
  }
  Message &addFloat(int field, float number) {
    addVarint(field << 3 | 5);
    for (int shift = 0; shift < 32; shift += 8)
      bytes += static_cast<char>(std::bit_cast<uint32_t>(number) >> shift);
    return *this;
  }
  Message &add(int field, std::string_view text) {
    addVarint(field << 3 | 2);
    addVarint(text.size());
    bytes += text;
    return *this;
  }
  Message &add(int field, const Message &inner) {
    return add(field, inner.bytes);
  }

  std::string bytes;

private:
  void addVarint(uint64_t number) {
    for (; number >= 0x80; number >>= 7)
      bytes += static_cast<char>(number | 0x80);
    bytes += static_cast<char>(number);
  }
};

} // namespace relayout::provider

#endif // RELAYOUT_TOOLS_PROVIDER_MESSAGE_H
