#include "worker/source/postgres/snapshot/cursor_scan.h"

#include "worker/source/causes.h"
#include "worker/source/postgres/decoding/row_checker.h"

namespace vastcdc::postgres {
namespace {

// Where no index gives the key's order, the first rows wait for a sort of the whole table.
constexpr Duration kFetchTimeout = 30min;

class CursorScan : public TableScan {
 public:
  CursorScan(db::Database& database, const ScanTarget& target, const std::string& select)
      : database_(database),
        target_(target),
        relation_{.message = target.layout.relation, .schema = target.schema},
        cursor_(fmt::format("vastcdc_{}", target.schema->id)),
        decoder_(database.raw_encoding().empty()
                     ? nullptr
                     : std::make_unique<db::Transcoder>(database.raw_encoding(), "UTF-8")),
        checker_(decoder_.get()) {
    database_.ForEachRawRow(fmt::format("DECLARE {} NO SCROLL CURSOR FOR {}", cursor_, select),
                            kFetchTimeout, {});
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

  [[nodiscard]] std::string last_key() const override { return KeyText(target_, last_key_); }

 private:
  // dolphin gives the year zero four digits only in the result of a query.
  void PrintYearsAsTheStream() {
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const bool is_year = relation_.schema->columns[i].type.kind == TypeKind::kYear;
      if (is_year && values_[i].text == "0000") values_[i].text = "0";
    }
  }

  db::Database& database_;
  const ScanTarget& target_;
  const Relation relation_;
  const std::string cursor_;
  std::unique_ptr<db::Transcoder> decoder_;
  RowChecker checker_;
  std::vector<Value> values_;
  std::vector<std::string> last_key_;  // As the server sent it.
};

}  // namespace

std::unique_ptr<TableScan> StartCursorScan(db::Database& database, const ScanTarget& target,
                                           const KeyRange& range) {
  const std::optional<std::string> select = SelectRange(database, target, range);
  return select ? std::make_unique<CursorScan>(database, target, *select) : nullptr;
}

}  // namespace vastcdc::postgres
