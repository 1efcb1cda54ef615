#include "worker/format/ddl/mysql_table.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "common/base/text.h"
#include "worker/format/canal/canal_cells.h"
#include "worker/model/value_text.h"

namespace vastcdc::ddl {
namespace {

// MySQL's limits. Those of text are in characters of four bytes.
constexpr int kLongestChar = 255;
constexpr int kLongestVarchar = 4000;  // A row has room for four of these.
constexpr int kRowBytes = 65535;
constexpr int kMostBytesOfOtherTypes = 32;
constexpr std::size_t kLongestKey = 760;
constexpr std::size_t kMostKeyParts = 16;
constexpr int kMostDigits = 65;
constexpr int kLargestScale = 30;

std::string WithEscapedLabels(std::string type) {
  RE2::GlobalReplace(&type, R"(\\)", R"(\\\\)");
  return type;
}

// Canal's messages name types that MySQL would refuse, or in which it would round the values.
std::string StorableType(const ColumnType& type, const std::string& shown) {
  using enum TypeKind;
  if (shown != CanalTypeOf(type).mysql_type) return shown;  // The manifest gave it.
  if (type.is_mysql) return WithEscapedLabels(shown);
  const bool has_clock = type.kind == kTime || type.kind == kTimeWithZone ||
                         type.kind == kTimestamp || type.kind == kTimestampWithZone;
  if (has_clock && !type.precision) return shown + "(6)";
  if ((type.kind == kChar && type.length > kLongestChar) ||
      (type.kind == kVarchar && type.length > kLongestVarchar)) {
    return "longtext";
  }
  if (type.kind == kDecimal && (type.precision > kMostDigits || type.scale > kLargestScale)) {
    return fmt::format("decimal({},{})", kMostDigits,
                       std::clamp(type.scale.value_or(0), 0, kLargestScale));
  }
  return WithEscapedLabels(shown);
}

bool IsLarge(std::string_view type) { return type.ends_with("text") || type.ends_with("blob"); }

// The n of a binary(n) or varbinary(n), and otherwise zero.
int BinaryLength(const std::string& type) {
  static const RE2 binary(R"((?:var)?binary\((\d+)\))");
  int length = 0;
  return RE2::FullMatch(type, binary, &length) ? length : 0;
}

// The most characters that a key can take of a large type.
int LongestPrefix(std::string_view type) {
  if (type == "tinytext") return kLongestChar / 4;
  return type == "tinyblob" ? kLongestChar : static_cast<int>(kLongestKey);
}

// MySQL has no plain index on these.
bool IsUnindexable(const ColumnType& source, std::string_view type) {
  const bool is_bytes = IsLarge(type) || Contains(type, "binary");
  return type == "json" || (source.is_mysql && source.kind == TypeKind::kBareBytes && !is_bytes);
}

// The value's text, for a literal with any casts.
std::optional<std::string> ConstantOf(const std::string& sql) {
  static const RE2 literal(
      R"re(\(?(?:'((?:[^']|'')*)'|(-?[0-9.]+|true|false))\)?(?:::[\w ".]+(?:\([0-9,]+\))?[\w ]*)?)re");
  std::string quoted;
  std::string bare;
  if (!RE2::FullMatch(sql, literal, &quoted, &bare)) return std::nullopt;
  if (bare == "true" || bare == "false") return bare.substr(0, 1);
  RE2::GlobalReplace(&quoted, "''", "'");
  return quoted + bare;
}

// What a backslash means depends on the session's SQL mode.
std::string Literal(std::string_view text) {
  return Contains(text, "\\") ? fmt::format("_utf8mb4 X'{}'", ToHex(text)) : Quote(text, '\'');
}

}  // namespace

std::string QuoteName(std::string_view name) { return Quote(name, '`'); }

MysqlTable::MysqlTable(const SchemaChange::Version& version, const CanalSpec& spec)
    : version_(version), canal_(CanalColumnsOf(version.plan, spec)) {
  for (std::size_t i = 0; i < canal_.size(); ++i) {
    types_.push_back(StorableType(columns()[i].type, canal_[i].type().mysql_type));
    if (types_[i] == "json" && InKey(i)) types_[i] = "longtext";
  }
  // The key's columns have the first claim on the row's room.
  int room = kRowBytes - kMostBytesOfOtherTypes * static_cast<int>(types_.size());
  for (const std::string& type : types_) room -= BinaryLength(type);
  for (const bool in_key : {true, false}) {
    for (std::size_t i = 0; i < types_.size(); ++i) {
      if (InKey(i) != in_key || !Contains(types_[i], "char(")) continue;
      const int bytes = 4 * columns()[i].type.length.value_or(0);
      if (bytes == 0) continue;
      bytes <= room ? void(room -= bytes) : void(types_[i] = "longtext");
    }
  }
}

std::optional<std::size_t> MysqlTable::Find(std::int32_t number) const {
  const auto found = std::ranges::find(columns(), number, &Column::number);
  if (found == columns().end()) return std::nullopt;
  return found - columns().begin();
}

bool MysqlTable::InKey(std::size_t column) const {
  return std::ranges::count(plan().identity, column) > 0;
}

std::string MysqlTable::Define(std::size_t column) const {
  return fmt::format("{} {} {}", QuoteName(columns()[column].name), types_[column],
                     InKey(column) ? "NOT NULL" : "NULL");
}

std::string MysqlTable::DefaultOf(std::size_t column, const TimeZone& zone) const {
  const ColumnType& type = columns()[column].type;
  const std::optional<std::string> text = ConstantOf(columns()[column].default_sql);
  const std::string& name = types_[column];
  const bool is_bytes =
      name.ends_with("blob") || (type.is_mysql && type.kind == TypeKind::kBareBytes);
  if (!text || !FitsType(type, *text) || is_bytes || name.starts_with("bit")) {
    return "";
  }
  if (name.starts_with("enum") || name.starts_with("set")) return Literal(*text);
  std::string json;
  std::string scratch;
  canal_[column].AppendValue(json, *text, zone);
  const std::string literal = Literal(PlainText(json, scratch));
  // MySQL takes a default for these only as an expression.
  return IsLarge(name) || name == "json" ? "(" + literal + ")" : literal;
}

std::string MysqlTable::KeyParts(std::span<const std::size_t> columns) const {
  // In characters of four bytes.
  const auto length = [&](std::size_t i) {
    if (IsLarge(types_[i])) return kRowBytes;
    return Contains(types_[i], "char(") ? this->columns()[i].type.length.value_or(0)
                                        : BinaryLength(types_[i]);
  };
  // A prefix makes keys collide, so a key of MySQL's that fits stays whole.
  std::size_t total = 0;
  for (const std::size_t i : columns) total += std::max(length(i), kMostBytesOfOtherTypes / 4);
  std::vector<std::string> parts;
  for (const std::size_t i : columns) {
    const Column& column = this->columns()[i];
    const int share =
        std::min(static_cast<int>(kLongestKey / columns.size()), LongestPrefix(types_[i]));
    const bool is_long = length(i) > share && (!column.type.is_mysql || total > kLongestKey);
    parts.push_back(QuoteName(column.name) + (is_long ? fmt::format("({})", share) : ""));
  }
  return parts.empty() ? "" : fmt::format("({})", Join(parts, ", "));
}

std::vector<std::size_t> MysqlTable::ColumnsOf(const TableIndex& index) const {
  std::vector<std::size_t> places;
  for (const std::int32_t number : index.columns) {
    const std::optional<std::size_t> place = Find(number);
    if (!place || IsUnindexable(columns()[*place].type, types_[*place])) return {};
    if (std::ranges::count(places, *place) == 0) places.push_back(*place);
  }
  if (places.size() > kMostKeyParts) places.resize(kMostKeyParts);
  return places;
}

}  // namespace vastcdc::ddl
