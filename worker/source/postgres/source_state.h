#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/db/postgres/admin/catalog.h"
#include "worker/source/postgres/decoding/table_versions.h"
#include "worker/source/postgres/decoding/user_type.h"
#include "worker/source/postgres/schema/ddl_watch.h"
#include "worker/source/postgres/stream/safe_restarts.h"

// What this source keeps in Checkpoint::source_state. Every later release must read it.
namespace vastcdc::postgres {

struct SourceState {
  // This and the next: as changes that are not delivered yet may need them.
  db::TableKeys keys;
  UserTypes types;
  std::map<TableId, Lsn> keyless_from;        // As in Definitions.
  std::vector<TableVersion> table_versions;   // The oldest first. Empty with a publication.
  std::set<TableId> awaiting_reconnect;       // See ReconnectWatch.
  std::optional<SafeRestarts> safe_restarts;  // See RestartGuard.
  std::optional<DelayedHorizon> delayed_horizon;

  friend bool operator==(const SourceState&, const SourceState&) = default;
};

[[nodiscard]] std::string WriteSourceState(const SourceState& state);
// Throws CheckpointDamaged.
[[nodiscard]] SourceState ParseSourceState(std::string_view text);

// Forgets modifiers, which no value depends on, until the versions would take at most `budget`
// bytes. False if that is not enough.
[[nodiscard]] bool ShrinkToFit(std::vector<TableVersion>& versions, std::size_t budget);

// The state can describe thousands of tables and seldom changes, so this remembers the one that it
// last wrote and the one that it last read. Thread-safe.
class SourceStateCache {
 public:
  [[nodiscard]] std::string Write(const SourceState& state);
  [[nodiscard]] std::shared_ptr<const SourceState> Parse(const std::string& text);

 private:
  struct Entry {
    SourceState state;
    std::string text;
  };

  std::mutex mutex_;
  std::shared_ptr<const Entry> written_;
  std::shared_ptr<const Entry> read_;
};

}  // namespace vastcdc::postgres
