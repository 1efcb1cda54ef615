#include "worker/handover/row_comparison.h"

#include <algorithm>

#include "common/base/file.h"
#include "common/base/log.h"
#include "worker/handover/causes.h"
#include "worker/handover/differences.h"
#include "worker/source/causes.h"
#include "worker/verify/comparison.h"
#include "worker/verify/round_trip.h"

namespace vastcdc::handover {
namespace {

constexpr std::size_t kSortBytes = 32 << 20;
constexpr std::size_t kRowsAtOnce = 5000;

// Reads one source's rows through its rules and its format.
class RowReader {
 public:
  RowReader(const Side& side, const SecretReader& secrets)
      : format_(side.connectors.NewFormat(side.pipeline)),
        subscription_(side.pipeline, secrets),
        source_(side.connectors.OpenSource({})),
        reader_(source_->OpenSnapshotReader({})) {}

  struct Outcome {
    std::uint64_t rows = 0;
    std::uint64_t unsendable = 0;
    bool hides_key = false;
  };

  [[nodiscard]] Source& source() { return *source_; }

  Outcome Read(const ShownTable& table, const std::function<void(RowView)>& take) {
    const std::unique_ptr<ReadView> view = reader_->OpenView({table.id});
    if (view->refused().contains(table.id)) throw Error(view->refused().at(table.id));
    const auto altered = [&] {
      return Error(kTableBusy, "{} was altered while it was read", table.name.ToString());
    };
    Route route = subscription_.Plan(*view->tables().at(table.id));
    if (!std::ranges::equal(route.plan().schema->columns, table.columns(), {}, &Column::name,
                            &Column::name)) {
      throw altered();
    }
    verify::RoundTrip round_trip(*format_, route.plan());
    Outcome outcome{.hides_key = route.hides_key()};
    const auto add = [&](const Change& row) {
      ++outcome.rows;
      if (row.row_error != RowError::kNone || !round_trip.Run(route.Transform(row).after, take)) {
        ++outcome.unsendable;
      }
    };
    const std::unique_ptr<TableScan> scan = view->Scan(table.id, {});
    while (scan->Read(kRowsAtOnce, add) == kRowsAtOnce) {
      if (view->YieldLocks()) throw altered();
    }
    return outcome;
  }

 private:
  const std::unique_ptr<const Format> format_;
  const Subscription subscription_;
  const std::unique_ptr<Source> source_;
  const std::unique_ptr<SnapshotReader> reader_;
};

// The next source's rows stand where a topic's inserts do in `verify`.
void CompareRows(const TablePair& pair, RowReader& today, RowReader& next,
                 std::uint64_t spill_limit, TableVerdict& verdict) {
  const TablePlan& plan = pair.today->plan;
  verify::Comparison comparison(verify::Purpose::kVerify,
                                {{kSortBytes, spill_limit, TempDirectory()}, {}});
  const std::uint32_t table = comparison.AddTable(plan.identity);
  const RowReader::Outcome before =
      today.Read(*pair.today, [&](RowView row) { comparison.AddRow(table, row); });
  std::vector<Value> values(pair.columns.size());
  Position position{.generation = 1};
  const RowReader::Outcome after = next.Read(*pair.next, [&](RowView row) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = row[*pair.columns[i]];
    ++position.ordinal;
    // A row whose key is null is none of today's.
    if (!comparison.AddChange(table, {.after = values}, position, false)) ++verdict.extra.count;
  });
  comparison.Finish([&](const verify::Difference& difference) {
    verdict.Count(difference, before.hides_key ? nullptr : &plan);
  });
  verdict.rows = before.rows;
  verdict.records = after.rows;
  verdict.missing.count += before.unsendable;
  verdict.extra.count += after.unsendable;
  if (before.unsendable + after.unsendable == 0) return;
  verdict.notes.push_back(
      fmt::format("{} rows of the source and {} of the next source cannot be sent, since a value "
                  "does not fit its type, its encoding or the format.",
                  before.unsendable, after.unsendable));
}

}  // namespace

Verdict CompareSources(const Sides& sides, const Checkpoint& stored) {
  RowReader today(sides.today, sides.secrets);
  RowReader next(sides.next, sides.secrets);
  Verdict verdict{.of_next_source = true};
  for (const TablePair& pair : PairTables(sides, today.source(), next.source(), stored)) {
    TableVerdict& table = verdict.tables.emplace_back();
    table.table = pair.name();
    table.topic = (pair.today ? pair.today : pair.next)->plan.topic;
    for (const Difference& difference : FindDifferences({pair})) {
      const Error error = difference.problem.ToError();
      if (error.cause() == kHandoverRefused) table.obstacle = error.message();
      if (error.cause() == kMessagesDiffer) table.notes.emplace_back(error.message());
    }
    if (!table.obstacle.empty()) continue;
    log::Info("reading {}", table.table.ToString());
    try {
      CompareRows(pair, today, next, sides.today.pipeline.spill_limit, table);
    } catch (const Error& error) {
      if (error.cause() != kTableBusy && error.cause() != kTableUnreadable) throw;
      table.obstacle = error.what();
    }
  }
  std::ranges::sort(verdict.tables, {}, &TableVerdict::table);
  if (!verdict.agrees()) {
    verdict.notes.emplace_back("Writes that the migration has yet to carry over count too.");
  }
  return verdict;
}

}  // namespace vastcdc::handover
