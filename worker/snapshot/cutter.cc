#include "worker/snapshot/cutter.h"

#include <algorithm>

#include "common/base/log.h"

namespace vastcdc::snapshot {
namespace {

constexpr Duration kLongestIdleView = 30s;
// The stream stands still meanwhile. It takes a synchronous standby's round trip, if any.
constexpr Duration kVisibilityWait = 5s;
constexpr std::uint64_t kCaughtUpBytes = 16 << 20;
constexpr std::size_t kMostStamps = 250'000;
constexpr std::size_t kMostOverlayBytes = 64 << 20;

}  // namespace

void Cut::Extend() { idle_until = Now() + kLongestIdleView; }

bool Cut::YieldLocks() {
  if (Now() > idle_until) view->Close();
  return view->YieldLocks();
}

void Cutter::Watch(std::set<TableId> tables) {
  armed_ = armed_ && std::ranges::includes(watched_, tables);
  watched_ = std::move(tables);
}

void Cutter::Observe(const SourceEvent& event) {
  const auto is_watched = [&](const auto& schema) { return watched_.contains(schema->id); };
  if ((!armed_ && !cut_) || std::ranges::none_of(event.transaction->schemas(), is_watched)) return;
  if (cut_) {
    const Visibility& sees = cut_->view->visibility();
    if (sees && sees(event.stamp)) return;
    if (!LayOver(*event.transaction)) {
      log::Info("a copy waits for its next round, since a table has just changed too much");
      Drop();
    }
  }
  unseen_.push_back(event.stamp);
  if (unseen_.size() > kMostStamps) armed_ = false;
}

std::optional<std::set<TableId>> Cutter::Ready(Lsn position) {
  if (!goal_) goal_ = reader_.LogEnd();
  if (goal_->BytesSince(position) > kCaughtUpBytes) return std::nullopt;
  goal_.reset();
  if (!std::exchange(armed_, true)) {
    // A transaction keeps its locks until it is visible, so these cover all streamed so far.
    reader_.NoteWriters(watched_);
    unseen_.clear();
  }
  std::set<TableId> ready = watched_;
  for (const TableId table : reader_.StillWritten()) ready.erase(table);
  return ready;
}

void Cutter::Open(const std::set<TableId>& tables, const std::stop_token& stop) {
  if (!AwaitVisible(tables, stop)) return;
  Cut cut{.view = reader_.Open(tables)};
  for (const auto& [id, schema] : cut.view->tables()) cut.overlays.emplace(id, schema);
  cut.Extend();
  cut_ = std::move(cut);
}

bool Cutter::AwaitVisible(const std::set<TableId>& tables, const std::stop_token& stop) {
  const Instant deadline = Now() + kVisibilityWait;
  const auto pause = [&] { return Now() < deadline && SleepFor(5ms, stop); };
  while (!unseen_.empty()) {
    const Visibility sees = reader_.Look();
    if (sees) {
      std::erase_if(unseen_, sees);
      if (!unseen_.empty() && !pause()) return false;
    } else {
      reader_.NoteWriters(watched_);
      unseen_.clear();
    }
  }
  const auto is_wanted = [&](TableId table) { return tables.contains(table); };
  while (std::ranges::any_of(reader_.StillWritten(), is_wanted)) {
    if (!pause()) return false;
  }
  return true;
}

bool Cutter::LayOver(const Transaction& transaction) {
  std::size_t bytes = 0;
  for (const auto& [id, overlay] : cut_->overlays) bytes += overlay.bytes();
  Transaction::Cursor cursor(transaction);
  while (const Change* change = cursor.Next()) {
    const auto found = cut_->overlays.find(change->schema->id);
    if (found == cut_->overlays.end()) continue;
    Overlay& overlay = found->second;
    bytes -= overlay.bytes();
    if (!overlay.Add(*change)) return false;
    bytes += overlay.bytes();
    if (bytes > kMostOverlayBytes) return false;
  }
  return true;
}

}  // namespace vastcdc::snapshot
