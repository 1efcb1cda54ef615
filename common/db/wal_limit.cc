#include "common/db/wal_limit.h"

namespace vastcdc::db {

std::optional<Error> EnforceWalLimit(SourceAdmin& admin, const SlotSpec& slot,
                                     const std::function<void(const Error&)>& record,
                                     Duration timeout) {
  admin.RequireIdle(timeout);
  // The worker may have caught up as it stopped.
  const std::uint64_t retained = admin.Retention().bytes;
  if (retained <= slot.wal_limit.value_or(UINT64_MAX)) return std::nullopt;
  Error loss(kWalLimitExceeded,
             "the slot {} held {} bytes of WAL, more than source.slot.walLimit, and was dropped",
             slot.name, retained);
  record(loss);
  admin.DropLog();
  return loss;
}

void NoteWalLoss(Checkpoint& checkpoint, const Error& loss) {
  // Without a progress, a worker would take the missing slot for a first start.
  if (!checkpoint.progress) checkpoint.lost = true;
  checkpoint.gap = {{std::string(loss.cause().reason), std::string(loss.message()), WallNow()},
                    checkpoint.has_open_gap()};
}

}  // namespace vastcdc::db
