#include "worker/source/mysql/decoding/gtid_set.h"

#include <algorithm>

#include "common/base/text.h"
#include "worker/source/mysql/decoding/fields.h"

namespace vastcdc::mysql {
namespace {

constexpr std::size_t kUuidLength = 36;
constexpr std::size_t kLongestTag = 32;
// The first and the last byte of the count say that the set has tags.
constexpr std::uint64_t kTagged = 1ULL << 56U | 1U;

std::optional<std::string> UuidBytes(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '-');
  std::optional<std::string> bytes = FromHex(digits);
  if (!bytes || bytes->size() != 16) return std::nullopt;
  return bytes;
}

bool IsTag(std::string_view text) {
  return !text.empty() && text.size() <= kLongestTag && !IsDigit(text.front()) &&
         std::ranges::all_of(text, [](char c) { return IsAlphanumeric(c) || c == '_'; });
}

}  // namespace

std::string UuidText(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text(2 * bytes.size() + 4, '-');
  std::size_t at = 0;
  for (const char byte : bytes) {
    if (at == 8 || at == 13 || at == 18 || at == 23) ++at;
    text[at++] = kDigits[static_cast<std::uint8_t>(byte) >> 4U];
    text[at++] = kDigits[static_cast<std::uint8_t>(byte) & 15U];
  }
  return text;
}

void Gtid::AppendTo(std::string& out) const {
  if (source.empty()) {
    AppendNumber(out, domain);
    AppendNumber(out += '-', server_id);
  }
  AppendNumber(out.append(source) += source.empty() ? '-' : ':', number);
}

std::string Gtid::ToString() const {
  std::string text;
  AppendTo(text);
  return text;
}

std::optional<GtidSet> GtidSet::Parse(std::string_view text) {
  GtidSet set;
  for (const std::string_view part : Split(text, ',')) {
    if (Trim(part).empty()) continue;
    const bool is_mysql = vastcdc::Contains(part, ":");
    if (!(is_mysql ? set.ParseMysql(Trim(part)) : set.ParseMariadb(Trim(part))))
      return std::nullopt;
  }
  if (!set.ranges_.empty() && set.is_mariadb()) return std::nullopt;
  return set;
}

bool GtidSet::ParseMysql(std::string_view text) {
  const std::vector<std::string_view> parts = Split(text, ':');
  const std::optional<std::string> uuid = UuidBytes(parts.front());
  if (!uuid) return false;
  std::string source = UuidText(*uuid);
  for (const std::string_view part : std::span(parts).subspan(1)) {
    if (IsTag(part)) {
      source.replace(kUuidLength, std::string::npos, ":" + LowerAscii(part));
      continue;
    }
    const std::vector<std::string_view> bounds = Split(part, '-');
    if (bounds.empty() || bounds.size() > 2) return false;
    const auto first = ParseInteger<std::int64_t>(bounds.front());
    const auto last = ParseInteger<std::int64_t>(bounds.back());
    if (!first || !last || *first < 1 || *last < *first) return false;
    AddRange(ranges_[source], *first, static_cast<std::uint64_t>(*last) + 1);
  }
  return true;
}

bool GtidSet::ParseMariadb(std::string_view text) {
  const std::vector<std::string_view> parts = Split(text, '-');
  if (parts.size() != 3) return false;
  const auto domain = ParseInteger<std::uint32_t>(parts[0]);
  const auto server_id = ParseInteger<std::uint32_t>(parts[1]);
  const auto number = ParseInteger<std::uint64_t>(parts[2]);
  if (domain && server_id && number) Add({"", *number, *domain, *server_id});
  return domain && server_id && number;
}

GtidSet GtidSet::Decode(std::string_view bytes) {
  ByteReader in(bytes, "a GTID set");
  std::uint64_t count = ReadLittle(in, 8);
  const bool has_tags = count >> 56U != 0;
  if (has_tags) count = count << 8U >> 16U;
  GtidSet set;
  for (; count > 0; --count) {
    std::string source = UuidText(in.Take(16));
    const std::string_view tag = has_tags ? in.Take(ReadVariable(in)) : "";
    Require(tag.empty() || IsTag(tag), "a GTID with a bad tag");
    if (!tag.empty()) source.append(":").append(LowerAscii(tag));
    for (std::uint64_t ranges = ReadLittle(in, 8); ranges > 0; --ranges) {
      const std::uint64_t first = ReadLittle(in, 8);
      const std::uint64_t end = ReadLittle(in, 8);
      Require(first >= 1 && first < end && end <= 1ULL << 63U, "a bad range of GTIDs");
      AddRange(set.ranges_[source], first, end);
    }
  }
  return set;
}

void GtidSet::AddRange(Ranges& ranges, std::uint64_t first, std::uint64_t end) {
  auto next = ranges.upper_bound(first);
  const bool joins = next != ranges.begin() && std::prev(next)->second >= first;
  const auto range = joins ? std::prev(next) : ranges.emplace_hint(next, first, end);
  range->second = std::max(range->second, end);
  for (; next != ranges.end() && next->first <= range->second; next = ranges.erase(next)) {
    range->second = std::max(range->second, next->second);
  }
}

void GtidSet::Add(const Gtid& gtid) {
  if (gtid.source.empty()) {
    domains_[gtid.domain] = gtid;
  } else {
    AddRange(ranges_[gtid.source], gtid.number, gtid.number + 1);
  }
}

void GtidSet::Merge(const GtidSet& other) {
  for (const auto& [source, ranges] : other.ranges_) {
    for (const auto& [first, end] : ranges) AddRange(ranges_[source], first, end);
  }
  for (const auto& [domain, gtid] : other.domains_) {
    if (domains_[domain].number <= gtid.number) Add(gtid);
  }
}

bool GtidSet::Contains(const GtidSet& other) const {
  GtidSet both = *this;
  both.Merge(other);
  return both.ranges_ == ranges_ &&
         std::ranges::equal(both.domains_, domains_, [](const auto& a, const auto& b) {
           return a.first == b.first && a.second.number == b.second.number;
         });
}

void GtidSet::AppendTo(std::string& out) const {
  const std::size_t start = out.size();
  for (const auto& [source, ranges] : ranges_) {
    out.append(out.size() > start ? "," : "").append(source);
    for (const auto& [first, end] : ranges) {
      AppendNumber(out += ':', first);
      if (end > first + 1) AppendNumber(out += '-', end - 1);
    }
  }
  for (const auto& [domain, gtid] : domains_) {
    gtid.AppendTo(out.append(out.size() > start ? "," : ""));
  }
}

std::string GtidSet::ToString() const {
  std::string text;
  AppendTo(text);
  return text;
}

std::string GtidSet::Encode() const {
  const bool has_tags =
      std::ranges::any_of(ranges_, [](const auto& one) { return one.first.size() > kUuidLength; });
  std::string out;
  AppendLittle<std::uint64_t>(out, has_tags ? kTagged | ranges_.size() << 8U : ranges_.size());
  for (const auto& [source, ranges] : ranges_) {
    out += UuidBytes(source.substr(0, kUuidLength)).value();
    if (has_tags) {
      const std::string tag = source.substr(std::min(source.size(), kUuidLength + 1));
      (out += static_cast<char>(tag.size() << 1U)) += tag;
    }
    AppendLittle<std::uint64_t>(out, ranges.size());
    for (const auto& [first, end] : ranges) {
      AppendLittle(out, first);
      AppendLittle(out, end);
    }
  }
  return out;
}

}  // namespace vastcdc::mysql
