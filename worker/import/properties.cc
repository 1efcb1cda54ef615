#include "worker/import/properties.h"

#include <algorithm>
#include <cstdint>

#include "common/base/text.h"
#include "common/spec/characters.h"
#include "worker/import/causes.h"

namespace vastcdc::import {
namespace {

constexpr std::string_view kBlanks = " \t\f";

std::string_view SkipBlanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kBlanks), text.size()));
}

// Without its indent and its end, which is LF, CR or both.
std::string_view TakeLine(std::string_view& text) {
  const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(end);
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return SkipBlanks(line);
}

bool IsContinued(std::string_view line) {
  return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
}

void AppendUtf8(std::string& out, std::uint32_t code) {
  const unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>((more == 0 ? 0 : 0xFF80U >> more) | (code >> (6 * more)));
  for (unsigned n = more; n-- > 0;) out += static_cast<char>(0x80U | ((code >> (6 * n)) & 0x3FU));
}

// Takes the four digits after a \u.
std::uint32_t TakeCodeUnit(std::string_view& text, const std::string& place) {
  const auto unit = ParseInteger<std::uint16_t>(text.substr(0, 4), 16);
  if (!unit || text.size() < 4) {
    throw Error(kBadCanalSetting, "{} has a \\u without four hex digits", place);
  }
  text.remove_prefix(4);
  return *unit;
}

std::string Unescape(std::string_view text, const std::string& place) {
  constexpr std::string_view kNames = "tnrf";
  constexpr std::string_view kNamed = "\t\n\r\f";
  std::string out;
  while (!text.empty()) {
    const bool escaped = text.starts_with('\\') && text.size() > 1;
    const char c = text[escaped ? 1 : 0];
    text.remove_prefix(escaped ? 2 : 1);
    if (!escaped || c != 'u') {
      out += escaped && kNames.find(c) != std::string_view::npos ? kNamed[kNames.find(c)] : c;
      continue;
    }
    std::uint32_t code = TakeCodeUnit(text, place);
    if (code >> 10U == 0xD800 >> 10U && text.starts_with("\\u")) {
      text.remove_prefix(2);
      code = 0x10000 + ((code & 0x3FFU) << 10U) + (TakeCodeUnit(text, place) & 0x3FFU);
    }
    AppendUtf8(out, code);
  }
  return out;
}

void AddProperty(std::string_view line, const std::string& place, Properties& properties) {
  std::size_t end = 0;
  while (end < line.size() && !Contains("=: \t\f", line.substr(end, 1))) {
    end += line[end] == '\\' ? 2 : 1;
  }
  std::string_view value = SkipBlanks(line.substr(std::min(end, line.size())));
  if (value.starts_with('=') || value.starts_with(':')) value = SkipBlanks(value.substr(1));
  properties[Unescape(line.substr(0, end), place)] = {
      Unescape(value, place), place,
      std::ranges::any_of(value, [](char c) { return (c & 0x80) != 0; })};
}

}  // namespace

Properties ParseProperties(std::string_view text, const std::string& file) {
  if (text.find('\0') != std::string_view::npos) {
    throw Error(kCanalFileUnusable, "{} is not text, or is in UTF-16 and must be saved as UTF-8",
                file);
  }
  text = WithoutByteOrderMark(text);
  Properties properties;
  for (int number = 1; !text.empty(); ++number) {
    std::string_view part = TakeLine(text);
    // A comment is never continued, so a GBK character that ends in a backslash does no harm.
    if (part.empty() || part.starts_with('#') || part.starts_with('!')) continue;
    const std::string place = fmt::format("{}:{}", file, number);
    std::string line;
    for (; IsContinued(part); part = TakeLine(text), ++number) {
      line += part.substr(0, part.size() - 1);
    }
    AddProperty(line.append(part), place, properties);
  }
  return properties;
}

}  // namespace vastcdc::import
