#include "common/db/postgres/admin/wal_limit.h"

#include "common/db/postgres/admin/slot.h"

namespace vastcdc::db {

std::uint64_t ReadRetainedWal(Database& database, const SourceSpec& source) {
  const std::optional<SlotFacts> slot = ReadSlot(database, source);
  return slot ? slot->RetainedBytes(ReadWalEnd(database)) : 0;
}

std::optional<Error> EnforceWalLimit(Database& database, const SourceSpec& source,
                                     const std::function<void(const Error&)>& record,
                                     Duration patience) {
  RequireIdleSlot(database, source, patience);
  // The worker may have caught up as it stopped.
  const std::uint64_t retained = ReadRetainedWal(database, source);
  if (retained <= source.slot.wal_limit.value_or(UINT64_MAX)) return std::nullopt;
  Error loss(kWalLimitExceeded,
             "the slot {} held {} bytes of WAL, more than source.slot.walLimit, and was dropped",
             source.slot.name, retained);
  record(loss);
  DropSlot(database, source);
  return loss;
}

void NoteWalLoss(Checkpoint& checkpoint, const Error& loss) {
  // Without a position, a worker would take the missing slot for a first start.
  if (!checkpoint.progress) checkpoint.lost = true;
  checkpoint.last_gap = {std::string(loss.cause().reason), std::string(loss.message()), WallNow()};
}

}  // namespace vastcdc::db
