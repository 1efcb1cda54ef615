#include "worker/source/postgres/decoding/character_map.h"

#include <set>
#include <vector>

#include "common/base/text.h"

namespace vastcdc::postgres {
namespace {

// GB18030 has over a million.
constexpr std::size_t kMostKnownCharacters = 100'000;

bool IsAsciiByte(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

std::uint32_t CodeOf(std::string_view character) {
  std::uint32_t code = 0;
  for (const char byte : character) code = code << 8U | static_cast<unsigned char>(byte);
  return code;
}

}  // namespace

CharacterMap::CharacterMap(std::string_view encoding, Ask ask)
    : family_(FamilyOf(encoding)), ask_(std::move(ask)) {}

CharacterMap::Family CharacterMap::FamilyOf(std::string_view encoding) {
  if (encoding.starts_with("GB18030")) return Family::kGb18030;
  if (encoding == "EUC_TW") return Family::kEucTw;
  if (encoding.starts_with("EUC_")) return Family::kEuc;
  return Contains(encoding, "GBK") ? Family::kTwoBytes : Family::kOneByte;
}

std::optional<std::string_view> CharacterMap::Convert(std::string_view text) {
  if (ConvertKnown(text) || (Learn(text) && ConvertKnown(text))) return buffer_;
  return std::nullopt;
}

// It is short of its bytes if `rest` is.
std::string_view CharacterMap::TakeCharacter(std::string_view& rest) const {
  const char lead = rest.front();
  std::size_t size = IsAsciiByte(lead) || family_ == Family::kOneByte ? 1 : 2;
  if (size == 2 && family_ == Family::kGb18030 && rest.size() > 1 && IsDigit(rest[1])) size = 4;
  if (lead == '\x8E' && family_ == Family::kEucTw) size = 4;
  if (lead == '\x8F' && (family_ == Family::kEuc || family_ == Family::kEucTw)) size = 3;
  const std::string_view character = rest.substr(0, size);
  rest.remove_prefix(character.size());
  return character;
}

bool CharacterMap::ConvertKnown(std::string_view text) {
  buffer_.clear();
  while (!text.empty()) {
    const std::string_view character = TakeCharacter(text);
    if (IsAsciiByte(character.front())) {
      buffer_ += character.front();
      continue;
    }
    const auto found = known_.find(CodeOf(character));
    if (found == known_.end()) return false;
    buffer_ += found->second;
  }
  return true;
}

// One question for all that are new, a line each.
bool CharacterMap::Learn(std::string_view text) {
  if (known_.size() > kMostKnownCharacters) known_.clear();
  std::set<std::string_view> unknown;
  while (!text.empty()) {
    const std::string_view character = TakeCharacter(text);
    if (IsAsciiByte(character.front()) || known_.contains(CodeOf(character))) continue;
    unknown.insert(character);
  }
  const std::vector<std::string> asked(unknown.begin(), unknown.end());
  const std::optional<std::string> answer = ask_(Join(asked, "\n"));
  if (!answer) return false;
  const std::vector<std::string_view> lines = Split(*answer, '\n');
  if (lines.size() != asked.size()) return false;
  for (std::size_t i = 0; i < asked.size(); ++i) known_.emplace(CodeOf(asked[i]), lines[i]);
  return true;
}

}  // namespace vastcdc::postgres
