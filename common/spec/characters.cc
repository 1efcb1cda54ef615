#include "common/spec/characters.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <cstdint>

#include "common/base/printable.h"
#include "common/base/text.h"

namespace vastcdc {
namespace {

// `finder` has one group, which matches one character.
std::optional<std::string> FindCharacter(
    std::string_view text, const RE2& finder,
    std::string_view remedy = "Remove it, or type its plain ASCII form") {
  std::string found;
  if (!RE2::PartialMatch({text.data(), text.size()}, finder, &found)) return std::nullopt;
  if (!IsUtf8(found)) return std::nullopt;  // RE2 also matches surrogates and overlong forms.
  const auto byte = [&](std::size_t i) { return static_cast<std::uint8_t>(found[i]); };
  std::uint32_t code = found.size() == 1 ? byte(0) : byte(0) & (0x7FU >> found.size());
  for (std::size_t i = 1; i < found.size(); ++i) code = code << 6U | (byte(i) & 0x3FU);
  return fmt::format("holds the unexpected character U+{:04X} \"{}\". {}.", code,
                     EscapeControls(found), remedy);
}

}  // namespace

std::optional<std::string> UnexpectedIn(std::string_view text) {
  static const RE2 unexpected(R"(([^\x00-\x7F\pL\pM\pN\p{Ps}\p{Pe}\p{Co}]))");
  return FindCharacter(text, unexpected);
}

std::optional<std::string> UnexpectedAtEnds(std::string_view value) {
  static const RE2 first(R"(^([\pZ\p{Cf}\p{Pi}\p{Pf}]))");
  static const RE2 last(R"(([\pZ\p{Cf}\p{Pi}\p{Pf}])$)");
  const auto found = FindCharacter(Trim(value), first);
  return found ? found : FindCharacter(Trim(value), last);
}

std::optional<std::string> UnexpectedInYaml(std::string_view yaml, const std::string& file) {
  static const RE2 lone_return(R"((\r).)");
  static const RE2 bad_start(R"(^ *([\t`])\s*[^\s#])");
  if (yaml.find('\0') != yaml.npos) return std::nullopt;  // UTF-16, which only the parser reads.
  yaml = WithoutByteOrderMark(yaml);
  const bool is_json = Trim(yaml).starts_with('{');
  int number = 0;
  for (const std::string_view line : Split(yaml, '\n')) {
    ++number;
    auto found = FindCharacter(line, lone_return, "End lines with LF or CRLF");
    if (!found && !is_json) found = FindCharacter(line, bad_start, "Remove it; indent with spaces");
    if (!found) found = UnexpectedIn(line.substr(0, line.find_first_of(":#")));
    if (found) return fmt::format("{}:{}: this line {}", file, number, *found);
  }
  return std::nullopt;
}

std::string_view WithoutByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\uFEFF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

}  // namespace vastcdc
