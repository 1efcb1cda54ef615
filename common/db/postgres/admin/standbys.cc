#include "common/db/postgres/admin/standbys.h"

#include "common/base/text.h"
#include "common/db/postgres/admin/setup_causes.h"
#include "common/db/postgres/admin/statements.h"

namespace vastcdc::db {

std::optional<Problem> FindAwaitedStandbys(Database& database, const SourceSpec& source) {
  if (!database.server().Has("pg_replication_slots.failover")) return std::nullopt;
  // A reload changes the setting, so it is read each time.
  const std::string names = database.QueryValue(R"(
      SELECT string_agg(name, ', ')
        FROM unnest(string_to_array(current_setting('synchronized_standby_slots'), ',')) AS item,
             lower(btrim(item, ' "')) AS name
       WHERE EXISTS (SELECT 1 FROM pg_replication_slots WHERE slot_name = $1 AND failover)
         AND NOT EXISTS (SELECT 1 FROM pg_replication_slots WHERE slot_name = name AND active))",
                                                {source.slot.name});
  if (names.empty()) return std::nullopt;
  return Problem{
      kStandbyAwaited,
      fmt::format("the server sends no changes until a standby reads the slot {}", names)};
}

std::optional<Problem> FindUnawaitedStandbys(Database& database, const SourceSpec& source) {
  if (!WantsFailoverSlot(source, database.server()) ||
      !database.QueryValue("SHOW synchronized_standby_slots").empty()) {
    return std::nullopt;
  }
  const std::string slots = database.QueryValue(
      "SELECT string_agg(slot_name, ', ' ORDER BY slot_name) FROM pg_replication_slots"
      " WHERE slot_type = 'physical' AND active");
  return Problem{
      kStandbyNotAwaited,
      "synchronized_standby_slots is empty, so Kafka can get commits that a failover loses",
      ChangeSetting("synchronized_standby_slots", slots.empty() ? "<STANDBY SLOTS>" : slots,
                    TakesEffect::kOnReload)};
}

}  // namespace vastcdc::db
