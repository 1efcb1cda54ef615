#include "worker/source/postgres/stream/reconnect_watch.h"

#include <algorithm>

#include "common/db/postgres/admin/slot.h"
#include "common/db/postgres/offsets.h"
#include "worker/model/causes.h"

namespace vastcdc::postgres {

void ReconnectWatch::Poll(const db::Published& published, const std::optional<Progress>& progress,
                          const SourceState& stored, SourceState& next, CapturedTables& captured) {
  trusted_.insert(published.added.begin(), published.added.end());
  if (!progress) {
    for (const auto& [oid, name] : published.tables) trusted_.insert(oid);
    return;
  }
  // A table without a stored key is new. That is also how version 1 marked one that awaited.
  const auto is_settled = [&](db::Oid oid) {
    return stored.keys.contains(oid) && !stored.awaiting_reconnect.contains(oid);
  };
  // One that has left the publication may return while its key is still kept.
  for (const auto& [oid, key] : next.keys) {
    if (!published.tables.contains(oid) && !is_settled(oid)) next.awaiting_reconnect.insert(oid);
  }

  std::erase_if(awaiting_, [&](db::Oid oid) { return !published.tables.contains(oid); });
  std::set<db::Oid> awaiting = awaiting_;
  for (const auto& [oid, name] : published.tables) {
    if (!is_settled(oid) && !trusted_.contains(oid)) awaiting.insert(oid);
  }
  if (awaiting.empty()) return;
  if (std::ranges::all_of(awaiting, is_settled)) {
    throw Error(kReconnecting, "a table has been added to the publication");
  }
  if (awaiting != awaiting_) {
    writers_ = db::ReadWriters(database_, awaiting);
    writers_ended_by_.reset();
    awaiting_ = awaiting;
  }
  for (const db::Oid oid : awaiting) captured.tables.at(oid).ready = false;
  if (!SlotHasPassedWriters(LsnOf(progress->offset))) next.awaiting_reconnect.merge(awaiting);
}

bool ReconnectWatch::SlotHasPassedWriters(Lsn delivered) {
  db::ForgetEnded(database_, writers_);
  if (!writers_.empty()) return false;
  if (!writers_ended_by_) writers_ended_by_ = db::ReadReachableWalEnd(database_);
  // The slot can be held behind the checkpoint, and a new stream starts at the slot.
  const std::optional<db::SlotFacts> slot = db::ReadSlot(database_, source_);
  return slot && slot->confirmed.value_or(delivered) >= *writers_ended_by_;
}

}  // namespace vastcdc::postgres
