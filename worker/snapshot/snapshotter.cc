#include "worker/snapshot/snapshotter.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "common/base/file.h"
#include "worker/snapshot/copy_window.h"
#include "worker/snapshot/schedule.h"

namespace vastcdc::snapshot {
namespace {

constexpr Duration kSurveyPeriod = 100ms;
constexpr Duration kBusyTableRetry = 1s;
constexpr Duration kUnreadableTableRetry = 5s;
// Such a try can have read a whole table and its topic.
constexpr Duration kFailedResyncRetry = 10min;
constexpr Duration kWarnOfWaitAfter = 10s;
// Small tables share a window, since each view waits for the stream.
constexpr std::size_t kMostTablesPerWindow = 100;
constexpr std::uint64_t kRowsPerSharedWindow = 200'000;

}  // namespace

Snapshotter::Snapshotter(const Pipeline& pipeline, ChunkWriter& writer, Parts parts)
    : pipeline_(pipeline),
      parallelism_(static_cast<std::size_t>(pipeline.snapshot.parallelism)),
      parts_(std::move(parts)),
      context_{writer,
               parts_.limits,
               {.file_bytes = pipeline.spill_limit, .folder = TempDirectory()},
               RateLimiter(pipeline.snapshot.max_rows_per_second)} {}

void Snapshotter::Follow(std::shared_ptr<const CapturedTables> captured, Instant now) {
  const auto before = std::exchange(captured_, std::move(captured));
  for (const TableId id : context_.barrier.tables()) {
    if (!before->tables.contains(id) || !captured_->tables.contains(id)) continue;
    // The stream may have left out changes, which no overlay has then.
    if (HasChanged(before->tables.at(id).fingerprint, captured_->tables.at(id).fingerprint)) {
      Drop(id);
      context_.barrier.Reset();
    }
  }
  Refresh(now);
}

void Snapshotter::TakeRestarted(Instant now) {
  const std::set<TableId> tables = context_.writer.TakeRestarted();
  if (tables.empty()) return;
  for (const TableId id : tables) {
    Drop(id);
    blocked_.erase(id);
  }
  Refresh(now);
}

void Snapshotter::Refresh(Instant now) {
  const auto& snapshots = context_.writer.snapshots();
  std::set<TableId> ready;
  for (const auto& [id, snapshot] : snapshots) {
    const auto table = captured_->tables.find(id);
    if (table == captured_->tables.end() || table->second.ready) ready.insert(id);
  }
  for (const TableId id : context_.barrier.tables()) {
    if (!ready.contains(id)) Drop(id);
  }
  const auto is_over = [&](const auto& entry) { return !snapshots.contains(entry.first); };
  std::erase_if(blocked_, is_over);
  std::erase_if(context_.failures, is_over);
  std::erase_if(context_.alone, [&](TableId id) { return !snapshots.contains(id); });
  context_.barrier.Watch(std::move(ready));
  context_.meter.Expect(snapshots, now);
}

std::set<TableId> Snapshotter::Observe(const Batch& batch) {
  const auto& snapshots = context_.writer.snapshots();
  if (snapshots.empty() || batch.empty()) return {};
  context_.barrier.Observe(batch);
  for (Lane& lane : lanes_) {
    if (lane.window) lane.window->Observe(batch);
  }
  const auto is_partly_copied = [&](const auto& schema) {
    const auto snapshot = snapshots.find(schema->id);
    return snapshot != snapshots.end() && !snapshot->second.ranges.empty();
  };
  std::set<TableId> tables;
  if (std::ranges::none_of(batch.changes->schemas(), is_partly_copied)) return tables;
  // The sink follows a change of key with an insert, but only if it has all of the row.
  for (Transaction::Cursor cursor(*batch.changes); const Change* change = cursor.Next();) {
    if (change->row_error == RowError::kNone && ChangesKey(*change) &&
        !std::ranges::all_of(change->after, &Value::known) && is_partly_copied(change->schema)) {
      tables.insert(change->schema->id);
    }
  }
  for (const TableId table : tables) Drop(table);
  return tables;
}

std::optional<Window::View> Snapshotter::TakeReachedView(const Offset* upcoming) {
  for (Lane& lane : lanes_) {
    const Window::View* view = lane.window ? lane.window->TakeReached(upcoming) : nullptr;
    if (view == nullptr) continue;
    Window::View due{.tables = view->tables, .end = view->end};
    std::erase_if(due.tables, [&](const auto& table) {
      return !lane.window->ranges().contains(table.first) ||
             !captured_->tables.contains(table.first);
    });
    return due;
  }
  return std::nullopt;
}

bool Snapshotter::Advance(Turn turn) {
  if (idle()) {
    Stop();
    return false;
  }
  bool sent = false;
  bool has_had_turn = false;
  for (Lane& lane : lanes_) {
    if (!lane.window) continue;
    if (const Window::View* view = lane.window->TryToOpen(turn.now)) NoteView(*view, turn.now);
    if (lane.window->Advance(turn)) {
      sent = true;
      turn.may_send = false;  // The stream waits for one reader's chunks, however many read.
      survey_at_ = turn.now;  // A table may have been split.
    }
    if (lane.window->over() && !lane.window->failed()) {
      lane.window.reset();
      has_had_turn = true;
    }
    for (const auto& [id, why] : std::exchange(context_.given_up, {})) {
      blocked_[id] = {turn.now, turn.now + kFailedResyncRetry, why.what(), /*lasting=*/true};
    }
    TakeRestarted(turn.now);
  }
  std::erase_if(lanes_, [](const Lane& lane) { return lane.window && lane.window->failed(); });
  if (sent) lanes_.splice(lanes_.end(), lanes_, lanes_.begin());  // Each is first in its turn.
  if (has_had_turn) YieldIdleLanes();
  if (context_.writer.snapshots().empty()) context_.barrier.Watch({});
  context_.barrier.tables().empty() ? Stop() : Schedule(turn.now);
  return sent;
}

void Snapshotter::Stop() {
  lanes_.clear();
  if (std::exchange(awaits_reader_, false)) parts_.readers.Withdraw(this);
}

bool Snapshotter::in_long_read() const {
  const auto is_long = [&](TableId id) {
    const auto snapshot = context_.writer.snapshots().find(id);
    return snapshot != context_.writer.snapshots().end() && snapshot->second.ranges.empty();
  };
  return std::ranges::any_of(lanes_, [&](const Lane& lane) {
    return lane.window && std::ranges::any_of(lane.window->ranges() | std::views::keys, is_long);
  });
}

bool Snapshotter::Holds(const Offset& upcoming) const {
  return std::ranges::any_of(
      lanes_, [&](const Lane& lane) { return lane.window && lane.window->Holds(upcoming); });
}

bool Snapshotter::started() const {
  return (scheduled_ || awaits_reader_ || context_.barrier.tables().empty() ||
          context_.barrier.behind()) &&
         std::ranges::all_of(
             lanes_, [](const Lane& lane) { return !lane.window || lane.window->started(); });
}

bool Snapshotter::busy() const {
  return context_.barrier.surveying() || awaits_reader_ ||
         std::ranges::any_of(lanes_, [](const Lane& lane) { return lane.window != nullptr; });
}

bool Snapshotter::settled() const {
  return std::ranges::all_of(context_.writer.snapshots(), [&](const auto& entry) {
    const auto blocked = blocked_.find(entry.first);
    return blocked != blocked_.end() && blocked->second.lasting;
  });
}

std::vector<std::string> Snapshotter::Warnings(Instant now) const {
  std::vector<std::string> warnings;
  for (const auto& [id, blocked] : blocked_) {
    if (blocked.lasting || now - blocked.since > kWarnOfWaitAfter) {
      warnings.push_back(blocked.warning);
    }
  }
  return warnings;
}

const std::string* Snapshotter::ObstacleOf(TableId table) const {
  const auto blocked = blocked_.find(table);
  return blocked != blocked_.end() && blocked->second.lasting ? &blocked->second.warning : nullptr;
}

void Snapshotter::Schedule(Instant now) {
  Barrier& barrier = context_.barrier;
  if (!barrier.surveying() && now >= survey_at_) {
    survey_at_ = now + kSurveyPeriod;
    const bool has_work = !UnclaimedTasks(now).empty();
    if (!has_work && std::exchange(awaits_reader_, false)) parts_.readers.Withdraw(this);
    if (!has_work) YieldIdleLanes();
    Lane* lane = has_work ? FindIdleLane() : nullptr;
    if (lane != nullptr) barrier.StartSurvey(lane->reader);
  }
  const auto estimates = barrier.FinishSurvey(context_.writer.progress().offset);
  if (!estimates) return;
  scheduled_ = true;
  context_.meter.SetEstimates(*estimates);
  NoteWriters(now);
  for (std::vector<Task> tasks; !(tasks = Choose(now)).empty();) {
    Lane* lane = FindIdleLane();
    if (lane == nullptr) break;
    if (context_.writer.snapshots().at(tasks.front().table).is_resync()) {
      lane->window =
          std::make_unique<ResyncWindow>(context_, lane->reader, tasks, now, parts_.comparer);
    } else {
      lane->window = std::make_unique<CopyWindow>(context_, lane->reader, tasks, now);
    }
  }
  YieldIdleLanes();
}

Snapshotter::Lane* Snapshotter::FindIdleLane() {
  const auto idle = std::ranges::find_if(lanes_, [](const Lane& lane) { return !lane.window; });
  if (idle != lanes_.end() || lanes_.size() == parallelism_) {
    if (std::exchange(awaits_reader_, false)) parts_.readers.Withdraw(this);
    return idle != lanes_.end() ? &*idle : nullptr;
  }
  awaits_reader_ = !parts_.readers.Take(this);
  return awaits_reader_ ? nullptr : &lanes_.emplace_back(parts_);
}

// A survey runs on one of them.
void Snapshotter::YieldIdleLanes() {
  for (auto lane = lanes_.begin(); lane != lanes_.end() && !context_.barrier.surveying();) {
    const bool yields = !lane->window && parts_.readers.IsWantedFrom(this);
    lane = yields ? lanes_.erase(lane) : std::next(lane);
  }
}

// At most one for each table.
std::vector<Task> Snapshotter::UnclaimedTasks(Instant now) const {
  std::vector<Task> tasks;
  for (const auto& [id, snapshot] : context_.writer.snapshots()) {
    if (!context_.barrier.tables().contains(id)) continue;
    if (blocked_.contains(id) && blocked_.at(id).retry_at > now) continue;
    const bool whole = snapshot.ranges.empty() || snapshot.is_resync();
    std::vector<KeyRange> ranges = whole ? std::vector<KeyRange>(1) : snapshot.ranges;
    for (const Lane& lane : lanes_) {
      if (!lane.window || !lane.window->ranges().contains(id)) continue;
      whole ? ranges.clear() : void(std::erase(ranges, lane.window->ranges().at(id)));
    }
    if (ranges.empty()) continue;
    const std::size_t parts = context_.meter.RowsLeft(id) / context_.limits.least_range_rows;
    tasks.push_back({id, ranges.front(), whole ? std::min(parts, parallelism_) : 1});
  }
  OrderByFormerTables(tasks);
  return tasks;
}

void Snapshotter::OrderByFormerTables(std::vector<Task>& tasks) const {
  const SubscriptionState& state = context_.writer.tables().state;
  std::map<Destination, TableId> first;
  for (const auto& [id, snapshot] : state.snapshots) {
    if (!state.IsFormer(id) || ObstacleOf(id) != nullptr) continue;
    // A decoder tells tables apart by their names, so they take turns.
    TableId& holder = first.emplace(DestinationOf(pipeline_, NameOf(id)), id).first->second;
    if (snapshot.repair->former->boundary < state.FindRepair(holder)->former->boundary) holder = id;
  }
  if (first.empty()) return;
  std::erase_if(tasks, [&](const Task& task) {
    const auto former = first.find(DestinationOf(pipeline_, NameOf(task.table)));
    return former != first.end() && former->second != task.table;
  });
}

const TableName& Snapshotter::NameOf(TableId table) const {
  const auto found = captured_->tables.find(table);
  if (found != captured_->tables.end()) return found->second.name;
  return context_.writer.tables().definitions->tables.at(table).schema->name;
}

// The smallest first, since a table's changes are held back until its copy begins.
std::vector<Task> Snapshotter::Choose(Instant now) const {
  // Only tasks of one kind share a window.
  const auto kind_of = [&](const Task& task) {
    const SubscriptionState& state = context_.writer.tables().state;
    return std::tuple(state.snapshots.at(task.table).is_resync(), state.IsFormer(task.table),
                      context_.alone.contains(task.table) ? task.table : 0);
  };
  std::vector<Task> tasks = UnclaimedTasks(now);
  std::erase_if(tasks, [&](const Task& task) { return context_.barrier.HasWriter(task.table); });
  std::ranges::sort(tasks, {}, [&](const Task& task) {
    return std::tuple(kind_of(task), context_.meter.RowsLeft(task.table), task.table);
  });
  std::size_t count = 0;
  for (std::uint64_t rows = 0; count < std::min(tasks.size(), kMostTablesPerWindow); ++count) {
    rows += context_.meter.RowsLeft(tasks[count].table);
    if (count > 0 && rows > kRowsPerSharedWindow) break;
    if (kind_of(tasks[count]) != kind_of(tasks.front())) break;
  }
  tasks.resize(count);
  return tasks;
}

void Snapshotter::NoteWriters(Instant now) {
  std::erase_if(blocked_, [&](const auto& entry) {
    return !context_.barrier.HasWriter(entry.first) && entry.second.retry_at == Instant();
  });
  for (const Task& task : UnclaimedTasks(now)) {
    if (!context_.barrier.HasWriter(task.table)) continue;
    Blocked& blocked = blocked_.try_emplace(task.table, Blocked{now}).first->second;
    if (blocked.lasting) continue;
    blocked.warning = fmt::format(
        "CopyWaiting: the copy of {} waits for the end of a transaction that writes to it.",
        NameOf(task.table).ToString());
  }
}

void Snapshotter::NoteView(const Window::View& view, Instant now) {
  for (const auto& [id, schema] : view.tables) blocked_.erase(id);
  for (const auto& [id, why] : view.refused) {
    const auto snapshot = context_.writer.snapshots().find(id);
    if (snapshot == context_.writer.snapshots().end()) continue;
    if (!why.retryable() && !snapshot->second.optional) throw Error(why);
    Blocked& blocked = blocked_.try_emplace(id, Blocked{now}).first->second;
    blocked.retry_at = now + (why.retryable() ? kBusyTableRetry : kUnreadableTableRetry);
    blocked.warning = why.what();
    blocked.lasting = !why.retryable();
  }
}

void Snapshotter::Drop(TableId table) {
  for (Lane& lane : lanes_) {
    if (lane.window) lane.window->Drop(table);
  }
}

}  // namespace vastcdc::snapshot
