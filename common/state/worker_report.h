#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/state/checkpoint.h"

namespace vastcdc {

// A worker reports at least this often, and at once when its state changes.
inline constexpr Duration kReportInterval = 10s;

struct CopyReport {
  std::string table;
  std::uint64_t tables_left = 0;
  std::uint64_t rows = 0;
  std::uint64_t estimated_rows = 0;
  std::optional<std::uint64_t> seconds_left;
};

// A table whose topic is known to differ from it.
struct DivergedTable {
  enum class Reason { kNotRepaired, kNotStreamed, kRepairing, kCopying };

  std::string table;
  Reason reason = Reason::kRepairing;
  std::string message;
  std::string subscription;  // Empty for `default`.

  friend bool operator==(const DivergedTable&, const DivergedTable&) = default;
};

inline constexpr std::array<std::string_view, 4> kDivergenceNames{"NotRepaired", "NotStreamed",
                                                                  "Repairing", "Copying"};

// The reason of a resync that has left no difference.
inline constexpr std::string_view kTableRepaired = "TableRepaired";

struct DivergenceReport {
  std::array<std::uint64_t, kDivergenceNames.size()> counts{};  // By reason.
  std::vector<DivergedTable> first;                             // In the order of the reasons.

  friend bool operator==(const DivergenceReport&, const DivergenceReport&) = default;
};

// An item of status.subscriptions.
struct SubscriptionReport {
  enum class State { kStarting, kCopying, kStreaming, kPaused, kSuspended, kStalled };

  std::string name;
  State state = State::kStarting;
  std::uint64_t tables = 0;
  std::uint64_t tables_left = 0;
  std::uint64_t diverged_tables = 0;
  std::optional<Incident> error;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::uint64_t dead_letters = 0;
};

inline constexpr std::array<std::string_view, 6> kSubscriptionStateNames{
    "Starting", "Copying", "Streaming", "Paused", "Suspended", "Stalled"};

[[nodiscard]] inline std::string_view NameOf(SubscriptionReport::State state) {
  return kSubscriptionStateNames.at(static_cast<std::size_t>(state));
}

// What the worker says of itself in status.worker. The CRD describes each field.
struct WorkerReport {
  enum class State { kStarting, kStreaming, kRetrying, kStalled, kStopped };

  State state = State::kStarting;
  std::string revision;
  std::optional<Offset> position;
  std::optional<std::uint64_t> lag_bytes;
  std::optional<std::uint64_t> lag_seconds;
  std::uint64_t transactions = 0;
  std::uint64_t rows = 0;
  std::uint64_t dead_letters = 0;
  std::map<std::string, std::uint64_t> failures;
  std::vector<std::string> table_warnings;
  std::optional<CopyReport> snapshot;
  std::string request_id;
  std::optional<Incident> last_error;
  std::optional<Incident> last_gap;
  std::optional<Incident> last_column_change;
  std::optional<Incident> last_repair;
  std::optional<DivergenceReport> divergence;

  std::vector<SubscriptionReport> subscriptions;  // Empty if the manifest lists none.

  // These are for the metrics alone.
  std::uint64_t bytes = 0;
  std::uint64_t gaps = 0;
  std::uint64_t schema_changes = 0;
  std::uint64_t resyncs = 0;
  std::uint64_t repaired_rows = 0;
  std::uint64_t reconnects = 0;
  std::optional<std::uint64_t> retained_wal_bytes;
  std::optional<std::uint64_t> retention_left_seconds;
  std::optional<Instant> saved_at;
};

inline constexpr std::array<std::string_view, 5> kWorkerStateNames{
    "Starting", "Streaming", "Retrying", "Stalled", "Stopped"};

[[nodiscard]] inline std::string_view NameOf(WorkerReport::State state) {
  return kWorkerStateNames.at(static_cast<std::size_t>(state));
}

// By this the operator knows that a report comes from the manifest that it last rendered.
[[nodiscard]] inline std::string ManifestRevision(std::string_view manifest) {
  return Sha256Hex(manifest).substr(0, 16);
}

}  // namespace vastcdc
