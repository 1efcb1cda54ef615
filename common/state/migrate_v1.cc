#include "common/state/migrate_v1.h"

#include "common/base/postgres/lsn.h"
#include "common/state/json_fields.h"
#include "common/state/tracked_tables_json.h"

namespace vastcdc::state {
namespace {

using nlohmann::json;

json MigrateLsn(const json& object, const char* field) {
  const Lsn lsn = Need(Lsn::Parse(object.at(field).get<std::string>()), field);
  return {{"sequence", lsn.offset()}, {"token", lsn.ToString()}};
}

TableSnapshot MigrateSnapshot(const json& entry) {
  TableSnapshot snapshot{.optional = entry.value("optional", false),
                         .rows = IntegerOrZeroAt<std::uint64_t>(entry, "rows")};
  if (entry.value("begun", false)) snapshot.phase = TableSnapshot::Phase::kRunning;
  if (entry.value("resync", false)) {
    snapshot.kind = entry.value("wasCopy", false) ? TableSnapshot::Kind::kResyncForCopy
                                                  : TableSnapshot::Kind::kResync;
    snapshot.repair = Repair::Of(Repair::Trigger::kRequest, 0, "is to be resynced");
  }
  if (entry.contains("bookmark")) snapshot.ranges.push_back({.after = entry["bookmark"]});
  return snapshot;
}

TrackedTables MigrateCopies(const json& copies) {
  TrackedTables tables{.revision = IntegerAt<std::uint64_t>(copies, "revision")};
  for (const bool whole : {true, false}) {
    for (const json& id : copies.at(whole ? "whole" : "changesOnly").get<json::array_t>()) {
      const auto table = tables.fingerprints.try_emplace(IntegerOf<TableId>(id, "id")).first;
      if (!whole) tables.state.changes_only[table->first] = 0;
    }
  }
  // PostgreSQL's fingerprints begin with this hash, so no table looks changed.
  for (const json& pair : copies.at("memberships").get<json::array_t>()) {
    const auto table = tables.fingerprints.find(IntegerOf<TableId>(pair.at(0), "id"));
    if (table == tables.fingerprints.end()) continue;
    table->second = {IntegerOf<std::uint32_t>(pair.at(1), "membership")};
  }
  for (const auto& [id, entry] : copies.at("owed").get<json::object_t>()) {
    tables.state.snapshots[IdOf(id)] = MigrateSnapshot(entry);
  }
  return tables;
}

json MigrateProgress(const json& old) {
  json progress = old.contains("copies") ? ToJson(MigrateCopies(old["copies"])) : json::object();
  progress["source"]["engine"] = "postgres";
  for (const char* field : {"systemId", "database", "slot"}) {
    progress["source"]["identity"][field] = old.at(field);
  }
  for (const char* field : {"timeline", "owner", "generation", "requestId"}) {
    progress[field] = old.at(field);
  }
  progress["offset"] = MigrateLsn(old, "position");
  progress["ordinalLimit"] = 0;  // A snapshot is always sent past the offset that it starts from.
  if (old.contains("lastCommit")) {
    progress["lastCommit"] = old["lastCommit"];
    progress["lastCommit"]["end"] = MigrateLsn(old["lastCommit"], "end");
  }
  progress["horizon"] = 0;
  return progress;
}

}  // namespace

json MigrateV1(json stored) {
  if (!stored.at("progress").is_null()) stored["progress"] = MigrateProgress(stored["progress"]);
  for (const auto& [from, to] : {std::pair{"tables", "/selection"},
                                 {"keys", "/sourceState/keys"},
                                 {"roster", "/sourceState/tableVersions"}}) {
    if (!stored.contains(from)) continue;
    json value = std::move(stored[from]);
    stored.erase(from);
    stored[json::json_pointer(to)] = std::move(value);
  }
  stored["version"] = 2;
  return stored;
}

}  // namespace vastcdc::state
