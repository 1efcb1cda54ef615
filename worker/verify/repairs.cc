#include "worker/verify/repairs.h"

#include <algorithm>

#include "common/base/file.h"
#include "common/spec/names.h"
#include "worker/model/cells.h"
#include "worker/snapshot/causes.h"
#include "worker/verify/round_trip.h"
#include "worker/verify/topic_comparison.h"

namespace vastcdc::verify {
namespace {

std::optional<Change> RepairOf(const TopicComparison::Table& table, const Difference& difference) {
  using enum Difference::Kind;
  // It may be an earlier version of a row that cannot be told.
  if (difference.kind == kExtra && table.unidentified > 0) return std::nullopt;
  if (difference.kind == kExtra) return Change{Operation::kDelete, nullptr, difference.in_topic};
  // Such a row cannot be sent, so only its key is known.
  if (!std::ranges::all_of(difference.in_table, &Value::known)) return std::nullopt;
  return Change{difference.kind == kMissing ? Operation::kInsert : Operation::kUpdate, nullptr,
                difference.in_topic, difference.in_table};
}

// Whether the records of different rows can have the same key.
bool SharesKeys(const TablePlan& plan) {
  return !plan.schema->key.empty() && plan.schema->key != plan.identity;
}

class TopicRepairFinder final : public snapshot::RepairFinder {
 public:
  TopicRepairFinder(const Pipeline& pipeline, Subscription subscription, const Format& format,
                    std::unique_ptr<SinkReader> topics, WaitContext wait)
      : pipeline_(pipeline),
        subscription_(std::move(subscription)),
        topics_(std::move(topics)),
        wait_(std::move(wait)),
        limits_{.file_bytes = pipeline.spill_limit, .folder = TempDirectory()} {
    if (topics_)
      comparison_.emplace(pipeline, subscription_, format, *topics_, Purpose::kResync, wait_);
  }

  bool AddTable(const std::shared_ptr<const TableSchema>& schema, TableScan& scan,
                const std::function<bool(std::uint64_t)>& go_on) override {
    RequireHistory(*schema);
    return comparison_->AddTable(schema, scan, std::nullopt, go_on);
  }

  snapshot::Repairs Compare(const Position& until) override {
    snapshot::Repairs repairs{Transaction(limits_)};
    if (!comparison_) return repairs;
    Transaction late_inserts(limits_);
    comparison_->Compare(until, [&](const TopicComparison::Table& table,
                                    const Difference& difference) {
      snapshot::Repairs::Table& counts = repairs.tables[table.schema->id];
      const std::optional<Change> repair = RepairOf(table, difference);
      if (!repair || !table.route.Sends(repair->operation)) {
        return void(++(repair ? counts.withheld : counts.unsendable));
      }
      ++counts.repairs;
      // Another row's delete can have this row's record key, and must not come after it.
      const bool late = repair->operation == Operation::kInsert && SharesKeys(table.route.plan());
      (late ? late_inserts : repairs.changes).Add(table.schema, *repair);
    });
    for (Transaction::Cursor cursor(late_inserts); const Change* insert = cursor.Next();) {
      wait_.Check();
      repairs.changes.Add(late_inserts.schemas()[cursor.schema_index()], *insert);
    }
    for (const TopicComparison::Table& table : comparison_->tables()) {
      snapshot::Repairs::Table& counts = repairs.tables[table.schema->id];
      counts.rows = table.rows;
      counts.unsendable += table.unidentified;
    }
    return repairs;
  }

 private:
  void RequireHistory(const TableSchema& table) {
    if (!topics_) {
      throw Error(snapshot::kHistoryIncomplete, "with --stdout there are no topics to compare");
    }
    const std::string topic = TopicFor(pipeline_, table.name);
    const auto holes = HolesInHistory(table.name, topic, subscription_.HasAllRows(table.id),
                                      HasExpired(topics_->ExtentOf(topic)));
    if (!holes.empty()) throw Error(snapshot::kHistoryIncomplete, "{}", holes.front());
  }

  const Pipeline& pipeline_;
  const Subscription subscription_;
  const std::unique_ptr<SinkReader> topics_;
  const WaitContext wait_;
  const SpoolLimits limits_;
  std::optional<TopicComparison> comparison_;  // With `topics_`.
};

// Each row takes the round trip that the compared rows took, so equal values get equal bytes.
class RoundTripFormatter final : public snapshot::RowFormatter {
 public:
  RoundTripFormatter(const Subscription& subscription, const vastcdc::Format& format,
                     std::shared_ptr<const TableSchema> schema)
      : schema_(std::move(schema)),
        route_(subscription.Plan(*schema_)),
        round_trip_(format, route_.plan()) {}

  [[nodiscard]] const TablePlan& plan() const override { return route_.plan(); }

  const Change* Format(const Change& change) override {
    if (change.operation == Operation::kTruncate) return nullptr;
    const Change shown = route_.Transform(change);
    if (shown.row_error != RowError::kNone || !FormatRow(shown.before, before_) ||
        !FormatRow(shown.after, after_)) {
      return nullptr;
    }
    formatted_ = {shown.operation, schema_.get(), before_.values, after_.values};
    return &formatted_;
  }

 private:
  struct Row {
    std::string cells;
    std::vector<Value> values;  // They borrow from `cells`.
  };

  bool FormatRow(RowView row, Row& out) {
    out.values.assign(row.begin(), row.end());
    if (row.empty()) return true;
    // Formats have their own stand-ins for values that are not known, and would read them back.
    std::ranges::replace_if(out.values, std::not_fn(&Value::known), Value());
    out.cells.clear();
    const auto keep = [&](RowView values) {
      for (const Value& value : values) AppendCell(out.cells, value, /*shorten=*/false);
    };
    if (!round_trip_.Run(out.values, keep)) return false;
    ReadCells(out.cells, out.values);
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!row[i].known()) out.values[i] = {row[i].state, {}};
    }
    return true;
  }

  const std::shared_ptr<const TableSchema> schema_;
  Route route_;
  RoundTrip round_trip_;
  Row before_;
  Row after_;
  Change formatted_;
};

}  // namespace

std::unique_ptr<snapshot::RepairFinder> NewRepairFinder(const Pipeline& pipeline,
                                                        Subscription subscription,
                                                        const Format& format,
                                                        std::unique_ptr<SinkReader> topics,
                                                        WaitContext wait) {
  return std::make_unique<TopicRepairFinder>(pipeline, std::move(subscription), format,
                                             std::move(topics), std::move(wait));
}

std::unique_ptr<snapshot::RowFormatter> NewRowFormatter(const Subscription& subscription,
                                                        const Format& format,
                                                        std::shared_ptr<const TableSchema> schema) {
  return std::make_unique<RoundTripFormatter>(subscription, format, std::move(schema));
}

}  // namespace vastcdc::verify
