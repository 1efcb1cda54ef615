#include "worker/source/postgres/stream/restart_guard.h"

#include <algorithm>
#include <utility>

namespace vastcdc::postgres {
namespace {

// The server restarts from a record of running transactions only when a later one shows that those
// have ended.
constexpr std::uint32_t kRecordWaits = 2;
// DDL that never pauses must not fill the server's disk.
constexpr std::uint64_t kMostHeldBytes = 256 << 20;

}  // namespace

Lsn ConfirmablePosition(Lsn delivered, const std::optional<SafeRestarts>& restarts) {
  if (!restarts) return delivered;
  const Lsn position = std::min(delivered, restarts->limit);
  // The server moves restart_lsn only together with the position, so a byte is kept in hand for a
  // start that has to move it into the last range.
  const bool keeps_byte = restarts->ranges.size() > 1 && position != Lsn();
  return keeps_byte ? Lsn(position.offset() - 1) : position;
}

void RestartGuard::Observe(const TransactionPoll& poll, bool catalog_changed) {
  if (!pending_) pending_ = poll;
  if (poll.oldest_running && *poll.oldest_running < pending_->next_xid) return;
  const TransactionPoll settled = *std::exchange(pending_, std::nullopt);
  if (catalog_changed) {
    BeginRange(settled.next_xid, poll);
  } else {
    ExtendRange(settled, poll.time);
    if (!poll.oldest_running && settled.time != poll.time) ExtendRange(poll, poll.time);
  }
  if (poll.oldest_running) pending_ = poll;
}

void RestartGuard::BeginRange(std::uint64_t xid, const TransactionPoll& poll) {
  // The slot cannot have come to those past the limit.
  std::erase_if(state_.ranges, [&](const auto& range) { return range.from > state_.limit; });
  state_.ranges.push_back({.from = poll.wal_after, .xid = xid});
  const bool had_no_pause = std::exchange(state_.waits, kRecordWaits) > 0;
  state_.wait_ends = poll.time + record_period_;
  if (had_no_pause && poll.wal_after.BytesSince(state_.limit) > kMostHeldBytes)
    state_.limit = poll.wal_after;
}

void RestartGuard::ExtendRange(const TransactionPoll& settled, WallTime now) {
  SafeRestarts::Range& range = state_.ranges.back();
  range.until = std::max(range.until, settled.wal_before);
  // A clock that was set back must not prolong the wait.
  state_.wait_ends = std::min(state_.wait_ends, now + record_period_);
  if (state_.waits > 0 && settled.time >= state_.wait_ends) {
    --state_.waits;
    state_.wait_ends = now + record_period_;
  }
  if (state_.waits > 0) return;
  state_.wait_ends = {};
  state_.limit = std::max(state_.limit, range.until);
}

void RestartGuard::NoteRestart(Lsn restart) {
  auto& ranges = state_.ranges;
  while (ranges.size() > 1 && ranges[1].from <= restart) ranges.erase(ranges.begin());
}

std::optional<std::uint64_t> RestartGuard::OverlooksFrom(Lsn restart) const {
  const SafeRestarts::Range* latest = &state_.ranges.front();
  for (const SafeRestarts::Range& range : state_.ranges) {
    if (range.from <= restart) latest = &range;
  }
  if (latest->from <= restart && restart <= latest->until) return std::nullopt;
  return latest->xid;
}

}  // namespace vastcdc::postgres
