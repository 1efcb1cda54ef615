#include "worker/source/postgres/snapshot/cursor_scan.h"

#include <algorithm>
#include <array>

#include "worker/source/causes.h"
#include "worker/source/postgres/decoding/row_checker.h"
#include "worker/source/postgres/decoding/xid.h"

namespace vastcdc::postgres {
namespace {

// Where no index gives the key's order, the first rows wait for a sort of the whole table.
constexpr Duration kFetchTimeout = 30min;

class CursorScan : public TableScan {
 public:
  // With `next_xid`, which is above that of any row, the query ends with xmin and tableoid.
  CursorScan(db::Database& database, const ScanTarget& target, const std::string& select,
             std::uint64_t next_xid = 0)
      : database_(database),
        target_(target),
        next_xid_(next_xid),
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
      if (next_xid_ != 0) {
        NoteOrigin(row.last(2));
        row = row.first(row.size() - 2);
      }
      values_.clear();
      for (const auto& text : row) {
        Value& value = values_.emplace_back();
        if (!text) continue;
        value.state = Value::State::kText;
        value.text = {text->data(), text->size()};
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
    database_.Fetch(cursor_, count, kFetchTimeout, on_row);
    return rows;
  }

  [[nodiscard]] std::string last_key() const override { return KeyText(target_, last_key_); }

  [[nodiscard]] RowOrigin origin() const override { return origin_; }

 private:
  // PostgreSQL's rows have only the low bits of their transactions. The first ids stand for none.
  void NoteOrigin(std::span<const std::optional<std::string_view>> fields) {
    const std::uint32_t xid = LowBitsOf(fields[0].value_or("0"));
    const std::uint64_t age = static_cast<std::uint32_t>(next_xid_ - xid);
    origin_ = {xid < 3 ? 0 : next_xid_ - std::min(age, next_xid_ - 1),
               LowBitsOf(fields[1].value_or("0"))};
  }

  // dolphin gives the year zero four digits only in the result of a query.
  void PrintYearsAsTheStream() {
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const bool is_year = relation_.schema->columns[i].type.kind == TypeKind::kYear;
      if (is_year && values_[i].text == "0000") values_[i].text = "0";
    }
  }

  db::Database& database_;
  const ScanTarget& target_;
  const std::uint64_t next_xid_;
  RowOrigin origin_;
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

std::unique_ptr<TableScan> StartScanWithOrigins(db::Database& database, const ScanTarget& target) {
  const std::string next_xid =
      database.QueryValue("SELECT txid_snapshot_xmax(txid_current_snapshot())");
  const std::array<std::string, 2> origin{target.access.has_xmin ? "xmin" : "0", "tableoid"};
  // openGauss's snapshots can see transactions past their own xmax.
  constexpr std::uint64_t kMargin = 1 << 24;
  return std::make_unique<CursorScan>(database, target,
                                      SelectRange(database, target, {}, origin).value(),
                                      ParseInteger<std::uint64_t>(next_xid).value() + kMargin);
}

}  // namespace vastcdc::postgres
