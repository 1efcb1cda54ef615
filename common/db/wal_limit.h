#pragma once

#include <functional>
#include <optional>

#include "common/db/source_admin.h"
#include "common/spec/pipeline.h"

// source.slot.walLimit, for the operator and for a worker that runs alone.
namespace vastcdc::db {

inline constexpr Cause kWalLimitExceeded{
    "WalLimitExceeded", Recovery::kNeedsPerson,
    "The changes that it held are lost, and source.slot.onLoss decides how the stream goes on."};

// Drops the slot if it holds more than the limit, and returns the loss. `record` gets that first,
// so that no crash can leave it unrecorded. Throws SlotBusy if the slot is read after `timeout`.
std::optional<Error> EnforceWalLimit(SourceAdmin& admin, const SlotSpec& slot,
                                     const std::function<void(const Error&)>& record,
                                     Duration timeout = 0ms);

// What `record` should do to the checkpoint.
void NoteWalLoss(Checkpoint& checkpoint, const Error& loss);

}  // namespace vastcdc::db
