#include "worker/verify/repairs.h"

#include <algorithm>

#include "common/base/file.h"
#include "worker/model/cells.h"
#include "worker/verify/round_trip.h"
#include "worker/verify/row_scopes.h"
#include "worker/verify/table_repairs.h"

namespace vastcdc::verify {
namespace {

class TopicRepairFinder final : public snapshot::RepairFinder {
 public:
  TopicRepairFinder(const Pipeline& pipeline, Subscription subscription, const Format& format,
                    std::unique_ptr<SinkReader> topics, WaitContext wait)
      : pipeline_(pipeline),
        subscription_(std::move(subscription)),
        topics_(std::move(topics)),
        wait_(std::move(wait)),
        limits_{.file_bytes = pipeline.spill_limit, .folder = TempDirectory()},
        comparison_(pipeline, subscription_, format, topics_.get(), Purpose::kResync, wait_) {}

  bool AddTable(const std::shared_ptr<const TableSchema>& schema, TableScan& scan,
                const std::function<bool(std::uint64_t)>& go_on) override {
    return comparison_.AddTable(schema, scan, std::nullopt, go_on);
  }

  snapshot::Repairs Compare(const Position& until) override {
    snapshot::Repairs repairs{Transaction(limits_)};
    Transaction late(limits_);
    comparison_.Compare(
        until, [&](const TopicComparison::Table& table, const Difference& difference) {
          const std::optional<Change> repair = RepairsOf(table).Take(difference);
          if (!repair) return;
          // Another row's delete can have this row's record key, and must not come after it.
          const TablePlan& plan = table.route.plan();
          const bool is_late = plan.identity.empty() ||
                               (repair->operation == Operation::kInsert && plan.shares_keys());
          (is_late ? late : repairs.changes).Add(table.schema, *repair);
        });
    for (const Operation operation : {Operation::kDelete, Operation::kInsert}) {
      for (Transaction::Cursor cursor(late); const Change* repair = cursor.Next();) {
        wait_.Check();
        if (repair->operation == operation && tables_.at(repair->schema->id).Keeps(operation)) {
          repairs.changes.Add(late.schemas()[cursor.schema_index()], *repair);
        }
      }
    }
    for (const TopicComparison::Table& table : comparison_.tables()) {
      repairs.tables[table.schema->id] = ResultOf(table);
    }
    return repairs;
  }

 private:
  TableRepairs& RepairsOf(const TopicComparison::Table& table) {
    const auto found = tables_.find(table.schema->id);
    if (found != tables_.end()) return found->second;
    return tables_
        .try_emplace(table.schema->id, pipeline_, subscription_, table,
                     comparison_.LacksRecords(table))
        .first->second;
  }

  snapshot::Repairs::Table ResultOf(const TopicComparison::Table& table) {
    snapshot::Repairs::Table result = RepairsOf(table).Result();
    const std::optional<Error>& denial = comparison_.topics().at(table.route.plan().topic).denial;
    if (!denial) return result;
    if (RepairOf(subscription_, table.schema->id).trigger == Repair::Trigger::kRequest) {
      throw Error(*denial);
    }
    if (result.rows_unknown) {
      result.obstacle =
          fmt::format("Rows that are gone got no DELETE: {}. Grant that, and request a Resync.",
                      denial->detail());
    }
    return result;
  }

  const Pipeline& pipeline_;
  const Subscription subscription_;
  const std::unique_ptr<SinkReader> topics_;
  const WaitContext wait_;
  const SpoolLimits limits_;
  TopicComparison comparison_;
  std::map<TableId, TableRepairs> tables_;
};

// Each row takes the round trip that the compared rows took, so equal values get equal bytes.
class RoundTripFormatter final : public snapshot::RowFormatter {
 public:
  RoundTripFormatter(const Subscription& subscription, const vastcdc::Format& format,
                     std::shared_ptr<const TableSchema> schema)
      : schema_(std::move(schema)),
        route_(subscription.Plan(*schema_)),
        round_trip_(format, route_.plan()),
        updates_by_column_(format.updates_by_column()) {}

  [[nodiscard]] const TablePlan& plan() const override { return route_.plan(); }
  [[nodiscard]] const RowFilter& filter() const override { return route_.filter(); }
  [[nodiscard]] bool updates_by_column() const override { return updates_by_column_; }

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
  const bool updates_by_column_;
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
