#include "worker/pipeline/round.h"

#include <algorithm>

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/spec/names.h"
#include "worker/snapshot/causes.h"

namespace vastcdc {
namespace {

constexpr Duration kLongestRound = 30s;
constexpr Duration kRoundWhileChangesWait = 1s;
constexpr std::size_t kFirstRead = 256;
constexpr std::size_t kLargestRead = 16'384;
constexpr std::size_t kReadBytes = 3 << 20;  // So that the rows stay in memory.

std::optional<Change> RepairOf(const TopicComparison::Table& table,
                               const verify::Difference& difference) {
  using enum verify::Difference::Kind;
  // It may be an earlier version of a row that cannot be told.
  if (difference.kind == kExtra && table.unidentified > 0) return std::nullopt;
  if (difference.kind == kExtra) return Change{Operation::kDelete, nullptr, difference.in_topic};
  // Such a row cannot be sent, so only its key is known.
  if (!std::ranges::all_of(difference.in_table, &Value::known)) return std::nullopt;
  return Change{difference.kind == kMissing ? Operation::kInsert : Operation::kUpdate, nullptr,
                difference.in_topic, difference.in_table};
}

struct RepairCounts {
  std::uint64_t sent = 0;
  std::uint64_t withheld = 0;
  std::uint64_t unmended = 0;
  std::uint64_t dead_letters = 0;
};

void LogRepairs(const TopicComparison::Table& table, const RepairCounts& counts) {
  const std::string name = table.schema->name.ToString();
  const std::uint64_t unsent = counts.unmended + table.unidentified;
  const std::uint64_t sent = counts.sent - counts.dead_letters;
  if (unsent + counts.dead_letters + counts.withheld == 0) {
    return log::Info("the resync of {} sent {} changes", name, sent);
  }
  log::Warn("ResyncIncomplete: the resync of {} sent {} changes, and the table still differs", name,
            sent);
  if (counts.dead_letters > 0) {
    log::Warn("{} still differs by {} rows, which became dead letters", name, counts.dead_letters);
  }
  if (unsent > 0) {
    log::Warn(
        "{} still differs, since it has rows that are too large, or values that do not fit "
        "their type, their encoding or the format",
        name);
  }
  if (counts.withheld > 0) {
    log::Warn("{} still differs by {} rows, which need operations that its rule leaves out", name,
              counts.withheld);
  }
}

void RequireHistory(const TableName& table, bool copied, const std::string& topic,
                    kafka::TopicReader& topics) {
  const auto holes = HolesInHistory(table, topic, copied, HasExpired(topics.ExtentOf(topic)));
  if (!holes.empty()) throw Error(snapshot::kHistoryIncomplete, "{}", holes.front());
}

}  // namespace

Round::Round(const RoundParts& parts, snapshot::Cut& cut)
    : parts_(parts),
      pipeline_(parts.context.pipeline),
      dispatcher_(parts.dispatcher),
      cut_(cut),
      rows_({.file_bytes = pipeline_.spill_limit, .folder = TempDirectory()}),
      later_({.file_bytes = pipeline_.spill_limit, .folder = TempDirectory()}) {
  if (const auto rate = pipeline_.snapshot.max_rows_per_second) pacer_.emplace(*rate);
  dispatcher_.MoveTo(cut.view->end());
  // Reading can take long, and an open Kafka transaction holds back its topics' consumers.
  dispatcher_.Mark();
  dispatcher_.Flush();
}

void Round::Copy(std::span<const TableId> tables) {
  for (const TableId table : tables) {
    if (!CanRead() || (table != tables.front() && !HasTime())) return;
    const auto& schema = cut_.view->tables().at(table);
    // A bookmark would put values of the key into the checkpoint.
    if (parts_.subscription.Plan(*schema).hides_key() || schema->key.empty()) {
      CopyWhole(schema);
    } else {
      CopyInOrder(schema);
    }
    dispatcher_.Flush();
  }
}

void Round::CopyInOrder(const std::shared_ptr<const TableSchema>& schema) {
  TableCopy copy = dispatcher_.plan().owed.at(schema->id);
  // Once a copy has begun, the stream itself has brought the rows with new keys.
  const auto scan = Scan(schema->id, copy.bookmark, !copy.begun);
  if (!scan->resumed()) {
    if (!copy.bookmark.empty()) {
      log::Info("{} has been rewritten, so its copy starts over", schema->name.ToString());
    }
    copy.rows = 0;
  }
  copy.begun = true;
  for (std::size_t count = NextCount(0);;) {
    const Instant asked_at = Now();
    bool done = Read(*scan, schema, count) < count;
    // Where the server has to sort before the first row, a short round would be mostly that.
    not_before_ = std::max(not_before_, asked_at + 5 * (Now() - asked_at));
    count = NextCount(count);
    const bool first = copy.rows == 0;
    copy.rows += rows_.size();
    copy.bookmark = scan->bookmark();
    // So that the last row is known for that when it is sent.
    done = done || !ReadAhead(*scan, schema);
    Begin(schema->id);
    Send(Origin::kCopy, {first, done}, [&](CopyPlan& plan) {
      plan.owed[schema->id] = copy;
      if (done) plan.owed.erase(schema->id);
    });
    parts_.on_rows(*schema, copy.rows, done);
    if (done || !HasTime() || !CanRead()) return later_.Clear();
  }
}

// Without a key there is no place to go on from, so all is read before any is sent.
void Round::CopyWhole(const std::shared_ptr<const TableSchema>& schema) {
  const auto scan = Scan(schema->id, "", true);
  while (Read(*scan, schema, kLargestRead) == kLargestRead) {
    parts_.on_rows(*schema, rows_.size(), false);
    if (!CanRead()) return rows_.Clear();
  }
  const std::uint64_t rows = rows_.size();
  Begin(schema->id);
  // The stream stands still until the last row, so the pace yields to the length of a round.
  const auto usual = pacer_;
  const std::uint64_t least_rate = rows / static_cast<std::uint64_t>(Seconds(kLongestRound));
  if (pacer_) pacer_.emplace(std::max(*pipeline_.snapshot.max_rows_per_second, least_rate));
  Send(Origin::kCopy, {true, true}, [&](CopyPlan& plan) { plan.owed.erase(schema->id); });
  pacer_ = usual;
  parts_.on_rows(*schema, rows, true);
}

void Round::Resync(std::span<const TableId> tables) {
  if (parts_.context.options.to_stdout) {
    throw Error(snapshot::kHistoryIncomplete, "with --stdout there are no topics to compare");
  }
  SinkHooks hooks = parts_.hooks;
  hooks.check = [&] {
    parts_.hooks.check();
    if (parts_.context.shutdown.stop_requested()) throw Error(kInterrupted, "the resync was ended");
  };
  kafka::TopicReader topics(pipeline_.kafka, parts_.context.secrets, hooks);
  TopicComparison comparison(pipeline_, parts_.subscription, parts_.format, topics,
                             verify::Purpose::kResync, hooks.check);
  for (const TableId table : tables) {
    const auto& schema = cut_.view->tables().at(table);
    RequireHistory(schema->name, dispatcher_.plan().known.at(table),
                   TopicFor(pipeline_, schema->name), topics);
    const auto go_on = [&](std::uint64_t rows) {
      parts_.on_rows(*schema, rows, false);
      cut_.Extend();
      return CanRead();
    };
    if (!go_on(0) || !comparison.AddTable(schema, *Scan(table, "", true), std::nullopt, go_on))
      return;
  }
  cut_.view->Close();
  SendRepairs(comparison, hooks);
}

// After a crash the comparison is made anew, and finds only what was not yet sent.
void Round::SendRepairs(TopicComparison& comparison, const SinkHooks& hooks) {
  std::map<TableId, RepairCounts> counts;
  // A batch is of one table, so that its dead letters can be counted against it.
  const auto send = [&] {
    if (rows_.size() == 0) return;
    RepairCounts& count = counts[rows_.schemas().front()->id];
    const std::uint64_t earlier = parts_.context.tracker.Read().dead_letters;
    Send(Origin::kRepair, {}, [](CopyPlan&) {});
    count.dead_letters += parts_.context.tracker.Read().dead_letters - earlier;
    dispatcher_.Flush();  // The next repair may be long in coming.
    hooks.check();
  };
  const auto add = [&](const std::shared_ptr<const TableSchema>& schema, const Change& repair) {
    if (rows_.size() > 0 && rows_.schemas().front() != schema) send();
    rows_.Add(schema, repair);
    if (rows_.size() >= NextCount(kFirstRead)) send();
  };
  comparison.Compare(
      [&](const TopicComparison::Table& table, const verify::Difference& difference) {
        const std::optional<Change> repair = RepairOf(table, difference);
        RepairCounts& count = counts[table.schema->id];
        if (!repair || !table.route.Sends(repair->operation)) {
          return void(++(repair ? count.withheld : count.unmended));
        }
        ++count.sent;
        // Another row's delete can have this row's record key, and must not come after it.
        const TablePlan& plan = table.route.plan();
        const bool shares_key = !plan.schema->key.empty() && plan.schema->key != plan.identity;
        if (shares_key && repair->operation == Operation::kInsert)
          return later_.Add(table.schema, *repair);
        add(table.schema, *repair);
      });
  for (Transaction::Cursor cursor(later_); const Change* insert = cursor.Next();) {
    add(later_.schemas()[cursor.schema_index()], *insert);
  }
  send();
  Send(Origin::kRepair, {}, [&](CopyPlan& plan) {
    for (const TopicComparison::Table& table : comparison.tables())
      plan.owed.erase(table.schema->id);
  });
  for (const TopicComparison::Table& table : comparison.tables()) {
    LogRepairs(table, counts[table.schema->id]);
    parts_.on_rows(*table.schema, table.rows, true);
  }
}

std::unique_ptr<TableScan> Round::Scan(TableId table, const std::string& bookmark,
                                       bool with_new_keys) {
  return cut_.overlays.at(table).Over(cut_.view->Scan(table, bookmark), with_new_keys);
}

std::size_t Round::Read(TableScan& scan, const std::shared_ptr<const TableSchema>& schema,
                        std::size_t count) {
  if (later_.size() > 0) rows_.Add(schema, *Transaction::Cursor(later_).Next());
  later_.Clear();
  const std::size_t read = scan.Read(count, [&](const Change& row) { rows_.Add(schema, row); });
  cut_.Extend();
  return read;
}

bool Round::ReadAhead(TableScan& scan, const std::shared_ptr<const TableSchema>& schema) {
  return scan.Read(1, [&](const Change& row) { later_.Add(schema, row); }) == 1;
}

std::size_t Round::NextCount(std::size_t count) const {
  const std::size_t fitting = kReadBytes / std::max<std::size_t>(rows_.largest_change_bytes(), 1);
  const std::size_t paced = pipeline_.snapshot.max_rows_per_second.value_or(kLargestRead * 10) / 10;
  return std::max<std::size_t>(
      std::min({std::max(4 * count, kFirstRead), kLargestRead, fitting, paced}), 1);
}

// If a crash forgot that rows were sent, their deletes would be dropped. ExactlyOnce needs no
// such care, since it commits the rows together with the progress.
void Round::Begin(TableId table) {
  const bool atomic = pipeline_.kafka.exactly_once && !parts_.context.options.to_stdout;
  if (atomic || rows_.size() == 0 || dispatcher_.plan().owed.at(table).begun) return;
  dispatcher_.Replan([&](CopyPlan& plan) { plan.owed.at(table).begun = true; });
  dispatcher_.Mark();
  dispatcher_.Store();
}

void Round::Send(Origin origin, const CopyMarks& marks,
                 const std::function<void(CopyPlan&)>& edit) {
  dispatcher_.SendRows(rows_, origin, marks, pacer_ ? [this] { Pace(); } : std::function<void()>());
  rows_.Clear();
  dispatcher_.Replan(edit);
  dispatcher_.Mark();
  dispatcher_.Poll(/*idle=*/true);
}

void Round::Pace() {
  const Duration wait = pacer_->Admit(Now());
  if (wait == 0ms || parts_.context.shutdown.stop_requested()) return;
  SleepFor(wait, parts_.context.shutdown);
  parts_.hooks.check();
}

bool Round::CanRead() { return !parts_.context.shutdown.stop_requested() && !cut_.YieldLocks(); }

bool Round::HasTime() const {
  const Duration length = parts_.stream.HasInput() ? kRoundWhileChangesWait : kLongestRound;
  return Now() < std::max(began_at_ + length, not_before_);
}

}  // namespace vastcdc
