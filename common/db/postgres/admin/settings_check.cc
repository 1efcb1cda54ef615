#include "common/db/postgres/admin/settings_check.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/db/causes.h"
#include "common/db/postgres/admin/setup_causes.h"
#include "common/db/postgres/admin/standbys.h"
#include "common/db/postgres/admin/statements.h"
#include "common/db/postgres/client/capabilities.h"

namespace vastcdc::db {
namespace {

bool ListsAny(std::string list, std::initializer_list<std::string_view> wanted) {
  std::ranges::replace_if(list, [](char c) { return Contains("\"() \t", {&c, 1}); }, ',');
  return std::ranges::any_of(Split(list, ','), [&](std::string_view name) {
    return std::ranges::count(wanted, LowerAscii(name)) > 0;
  });
}

void CheckPlugin(Checklist& list, const Server& server, const SourceSpec& source) {
  const std::string allowed = server.Setting("output_plugin_libraries");
  if (UsesPublication(source) && !server.Has("pg_publication.pubname")) {
    list.Fail("plugin", {kServerUnsupported, "the server has no publications"});
  } else if (source.plugin == kMppdbDecoding && FamilyOf(server) != Family::kGauss) {
    list.Fail("plugin", {kPluginUnsupported, "PostgreSQL has no mppdb_decoding"});
  } else if (!allowed.empty() && !ListsAny(allowed, {source.plugin})) {
    // A list setting takes its items as separate strings.
    std::string items;
    for (const std::string_view item : Split(allowed, ',')) items += Quote(Trim(item), '\'') + ", ";
    list.Fail("plugin", {kPluginUnsupported,
                         fmt::format("output_plugin_libraries does not list {}", source.plugin),
                         {Sql(fmt::format("ALTER SYSTEM SET output_plugin_libraries = {}'{}';",
                                          items, source.plugin)),
                          Sql("SELECT pg_reload_conf();")}});
  } else if (source.plugin == kWal2json) {
    list.Skip("plugin", "only making a slot shows whether wal2json is installed");
  } else {
    list.Pass("plugin", source.plugin);
  }
}

void CheckWalLevel(Checklist& list, const Server& server) {
  const std::string level = server.Setting("wal_level");
  if (level == "logical") return list.Pass("wal_level", level);
  list.Fail("wal_level", {kWalLevelNotLogical, fmt::format("wal_level is {}", level),
                          ChangeSetting("wal_level", "logical", TakesEffect::kOnRestart)});
}

// With the standbys that are connected now in place of the star.
std::vector<Fix> NameStandbys(Database& database, std::string setting) {
  const std::size_t star = setting.find('*');
  if (star == std::string::npos) return {};
  std::vector<std::string> names;
  for (const Row& row : database.Query(R"(
      SELECT DISTINCT application_name FROM pg_stat_replication r
       WHERE NOT EXISTS (SELECT 1 FROM pg_replication_slots s
                          WHERE s.active_pid = r.pid AND s.slot_type = 'logical')
         AND application_name <> $1 ORDER BY 1)",
                                       {std::string(kApplicationName)})) {
    names.push_back(Quote(row.at(0), '"'));
  }
  setting.replace(star, 1, names.empty() ? "<STANDBY NAMES>" : Join(names, ", "));
  return ChangeSetting("synchronous_standby_names", setting, TakesEffect::kOnReload);
}

void CheckSynchronousStandbys(Checklist& list, Database& database) {
  const std::string standbys = database.server().Setting("synchronous_standby_names");
  // openGauss never takes a logical client for a standby.
  if (!database.capabilities().counts_us_as_standby ||
      !ListsAny(standbys, {"*", kApplicationName})) {
    return list.Pass("synchronous standbys", "commits will not wait for the worker");
  }
  list.Fail("synchronous standbys",
            {kSynchronousStandby,
             fmt::format("with synchronous_standby_names = '{}' the server would take this worker "
                         "for a standby, and make commits wait for it",
                         standbys),
             NameStandbys(database, standbys)});
}

void CheckSlotLog(Checklist& list, const Server& server) {
  const std::string logged = server.Setting("enable_slot_log");
  if (logged == "on") list.Pass("enable_slot_log", "on, so standbys keep the slot");
  if (logged != "off") return;
  list.Warn("enable_slot_log", {kSlotNotReplicated,
                                "enable_slot_log is off, so a failover would lose the slot",
                                {LogSlots()}});
}

void CheckSlotTimeout(Checklist& list, const Server& server) {
  constexpr const char* kName = "idle_replication_slot_timeout";
  const std::string seconds = server.Setting(kName);
  if (seconds.empty()) return;
  if (seconds == "0") return list.Pass(kName, "off");
  list.Warn(kName, {kSlotCanExpire,
                    fmt::format("with its {}, the server gives up a slot that nobody has read for "
                                "{} s, and the changes in it",
                                kName, seconds),
                    ChangeSetting(kName, "0", TakesEffect::kOnReload)});
}

}  // namespace

void CheckSettings(Checklist& list, Database& database, const SourceSpec& source) {
  CheckPlugin(list, database.server(), source);
  CheckWalLevel(list, database.server());
  CheckSynchronousStandbys(list, database);
  CheckSlotLog(list, database.server());
  CheckSlotTimeout(list, database.server());
  for (const auto find : {FindAwaitedStandbys, FindUnawaitedStandbys}) {
    if (auto problem = find(database, source)) list.Warn("standbys", *std::move(problem));
  }
}

}  // namespace vastcdc::db
