#include "worker/pipeline/copier.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "common/base/log.h"
#include "worker/snapshot/plan.h"
#include "worker/subscription/hiding.h"

namespace vastcdc {
namespace {

constexpr Duration kCutPeriod = 100ms;
constexpr Duration kPositionPeriod = 20ms;
constexpr Duration kBusyTableRetry = 1s;
constexpr Duration kUnreadableTableRetry = 5s;
constexpr Duration kWarnOfWaitAfter = 10s;
// Small tables share a cut, since each cut waits for the stream.
constexpr std::size_t kMostTablesPerCut = 100;
constexpr std::uint64_t kRowsPerSharedCut = 200'000;

}  // namespace

Copier::Copier(RoundParts parts, Committer& committer, std::unique_ptr<SnapshotReader> reader)
    : parts_(std::move(parts)),
      committer_(committer),
      reader_(std::move(reader)),
      cutter_(*reader_) {
  parts_.on_rows = std::bind_front(&Copier::OnRows, this);
}

void Copier::BeforeEvent(const SourceEvent& event) {
  if (const auto* cut = cutter_.cut(); cut != nullptr && event.position > cut->view->end()) {
    RunRound();
  }
  if (!event.commit) return;
  if (!captured_) FollowTables();
  for (const auto& schema : event.transaction->schemas()) {
    const TableId id = schema->id;
    const auto is_known = [&] { return parts_.dispatcher.plan().known.contains(id); };
    const auto is_left_out = [&] { return parts_.dispatcher.plan().names.contains(id); };
    if (!HasNewNames(schema) && (is_known() || is_left_out() || strangers_.contains(id))) continue;
    // Whether its changes are sent or left to a copy must be settled before the first.
    committer_.SyncTables();
    FollowTables();
    if (!captured_->names.empty()) schemas_[id] = schema;
    if (is_known() || captured_->tables.contains(id) || !strangers_.insert(id).second) continue;
    if (const auto column = parts_.subscription.Plan(*schema).left_out_for()) {
      log::Warn("{}", LeftOutProblem(schema->name, *column).ToError().what());
    }
  }
}

// Under them the table may have another rule, so they too must be settled before its first change.
bool Copier::HasNewNames(const std::shared_ptr<const TableSchema>& schema) {
  if (captured_->names.empty()) return false;
  const auto last = std::exchange(schemas_[schema->id], schema);
  if (last == schema) return false;
  const auto today = captured_->names.find(schema->id);
  if (today == captured_->names.end()) return true;
  const auto columns = today->second->columns | std::views::values;
  return today->second->name != schema->name ||
         !std::ranges::equal(columns, schema->columns, {}, {}, &Column::name);
}

void Copier::AfterEvent(const SourceEvent& event) {
  if (event.commit) cutter_.Observe(event);
}

void Copier::Step() {
  const snapshot::Cut* cut = cutter_.cut();
  if (cut != nullptr && parts_.dispatcher.progress().position >= cut->view->end()) RunRound();
  const Instant began_at = Now();
  if (began_at < step_at_) return;
  FollowTables();
  if (cutter_.cut() != nullptr && cutter_.cut()->YieldLocks()) cutter_.Drop();
  if (cutter_.cut() == nullptr && !watched_.empty()) TryToCut();
  if (busy()) parts_.stream.RequestPosition();
  // However slowly the source answers, the stream gets at least half of the time.
  const Instant now = Now();
  step_at_ =
      now + std::max<Instant::duration>(busy() ? kPositionPeriod : kCutPeriod, now - began_at);
}

void Copier::YieldLocks() {
  if (snapshot::Cut* cut = cutter_.cut()) cut->YieldLocks();
}

bool Copier::settled() const {
  return std::ranges::all_of(parts_.dispatcher.plan().owed, [&](const auto& entry) {
    const auto hindrance = hindered_.find(entry.first);
    return hindrance != hindered_.end() && hindrance->second.lasting;
  });
}

void Copier::FollowTables() {
  const auto before = std::exchange(captured_, committer_.tables());
  if (before == captured_) return;
  Dispatcher& dispatcher = parts_.dispatcher;
  const std::uint64_t revision = dispatcher.plan().revision;
  for (const auto& [id, copy] : dispatcher.plan().owed) {
    if (!before || captured_->tables.contains(id)) continue;
    log::Warn("{} was dropped or left out before its copy was finished",
              before->tables.at(id).name.ToString());
  }
  dispatcher.Replan([&](CopyPlan& plan) {
    const Pipeline& pipeline = parts_.context.pipeline;
    const auto gap = snapshot::FollowTables(plan, pipeline.snapshot, *captured_);
    FollowNames(plan.names, pipeline.tables.rules, *captured_, dispatcher.progress().position);
    std::ignore = snapshot::FollowTables(plan, pipeline.snapshot, *captured_, /*judged=*/true);
    // These have had changes sent, so none may be dropped.
    for (auto& [id, copy] : plan.owed) copy.begun = copy.begun || strangers_.contains(id);
    if (gap) parts_.context.tracker.NoteMendedGap(*gap);
  });
  parts_.subscription.Follow(dispatcher.progress().copies);
  std::erase_if(schemas_, [&](const auto& entry) {
    return !captured_->tables.contains(entry.first) && !strangers_.contains(entry.first);
  });
  if (dispatcher.plan().revision != revision) dispatcher.Mark();

  std::set<TableId> owed;
  for (const auto& [id, copy] : dispatcher.plan().owed) owed.insert(id);
  if (!before || dispatcher.plan().revision != revision) {
    meter_.Expect(dispatcher.plan(),
                  owed.empty() ? std::map<TableId, std::uint64_t>() : reader_->EstimateRows(owed),
                  Now());
    parts_.context.tracker.SetCopyReport(meter_.Read(Now()));
  }
  std::erase_if(hindered_, [&](const auto& entry) { return !owed.contains(entry.first); });
  std::erase_if(owed, [&](TableId id) { return !captured_->tables.at(id).ready; });
  cutter_.Watch(watched_ = owed);
  PostWarnings();
}

void Copier::TryToCut() {
  const auto ready = cutter_.Ready(parts_.dispatcher.progress().position);
  if (!ready) return;
  NoteWriters(*ready);
  chosen_ = Choose(*ready);
  if (!chosen_.empty()) cutter_.Open({chosen_.begin(), chosen_.end()}, parts_.context.shutdown);
  if (const snapshot::Cut* cut = cutter_.cut()) {
    for (const auto& [id, schema] : cut->view->tables()) hindered_.erase(id);
    for (const auto& [id, why] : cut->view->refused()) NoteRefusal(id, why);
    if (cut->view->tables().empty()) cutter_.Drop();
  }
  PostWarnings();
}

// The smallest first, since a table's changes are held back until its copy begins.
std::vector<TableId> Copier::Choose(const std::set<TableId>& ready) const {
  const auto& owed = parts_.dispatcher.plan().owed;
  std::vector<TableId> tables;
  std::ranges::copy_if(ready, std::back_inserter(tables), [&](TableId id) {
    return !hindered_.contains(id) || hindered_.at(id).retry_at <= Now();
  });
  std::ranges::sort(tables, {}, [&](TableId id) {
    return std::tuple(owed.at(id).resync, meter_.RowsLeft(id), id);
  });
  std::vector<TableId> chosen;
  std::uint64_t rows = 0;
  for (const TableId id : tables) {
    rows += meter_.RowsLeft(id);
    if (chosen.size() == kMostTablesPerCut || (!chosen.empty() && rows > kRowsPerSharedCut)) break;
    if (owed.at(id).resync != owed.at(tables.front()).resync) break;
    chosen.push_back(id);
  }
  return chosen;
}

void Copier::NoteRefusal(TableId table, const Error& why) {
  if (!why.retryable() && !parts_.dispatcher.plan().owed.at(table).optional) throw Error(why);
  Hindrance& hindrance = hindered_[table];
  hindrance.retry_at = Now() + (why.retryable() ? kBusyTableRetry : kUnreadableTableRetry);
  hindrance.warning = why.what();
  hindrance.lasting = !why.retryable();
}

void Copier::NoteWriters(const std::set<TableId>& ready) {
  std::erase_if(hindered_, [&](const auto& entry) {
    return ready.contains(entry.first) && entry.second.retry_at == Instant();
  });
  for (const TableId id : watched_) {
    if (ready.contains(id) || hindered_[id].lasting) continue;
    hindered_[id].warning = fmt::format(
        "CopyWaiting: the copy of {} waits for the end of a transaction that writes to it.",
        captured_->tables.at(id).name.ToString());
  }
}

void Copier::RunRound() {
  snapshot::Cut& cut = *cutter_.cut();
  const auto& owed = parts_.dispatcher.plan().owed;
  std::erase_if(chosen_,
                [&](TableId id) { return !owed.contains(id) || !cut.overlays.contains(id); });
  if (!chosen_.empty() && !cut.YieldLocks()) {
    const bool resync = owed.at(chosen_.front()).resync;
    Round round(parts_, cut);
    resync ? round.Resync(chosen_) : round.Copy(chosen_);
  }
  cutter_.Drop();
  cutter_.Watch(watched_);
  step_at_ = Now();
}

void Copier::OnRows(const TableSchema& schema, std::uint64_t rows, bool finished) {
  meter_.Note(schema.id, schema.name.ToString(), rows, finished);
  parts_.context.tracker.SetCopyReport(meter_.Read(Now()));
  if (finished) {
    watched_.erase(schema.id);
    log::Info("finished reading {}: {} rows", schema.name.ToString(), rows);
  }
  committer_.ThrowIfFailed();
}

void Copier::PostWarnings() {
  std::vector<std::string> warnings = captured_->stream_warnings;
  for (const auto& [id, history] : parts_.dispatcher.plan().names) {
    if (!history.left_out_for || !captured_->tables.contains(id)) continue;
    const Problem problem = LeftOutProblem(captured_->tables.at(id).name, *history.left_out_for);
    warnings.emplace_back(problem.ToError().what());
  }
  for (const auto& [id, hindrance] : hindered_) {
    if (hindrance.lasting || Now() - hindrance.since > kWarnOfWaitAfter) {
      warnings.push_back(hindrance.warning);
    }
  }
  parts_.context.tracker.SetCopyWarnings(warnings);
}

}  // namespace vastcdc
