#include "worker/format/debezium/mysql_default.h"

#include <fmt/core.h>

#include <set>

#include "common/base/text.h"
#include "worker/model/value_text.h"

namespace vastcdc::debezium {
namespace {

constexpr std::string_view kEpochText = "1970-01-01 00:00:00";

// A key's schema decides its partition, so a quote within stays doubled, as in Debezium.
std::string_view BetweenQuotes(std::string_view sql) {
  const std::size_t start = sql.find('\'') + 1;
  return sql.substr(start, sql.size() - start - 1);
}

}  // namespace

std::optional<std::string> MysqlDefaultOf(const Column& column) {
  static const std::set<std::string_view> present{"current_timestamp", "now", "localtime",
                                                  "localtimestamp"};
  const std::string_view sql = column.default_sql;
  if (present.contains(sql)) return std::string(kEpochText);
  if (sql == "true" || sql == "false") return std::string(sql);
  if (sql.starts_with('\'') || sql.starts_with("b'")) return std::string(BetweenQuotes(sql));
  if (sql.starts_with("x'") || sql.starts_with("0x")) {
    return FromHex(sql.starts_with('x') ? BetweenQuotes(sql) : sql.substr(2));
  }
  if (!ParseFloat<double>(sql)) return std::nullopt;
  const auto number = ParseInteger<std::uint64_t>(sql);
  if (number && column.type.kind == TypeKind::kBits) return fmt::format("{:b}", *number);
  return std::string(sql);
}

std::optional<std::string> MysqlDefaultText(const Column& column) {
  using enum TypeKind;
  constexpr std::string_view kZeroDay = "0000-00-00";
  std::optional<std::string> text = MysqlDefaultOf(column);
  const TypeKind kind = column.type.kind;
  if (column.default_sql == "true") return "1";
  if (column.default_sql == "false") return "0";
  if (!text || (kind != kDate && kind != kTimestamp && kind != kTimestampWithZone)) return text;
  // A TIMESTAMP's range starts one second later.
  if (*text == "0" || (kind == kTimestampWithZone && *text == kEpochText)) text = kZeroDay;
  if (kind == kDate) return text;
  if (text->size() == kZeroDay.size()) *text += " 00:00:00";
  return kind == kTimestamp ? *text : *text + "+00";
}

}  // namespace vastcdc::debezium
