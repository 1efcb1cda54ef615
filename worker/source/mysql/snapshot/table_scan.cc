#include "worker/source/mysql/snapshot/table_scan.h"

#include <algorithm>

#include "common/base/text.h"
#include "worker/model/value_text.h"
#include "worker/source/mysql/decoding/row_builder.h"

namespace vastcdc::mysql {
namespace {

// The binlog has these values, whatever the server would print.
std::string ExpressionOf(const ColumnSpec& column) {
  const std::string name = QuoteName(column.name);
  // clang-format off
  switch (column.facts().family) {
    case Family::kFloat: case Family::kDouble: return name + " + 0e0";
    case Family::kBit: case Family::kEnum: case Family::kSet: case Family::kYear:
      return fmt::format("CAST({} AS UNSIGNED)", name);
    case Family::kUuid: case Family::kAddress: return fmt::format("CAST({} AS BINARY)", name);
    default: return column.zerofill ? name + " + 0" : name;
  }
  // clang-format on
}

std::vector<const ColumnSpec*> KeyOf(const CatalogTable& table) {
  std::vector<const ColumnSpec*> key;
  for (const std::size_t i : table.definition->schema->key) key.push_back(&table.spec.columns[i]);
  return key;
}

// A bound begins with this, so that it is not compared in another order than it was read in.
std::string KeyDigest(const CatalogTable& table) {
  std::string text;
  for (const ColumnSpec* column : KeyOf(table)) {
    text += fmt::format("{} {} {} {};", column->number, column->type, column->charset,
                        Join(column->arguments, ","));
  }
  return fmt::format("{:x}", ShortDigest(text));
}

// Of a value as a query gives it. Nothing if it cannot be one.
std::optional<std::string> LiteralOf(const ColumnSpec& column, std::string_view value) {
  const Family family = column.facts().family;
  if (family == Family::kText) return TextLiteral(value, column.charset);
  if (family == Family::kBytes || family == Family::kUuid || family == Family::kAddress) {
    return fmt::format("X'{}'", ToHex(value));
  }
  if (family >= Family::kDate && family <= Family::kTimestamp) return TextLiteral(value);
  if (!ParseFloat<double>(value)) return std::nullopt;
  const bool is_float = family == Family::kFloat || family == Family::kDouble;
  return std::string(value) + (is_float && !Contains(value, "e") ? "e0" : "");
}

// For the rows after a bound, which may have only the first columns of the key. Spelled out, since
// older servers use no index to compare rows.
std::optional<std::string> After(const CatalogTable& table, const std::string& bound,
                                 bool negated) {
  const std::vector<std::string_view> parts = Split(bound, ':');
  const std::vector<const ColumnSpec*> key = KeyOf(table);
  if (parts.size() < 2 || parts.size() > key.size() + 1 || parts[0] != KeyDigest(table)) {
    return std::nullopt;
  }
  std::vector<std::string> cases;
  std::string equal;
  for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
    const std::optional<std::string> value = FromHex(parts[i + 1]);
    const std::optional<std::string> literal = value ? LiteralOf(*key[i], *value) : std::nullopt;
    if (!literal) return std::nullopt;
    const std::string name = QuoteName(key[i]->name);
    const char* sign = !negated ? ">" : i + 2 == parts.size() ? "<=" : "<";
    cases.push_back(fmt::format("({}{} {} {})", equal, name, sign, *literal));
    equal += fmt::format("{} = {} AND ", name, *literal);
  }
  return fmt::format("({})", Join(cases, " OR "));
}

class QueryScan : public TableScan {
 public:
  QueryScan(Connection& session, const CatalogTable& table, const std::string& sql)
      : session_(session), table_(table), schema_(*table.definition->schema) {
    for (const ColumnSpec& column : table.spec.columns) plans_.emplace_back(column, charsets_);
    last_key_.resize(schema_.key.size());
    session_.StartQuery(sql);
  }

  std::size_t Read(std::size_t count, const std::function<void(const Change&)>& take) override {
    std::size_t rows = 0;
    for (RawRow raw; rows < count && !(raw = session_.NextRow()).empty(); ++rows) {
      row_.Begin();
      for (std::size_t i = 0; i < plans_.size(); ++i)
        raw[i] ? Add(plans_[i], *raw[i]) : row_.AddNull();
      for (std::size_t i = 0; i < last_key_.size(); ++i)
        last_key_[i] = raw[schema_.key[i]].value_or("");
      Change change{.schema = &schema_};
      change.after = row_.Finish(change);
      take(change);
    }
    return rows;
  }

  [[nodiscard]] std::string last_key() const override {
    if (last_key_.empty()) return "";
    std::string bound = KeyDigest(table_);
    for (const std::string& value : last_key_) AppendHex(bound += ':', value);
    return bound;
  }

 private:
  void Add(const ColumnPlan& column, std::string_view text) {
    const Family family = column.facts.family;
    if (family == Family::kFloat || family == Family::kDouble) {
      const std::optional<double> number = ParseFloat<double>(text);
      if (!number) row_.Fail(RowError::kValue);
      family == Family::kFloat ? row_.AppendFloat(static_cast<float>(number.value_or(0)))
                               : row_.AppendDouble(number.value_or(0));
    } else if (family == Family::kBit || family == Family::kEnum || family == Family::kSet) {
      row_.AppendNumbered(column, ParseInteger<std::uint64_t>(text).value_or(0));
    } else if (family == Family::kJson) {
      // MySQL 5.7 does not escape the line breaks in the base64 of a binary value.
      for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;
           text.remove_prefix(end + 1)) {
        row_.text().append(text.substr(0, end)).append("\\n");
      }
      row_.text() += text;
    } else {
      row_.AppendStored(column, text);
      if (family == Family::kTimestamp) row_.text() += "+00";
    }
    row_.Close();
  }

  Connection& session_;
  const CatalogTable& table_;
  const TableSchema& schema_;
  Charsets charsets_;
  std::vector<ColumnPlan> plans_;
  RowBuilder row_;
  std::vector<std::string> last_key_;
};

}  // namespace

std::string SelectAll(const CatalogTable& table) {
  std::vector<std::string> expressions;
  expressions.reserve(table.spec.columns.size());
  for (const ColumnSpec& column : table.spec.columns) expressions.push_back(ExpressionOf(column));
  return fmt::format("SELECT {} FROM {}", Join(expressions, ", "),
                     QuoteName(table.definition->schema->name));
}

std::unique_ptr<TableScan> StartScan(Connection& session, const CatalogTable& table,
                                     const KeyRange& range) {
  std::string sql = SelectAll(table) + " WHERE TRUE";
  for (const std::string* bound : {&range.after, &range.until}) {
    if (bound->empty()) continue;
    const std::optional<std::string> condition = After(table, *bound, bound == &range.until);
    if (!condition) return nullptr;
    sql += " AND " + *condition;
  }
  const char* separator = " ORDER BY ";
  for (const ColumnSpec* column : KeyOf(table)) {
    sql += std::exchange(separator, ", ") + QuoteName(column->name);
  }
  return std::make_unique<QueryScan>(session, table, sql);
}

std::vector<KeyRange> SplitTable(Connection& session, const CatalogTable& table,
                                 std::size_t count) {
  std::vector<KeyRange> ranges(1);
  const ColumnSpec& first = *KeyOf(table).front();
  if (first.facts().family != Family::kInteger) return ranges;
  const Row ends =
      session
          .Query(fmt::format("SELECT min({0}) + 0, max({0}) + 0 FROM {1}", QuoteName(first.name),
                             QuoteName(table.definition->schema->name)))
          .at(0);
  const auto low = ParseInteger<std::int64_t>(ends.at(0));
  const auto high = ParseInteger<std::int64_t>(ends.at(1));
  if (!low || !high) return ranges;
  const std::uint64_t step = (static_cast<std::uint64_t>(*high) - *low) / count;
  for (std::size_t i = 1; i < count && step > 0; ++i) {
    const auto bound = static_cast<std::int64_t>(*low + i * step);
    ranges.back().until = KeyDigest(table) + ":" + ToHex(std::to_string(bound));
    ranges.push_back({ranges.back().until, ""});
  }
  return ranges;
}

}  // namespace vastcdc::mysql
