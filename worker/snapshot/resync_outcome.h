#pragma once

#include "common/state/checkpoint.h"
#include "worker/snapshot/repair_finder.h"

// What people are told at the end of a resync.
namespace vastcdc::snapshot {

// Why the table still differs against the manifest's will. Empty if it does not.
[[nodiscard]] std::string ObstacleOf(const Repairs::Table& found, std::uint64_t dead_letters);

// Returns the same for the status.
Incident LogOutcome(const TableName& table, const Repair& repair, const Repairs::Table& found,
                    std::uint64_t sent, const std::string& obstacle);

}  // namespace vastcdc::snapshot
