#include "common/db/postgres/admin/preflight.h"

#include <arpa/inet.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/db/causes.h"
#include "common/db/postgres/admin/settings_check.h"
#include "common/db/postgres/admin/setup_causes.h"
#include "common/db/postgres/admin/slot.h"
#include "common/db/postgres/admin/tables_check.h"
#include "common/db/postgres/client/classify.h"

namespace vastcdc::db {
namespace {

// The server's refusal is the only place that says how it sees us through NAT. In every language,
// the address is the first that it holds.
std::string RefusedAddress(std::string refusal) {
  const auto separates = [](char c) { return !IsAlphanumeric(c) && c != ':' && c != '.'; };
  std::ranges::replace_if(refusal, separates, ' ');
  for (const std::string_view part : Split(refusal, ' ')) {
    const std::string word(part);
    in6_addr parsed{};
    if (inet_pton(AF_INET, word.c_str(), &parsed) == 1) return word + "/32";
    if (inet_pton(AF_INET6, word.c_str(), &parsed) == 1) return word + "/128";
  }
  return "<ADDRESS>/32";
}

std::vector<Fix> HbaLinesFor(const SourceSpec& source, std::optional<Family> family,
                             const std::string& address) {
  if (family) return HbaLines(source, *family, address);
  std::vector<Fix> lines{{Fix::Place::kHba, "# Either, on VastBase and openGauss:"}};
  std::ranges::move(HbaLines(source, Family::kGauss, address), std::back_inserter(lines));
  lines.push_back({Fix::Place::kHba, "# Or, on PostgreSQL:"});
  std::ranges::move(HbaLines(source, Family::kPostgres, address), std::back_inserter(lines));
  return lines;
}

std::vector<Fix> RaiseSetting(const Server& server, const char* name) {
  const std::size_t now = ParseInteger<std::size_t>(server.Setting(name)).value_or(0);
  return ChangeSetting(name, std::to_string(now + 2), TakesEffect::kOnRestart);
}

std::vector<Fix> GrantReplication(const SourceSpec& source, const Server& server) {
  return ForSession(server,
                    {Sql(fmt::format("ALTER ROLE {} REPLICATION;", QuoteName(source.user)))});
}

bool MayReplicate(Database& database) {
  // 1047 is gs_role_replication, which older versions lack.
  const char* test = database.capabilities().family == Family::kGauss
                         ? "rolreplication OR rolsystemadmin OR pg_has_role(1047::oid, 'USAGE')"
                         : "rolreplication OR rolsuper";
  return database.QueryValue(fmt::format(
             "SELECT ({})::int FROM pg_roles r WHERE rolname = current_user", test)) == "1";
}

// The server tells of one obstacle at a time, so the catalog is asked about the role as well.
void CheckReplication(Checklist& list, Database& database, const SourceSpec& source) {
  try {
    const SystemFacts system = IdentifySystem(*database.OpenReplication());
    list.Pass("replication login",
              "port, pg_hba.conf and the role admit it; system id " + system.system_id);
    list.Pass("WAL senders", "one is free");
  } catch (const Error& error) {
    const Cause& cause = error.cause();
    if (cause == kInterrupted) throw;
    if (cause == kNoFreeSender) {
      list.Fail("WAL senders",
                Problem::Of(error, RaiseSetting(database.server(), "max_wal_senders")));
    } else if (cause == kPermissionDenied) {
      return list.Fail("replication login",
                       Problem::Of(error, GrantReplication(source, database.server())));
    } else {
      list.Fail("replication login", ExplainLogin(error, source, database.capabilities().family));
    }
    if (MayReplicate(database)) return;
    list.Fail("replication right",
              {kPermissionDenied, fmt::format("{} may not replicate", source.user),
               GrantReplication(source, database.server())});
  }
}

void CheckRoomForSlot(Checklist& list, Database& database) {
  const std::string limit = database.server().Setting("max_replication_slots");
  const Rows slots = database.Query("SELECT slot_name, active::int FROM pg_replication_slots");
  if (slots.size() < ParseInteger<std::size_t>(limit).value_or(slots.size() + 1)) {
    return list.Pass("free slots", fmt::format("{} of {} are in use", slots.size(), limit));
  }
  std::vector<std::string> idle;
  for (const Row& slot : slots) {
    if (slot.at(1) != "1") idle.push_back(slot.at(0));
  }
  list.Fail("free slots",
            {kNoFreeSlot,
             fmt::format("all {} replication slots are taken{}{}", limit,
                         idle.empty() ? "" : ", and nobody is reading ", Join(idle, ", ")),
             RaiseSetting(database.server(), "max_replication_slots")});
}

void CheckSlot(Checklist& list, Database& database, const SourceSpec& source) {
  const std::string& name = source.slot.name;
  const std::optional<SlotFacts> slot = ReadSlot(database, source);
  if (!slot) {
    CheckRoomForSlot(list, database);
    if (source.slot.manage) return list.Pass("slot", name + " will be made");
    return list.Fail("slot", MissingSlot(source, database.server()));
  }
  if (slot->invalidated) return list.Fail("slot", Problem::Of(InvalidatedSlot(source, *slot)));
  if (WantsFailoverSlot(source, database.server()) && !slot->failover) {
    if (source.slot.manage) return list.Pass("slot", name + " will be made a failover slot");
    return list.Fail("slot", {kSlotNotFailover,
                              fmt::format("source.standbys is set, but no standby will keep the "
                                          "slot {} without {}",
                                          name, EnableFailoverCommand(source))});
  }
  list.Pass("slot",
            fmt::format("{} exists, and is {}being read", name, slot->active ? "" : "not "));
}

}  // namespace

void CheckServer(Database& database, const SourceSpec& source) {
  Checklist list;
  CheckSettings(list, database, source);
  list.ThrowIfFailed();
}

std::map<Oid, TableName> CheckSource(Checklist& list, Database& database, const Pipeline& pipeline,
                                     const std::optional<TableSelection>& accepted,
                                     const std::set<Oid>& captured) {
  const SourceSpec& source = pipeline.source;
  std::map<Oid, TableName> tables;
  list.Guard("settings", [&] { CheckSettings(list, database, source); });
  list.Guard("replication login", [&] { CheckReplication(list, database, source); });
  list.Guard("tables", [&] { tables = CheckTables(list, database, pipeline, accepted, captured); });
  // Last, since a DBA must make it after the publication.
  list.Guard("slot", [&] { CheckSlot(list, database, source); });
  return tables;
}

Problem ExplainLogin(const Error& error, const SourceSpec& source, std::optional<Family> family) {
  Problem problem = Problem::Of(error);
  const Endpoint& endpoint = source.endpoints.front();
  if (error.cause() == kHostNotAllowed) {
    // From 14 on, PostgreSQL's refusal ends in words that openGauss does not use. In another
    // language the lines of both are given.
    if (Contains(problem.seen, " encryption")) family = family.value_or(Family::kPostgres);
    problem.fixes = HbaLinesFor(source, family, RefusedAddress(problem.seen));
  } else if (error.cause() == kWrongPort && family && endpoint.replication_port == endpoint.port) {
    problem.fixes = {
        {Fix::Place::kManifest, fmt::format("source.replicationPort: {}", endpoint.port + 1)}};
  } else if (error.cause() == kPermissionDenied) {
    problem.fixes = {Sql(SqlstateOf(error) == "42501"
                             ? GrantOnDatabase("CONNECT", source)
                             : fmt::format("ALTER ROLE {} LOGIN;", QuoteName(source.user)))};
    if (family != Family::kPostgres) problem.fixes.insert(problem.fixes.begin(), PinSqlMode());
  }
  return problem;
}

SystemFacts IdentifySystem(Connection& replication) {
  const Rows rows = replication.Query("IDENTIFY_SYSTEM");
  const auto timeline = rows.size() == 1 && rows[0].size() >= 2
                            ? ParseInteger<std::uint32_t>(rows[0][1])
                            : std::nullopt;
  if (!timeline) throw Error(kBadMessage, "IDENTIFY_SYSTEM gave no timeline");
  return {rows[0][0], *timeline};
}

SourceIdentity IdentityOf(const SystemFacts& system, const SourceSpec& source) {
  return {
      "postgres",
      {{"systemId", system.system_id}, {"database", source.database}, {"slot", source.slot.name}}};
}

}  // namespace vastcdc::db
