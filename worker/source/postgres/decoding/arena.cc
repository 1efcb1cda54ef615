#include "worker/source/postgres/decoding/arena.h"

#include "common/base/error.h"
#include "worker/model/value_text.h"

namespace vastcdc::postgres {

void Arena::Reset(std::size_t message_bytes) {
  if (text_.capacity() > 2 * kLargestKeptMessage) std::string().swap(text_);
  text_.clear();
  text_.reserve(2 * message_bytes);
}

std::string_view Arena::TakeQuoted(std::string_view& rest) {
  const char mark = rest.front();
  const std::size_t start = text_.size();
  for (rest.remove_prefix(1);;) {
    const std::size_t end = rest.find(mark);
    if (end == std::string_view::npos) throw Error(kBadMessage, "the plugin left a quote open");
    const bool doubled = end + 1 < rest.size() && rest[end + 1] == mark;
    const std::string_view part = rest.substr(0, doubled ? end + 1 : end);
    rest.remove_prefix(part.size() + 1);
    if (!doubled && text_.size() == start) return part;
    Claim(part.size());
    text_ += part;
    if (!doubled) return From(start);
  }
}

std::string_view Arena::TakeName(std::string_view& rest) {
  // A MySQL-compatible database may use backticks.
  if (rest.starts_with('"') || rest.starts_with('`')) return TakeQuoted(rest);
  const std::string_view name = rest.substr(0, rest.find_first_of(".,:"));
  rest.remove_prefix(name.size());
  return name;
}

std::string_view Arena::Name(std::string_view text) {
  return text.starts_with('"') || text.starts_with('`') ? TakeQuoted(text) : text;
}

std::string_view Arena::Concatenate(std::string_view first, std::string_view second) {
  const std::size_t start = Claim(first.size() + second.size());
  text_.append(first).append(second);
  return From(start);
}

std::string_view Arena::Narrow(std::string_view text) {
  const std::size_t start = text_.size();
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned byte = static_cast<unsigned char>(text[i]);
    if (byte >= 0x80) {
      if (byte > 0xC3 || ++i == text.size()) {
        throw Error(kBadMessage, "the plugin escaped a character that is not ASCII");
      }
      byte = (byte << 6U) | (static_cast<unsigned char>(text[i]) & 0x3FU);
    }
    Claim(1);
    text_ += static_cast<char>(byte);
  }
  return From(start);
}

// Growing would move the texts that have been handed out.
std::size_t Arena::Claim(std::size_t bytes) const {
  if (bytes > text_.capacity() - text_.size()) {
    throw Error(kInternalError, "a message outgrew the room for its texts");
  }
  return text_.size();
}

std::string_view Arena::From(std::size_t start) const {
  return std::string_view(text_).substr(start);
}

WallTime ParseCommitTime(std::string_view text) {
  constexpr std::size_t kDigits = 6;
  const std::optional<Timestamp> parsed = ParseTimestamp(text, Zoned::kYes);
  if (!parsed || parsed->date.year < 1 || parsed->date.year > 9999 || parsed->date.day == 0) {
    throw Error(kBadMessage, "a commit's time cannot be read");
  }
  const auto& [date, time] = *parsed;
  std::int64_t micros = 0;
  for (std::size_t i = 0; i < kDigits; ++i) {
    micros = micros * 10 + (i < time.fraction.size() ? time.fraction[i] - '0' : 0);
  }
  const std::chrono::sys_days day(std::chrono::year(date.year) / date.month / date.day);
  return day + time.seconds - time.offset.value_or(0s) + std::chrono::microseconds(micros);
}

}  // namespace vastcdc::postgres
