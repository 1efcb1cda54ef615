#include "worker/source/postgres/snapshot/cursor_scan.h"

#include "common/base/text.h"
#include "worker/model/value_text.h"
#include "worker/source/causes.h"
#include "worker/source/postgres/decoding/row_checker.h"

namespace vastcdc::postgres {
namespace {

// Where no index gives the key's order, the first rows wait for a sort of the whole table.
constexpr Duration kFetchTimeout = 30min;

// A bookmark is void once the table is rewritten or its key is defined anew.
std::string FingerprintOf(const ScanTarget& target) {
  std::string facts = target.access.file;
  for (const std::size_t i : target.schema->key) {
    const RelationColumn& column = target.layout.relation.columns[i];
    facts += fmt::format(" {} {} {}", Quote(column.name, '"'), column.type, column.modifier);
  }
  return Sha256Hex(facts).substr(0, 12);
}

// dolphin would compare an enum or a set with a bare literal as text, which is not their order. And
// its own blob types do not read what they print.
std::string KeyLiteral(const std::string& text, const ColumnType& type, db::Database& database) {
  const bool dolphin = database.server().settings.contains("dolphin.sql_mode");
  if (IsSet(type) || (dolphin && type.kind == TypeKind::kEnum)) {
    return Quote(text, '\'') + "::" + database.Encode(type.declared);
  }
  if (dolphin && type.kind == TypeKind::kHexBytes && type.base_name.ends_with("blob") &&
      type.base_name != "blob") {
    return Quote("\\x" + text, '\'') + "::bytea::" + type.declared;
  }
  return Quote(text, '\'');
}

class CursorScan : public TableScan {
 public:
  CursorScan(db::Database& database, const ScanTarget& target, const std::string& bookmark)
      : database_(database),
        relation_{.message = target.layout.relation, .schema = target.schema},
        fingerprint_(FingerprintOf(target)),
        cursor_(fmt::format("vastcdc_{}", target.schema->id)),
        decoder_(database.raw_encoding().empty()
                     ? nullptr
                     : std::make_unique<db::Transcoder>(database.raw_encoding(), "UTF-8")),
        checker_(decoder_.get()),
        last_key_(ParseBookmark(bookmark)),
        resumed_(!last_key_.empty()) {
    std::string path = "pg_catalog";
    for (const std::string& schema : target.layout.operator_schemas) {
      path += ", " + db::QuoteName(schema);
    }
    database_.Query("SET LOCAL search_path = " + path);
    database_.ForEachRawRow(
        fmt::format("DECLARE {} NO SCROLL CURSOR FOR {}", cursor_, Select(target)), kFetchTimeout,
        {});
  }

  std::size_t Read(std::size_t count, const std::function<void(const Change&)>& take) override {
    const std::vector<std::size_t>& key = relation_.schema->key;
    std::size_t rows = 0;
    const auto on_row = [&](std::span<const std::optional<std::string_view>> row) {
      values_.clear();
      for (const auto& text : row) {
        values_.push_back(text ? Value{Value::State::kText, *text} : Value());
      }
      last_key_.resize(key.size());
      for (std::size_t i = 0; i < key.size(); ++i) last_key_[i] = values_.at(key[i]).text;
      PrintYearsAsTheStream();
      const Change& change = checker_.Check({.new_row = values_}, relation_);
      // ALTER TYPE waits for no table's lock, and the server prints the labels of the moment.
      if (change.row_error == RowError::kValue &&
          !change.schema->columns[change.error_column].type.labels.empty()) {
        throw Error(kTableBusy, "a label in {} has just been renamed",
                    change.schema->name.ToString());
      }
      take(change);
      ++rows;
    };
    database_.ForEachRawRow(fmt::format("FETCH {} FROM {}", count, cursor_), kFetchTimeout, on_row);
    return rows;
  }

  [[nodiscard]] std::string bookmark() const override {
    std::string text;
    for (const std::string& value : last_key_) text += ":" + ToHex(value);
    return text.empty() ? "" : fingerprint_ + text;
  }

  [[nodiscard]] bool resumed() const override { return resumed_; }

 private:
  // dolphin gives the year zero four digits only in the result of a query.
  void PrintYearsAsTheStream() {
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const bool is_year = relation_.schema->columns[i].type.kind == TypeKind::kYear;
      if (is_year && values_[i].text == "0000") values_[i].text = "0";
    }
  }

  [[nodiscard]] std::vector<std::string> ParseBookmark(const std::string& bookmark) const {
    const std::vector<std::string_view> parts = Split(bookmark, ':');
    if (parts.size() != relation_.schema->key.size() + 1 || parts[0] != fingerprint_) return {};
    std::vector<std::string> key;
    for (const std::string_view part : std::span(parts).subspan(1)) {
      std::optional<std::string> value = FromHex(part);
      if (!value || Contains(*value, std::string_view("\0", 1))) return {};
      key.push_back(*std::move(value));
    }
    return key;
  }

  std::string Select(const ScanTarget& target) {
    std::vector<std::string> columns;
    for (const Column& column : target.schema->columns) {
      columns.push_back(db::QuoteName(column.name));
    }
    std::vector<std::string> key_columns;
    for (const std::size_t i : target.schema->key) key_columns.push_back(columns[i]);
    const std::string& filter = target.layout.row_filter;
    std::string sql =
        database_.Encode(fmt::format("SELECT {} FROM {} WHERE ({})", Join(columns, ", "),
                                     target.access.target, filter.empty() ? "true" : filter));
    const std::string key = database_.Encode(Join(key_columns, ", "));
    if (resumed_) {
      std::vector<std::string> literals;
      literals.reserve(last_key_.size());
      for (std::size_t i = 0; i < last_key_.size(); ++i) {
        const ColumnType& type = target.schema->columns[target.schema->key[i]].type;
        literals.push_back(KeyLiteral(last_key_[i], type, database_));
      }
      sql += fmt::format(" AND ({}) > ({})", key, Join(literals, ", "));
    }
    return key.empty() ? sql : sql + " ORDER BY " + key;
  }

  db::Database& database_;
  const Relation relation_;
  const std::string fingerprint_;
  const std::string cursor_;
  std::unique_ptr<db::Transcoder> decoder_;
  RowChecker checker_;
  std::vector<Value> values_;
  std::vector<std::string> last_key_;  // As the server sent it.
  const bool resumed_;
};

}  // namespace

std::unique_ptr<TableScan> StartCursorScan(db::Database& database, const ScanTarget& target,
                                           const std::string& bookmark) {
  return std::make_unique<CursorScan>(database, target, bookmark);
}

}  // namespace vastcdc::postgres
