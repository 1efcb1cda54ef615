#include "worker/model/json_text.h"

#include <cstdint>
#include <cstring>

namespace vastcdc {
namespace {

using Word = std::uint64_t;

bool NeedsEscape(char c) { return static_cast<std::uint8_t>(c) < 0x20 || c == '"' || c == '\\'; }

// NeedsEscape for eight bytes at once. Subtracting from a smaller byte borrows its high bit, and
// the XORs turn a quote or a backslash into zero. `~word` rules out the bytes of wide characters.
bool AnyNeedsEscape(Word word) {
  constexpr Word kEach = 0x0101010101010101;
  const Word control = word - kEach * 0x20;
  const Word quote = (word ^ (kEach * '"')) - kEach;
  const Word backslash = (word ^ (kEach * '\\')) - kEach;
  return ((control | quote | backslash) & ~word & (kEach * 0x80)) != 0;
}

// How many bytes at the start of `text` can be copied as they are.
std::size_t PlainLength(std::string_view text) {
  std::size_t length = 0;
  for (Word word = 0; length + sizeof word <= text.size(); length += sizeof word) {
    std::memcpy(&word, &text[length], sizeof word);
    if (AnyNeedsEscape(word)) break;
  }
  while (length < text.size() && !NeedsEscape(text[length])) ++length;
  return length;
}

void AppendEscape(std::string& out, char c) {
  constexpr std::string_view kNamed = "\"\\\n\r\t\b\f";
  constexpr std::string_view kNames = "\"\\nrtbf";
  constexpr std::string_view kDigits = "0123456789abcdef";
  if (const std::size_t index = kNamed.find(c); index != kNamed.npos) {
    out += {'\\', kNames[index]};
  } else {
    out += {'\\', 'u', '0', '0', kDigits[c / 16], kDigits[c % 16]};
  }
}

}  // namespace

void AppendJsonString(std::string& out, std::string_view text) {
  out += '"';
  while (true) {
    const std::size_t plain = PlainLength(text);
    out += text.substr(0, plain);
    if (plain == text.size()) break;
    AppendEscape(out, text[plain]);
    text.remove_prefix(plain + 1);
  }
  out += '"';
}

void AppendJsonLatin1(std::string& out, char byte) {
  if (const auto code = static_cast<std::uint8_t>(byte); code >= 0x80) {
    out += static_cast<char>(0xC0U | (code >> 6U));
    out += static_cast<char>(0x80U | (code & 0x3FU));
  } else if (NeedsEscape(byte)) {
    AppendEscape(out, byte);
  } else {
    out += byte;
  }
}

}  // namespace vastcdc
