#pragma once

#include <cstdint>
#include <functional>

#include "common/db/postgres/client/database.h"
#include "common/state/checkpoint.h"

// source.slot.walLimit, for the operator and for a worker that runs alone.
namespace vastcdc::db {

inline constexpr Cause kWalLimitExceeded{
    "WalLimitExceeded", Recovery::kNeedsPerson,
    "The changes that it held are lost, and source.slot.onLoss decides how the stream goes on."};

// Zero if there is no slot.
[[nodiscard]] std::uint64_t ReadRetainedWal(Database& database, const SourceSpec& source);

// Drops the slot if it holds more than the limit, and returns the loss. `record` gets that first,
// so that no crash can leave it unrecorded. Throws SlotBusy if the slot is read after `patience`.
std::optional<Error> EnforceWalLimit(Database& database, const SourceSpec& source,
                                     const std::function<void(const Error&)>& record,
                                     Duration patience = 0ms);

// What `record` should do to the checkpoint.
void NoteWalLoss(Checkpoint& checkpoint, const Error& loss);

}  // namespace vastcdc::db
