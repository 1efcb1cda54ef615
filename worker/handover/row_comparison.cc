#include "worker/handover/row_comparison.h"

#include <algorithm>
#include <deque>
#include <map>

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

// One subscription's way from a table's rows to its messages' values.
class RowPath {
 public:
  RowPath(Route route, const Format& format)
      : route_(std::move(route)), round_trip_(format, route_.plan()) {}

  void Run(const Change& row, const std::function<void(RowView)>& take) {
    const std::optional<Change> passed = route_.filter().Narrow(row);
    if (!passed) return;
    ++rows_;
    if (passed->row_error != RowError::kNone ||
        !round_trip_.Run(route_.Transform(*passed).after, take)) {
      ++unsendable_;
    }
  }

  [[nodiscard]] const Route& route() const { return route_; }
  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  [[nodiscard]] std::uint64_t unsendable() const { return unsendable_; }

 private:
  Route route_;
  verify::RoundTrip round_trip_;
  std::uint64_t rows_ = 0;
  std::uint64_t unsendable_ = 0;
};

// Reads one source's rows through each subscription's rules and format.
class RowReader {
 public:
  RowReader(const Side& side, const SecretReader& secrets)
      : side_(side),
        secrets_(secrets),
        source_(side.connectors.OpenSource({})),
        reader_(source_->OpenSnapshotReader({})) {}

  [[nodiscard]] Source& source() { return *source_; }

  // All of `shown` are one table, which is read once. `take` gets a place among them with each row.
  std::deque<RowPath> Read(const std::vector<const ShownTable*>& shown,
                           const std::function<void(std::uint32_t, RowView)>& take) {
    const TableId id = shown.front()->id;
    const std::unique_ptr<ReadView> view = reader_->OpenView({id});
    if (view->refused().contains(id)) throw Error(view->refused().at(id));
    const auto altered = [&] {
      return Error(kTableBusy, "{} was altered while it was read", shown.front()->name.ToString());
    };
    std::deque<RowPath> paths;
    for (const ShownTable* one : shown) {
      Route route = Subscription(*one->subscription, secrets_).Plan(*view->tables().at(id));
      if (!std::ranges::equal(route.plan().schema->columns, one->columns(), {}, &Column::name,
                              &Column::name)) {
        throw altered();
      }
      paths.emplace_back(std::move(route), FormatOf(*one->subscription));
    }
    const auto add = [&](const Change& row) {
      for (std::uint32_t i = 0; i < paths.size(); ++i) {
        paths[i].Run(row, [&](RowView values) { take(i, values); });
      }
    };
    const std::unique_ptr<TableScan> scan = view->Scan(id, {});
    while (scan->Read(kRowsAtOnce, add) == kRowsAtOnce) {
      if (view->YieldLocks()) throw altered();
    }
    return paths;
  }

 private:
  const Format& FormatOf(const Pipeline& subscription) {
    std::unique_ptr<const Format>& format = formats_[&subscription];
    if (!format) format = side_.connectors.NewFormat(subscription);
    return *format;
  }

  const Side& side_;
  const SecretReader& secrets_;
  std::map<const Pipeline*, std::unique_ptr<const Format>> formats_;
  const std::unique_ptr<Source> source_;
  const std::unique_ptr<SnapshotReader> reader_;
};

struct PairToCompare {
  const TablePair* pair = nullptr;
  TableVerdict* verdict = nullptr;
};

void NoteCounts(TableVerdict& verdict, const RowPath& before, const RowPath& after) {
  verdict.rows = before.rows();
  verdict.records = after.rows();
  verdict.missing.count += before.unsendable();
  verdict.extra.count += after.unsendable();
  if (before.unsendable() + after.unsendable() == 0) return;
  verdict.notes.push_back(
      fmt::format("{} rows of the source and {} of the next source cannot be sent, since a value "
                  "does not fit its type, its encoding or the format.",
                  before.unsendable(), after.unsendable()));
}

// For the subscriptions of one table. The next source's rows stand where a topic's inserts do in
// `verify`.
void CompareRows(const std::vector<PairToCompare>& items, RowReader& today, RowReader& next,
                 std::uint64_t spill_limit) {
  verify::Comparison comparison(verify::Purpose::kVerify,
                                {{kSortBytes, spill_limit, TempDirectory()}, {}});
  std::vector<const ShownTable*> of_today;
  std::vector<const ShownTable*> of_next;
  for (const auto& [pair, verdict] : items) {
    std::ignore = comparison.AddTable(pair->today->plan.identity);  // They are numbered in order.
    of_today.push_back(&*pair->today);
    of_next.push_back(&*pair->next);
  }
  const std::deque<RowPath> before =
      today.Read(of_today, [&](std::uint32_t item, RowView row) { comparison.AddRow(item, row); });
  std::vector<Value> values;
  Position position{.generation = 1};
  const std::deque<RowPath> after = next.Read(of_next, [&](std::uint32_t item, RowView row) {
    values.clear();
    for (const auto& place : items[item].pair->columns) values.push_back(row[*place]);
    ++position.ordinal;
    // A row whose key is null is none of today's.
    if (!comparison.AddChange(item, {.after = values}, position, false)) {
      ++items[item].verdict->extra.count;
    }
  });
  comparison.Finish([&](const verify::Difference& difference) {
    const Route& route = before[difference.table].route();
    items[difference.table].verdict->Count(difference, route.hides_key() ? nullptr : &route.plan());
  });
  for (std::size_t i = 0; i < items.size(); ++i) NoteCounts(*items[i].verdict, before[i], after[i]);
}

TableVerdict VerdictOfDefinitions(const TablePair& pair) {
  TableVerdict verdict{
      .table = pair.name(), .topic = pair.either().plan.topic, .subscription = pair.subscription()};
  for (const Difference& difference : FindDifferences({pair})) {
    const Error error = difference.problem.ToError();
    if (error.cause() == kHandoverRefused || !pair.is_comparable()) {
      verdict.obstacle = error.message();
    }
    if (error.cause() == kMessagesDiffer) verdict.notes.emplace_back(error.message());
  }
  return verdict;
}

}  // namespace

Verdict CompareSources(const Sides& sides, const Checkpoint& stored) {
  RowReader today(sides.today, sides.secrets);
  RowReader next(sides.next, sides.secrets);
  const std::vector<TablePair> pairs = PairTables(sides, today.source(), next.source(), stored);
  Verdict verdict{.tables = std::vector<TableVerdict>(pairs.size()), .of_next_source = true};
  std::map<std::pair<TableId, TableId>, std::vector<PairToCompare>> by_table;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    TableVerdict& table = verdict.tables[i] = VerdictOfDefinitions(pairs[i]);
    if (!table.obstacle.empty()) continue;
    by_table[{pairs[i].today->id, pairs[i].next->id}].push_back({&pairs[i], &table});
  }
  for (const auto& [ids, items] : by_table) {
    log::Info("reading {}", items.front().pair->name().ToString());
    try {
      CompareRows(items, today, next, sides.today.pipeline.spill_limit);
    } catch (const Error& error) {
      if (error.cause() != kTableBusy && error.cause() != kTableUnreadable) throw;
      for (const PairToCompare& item : items) item.verdict->obstacle = error.what();
    }
  }
  std::ranges::sort(verdict.tables, {},
                    [](const TableVerdict& one) { return std::tie(one.subscription, one.table); });
  if (!verdict.agrees()) {
    verdict.notes.emplace_back("Writes that the migration has yet to carry over count too.");
  }
  return verdict;
}

}  // namespace vastcdc::handover
