#include "common/db/postgres/admin/postgres_admin.h"

#include "common/db/postgres/admin/activity.h"
#include "common/db/postgres/admin/preflight.h"
#include "common/db/postgres/admin/provision.h"
#include "common/db/postgres/admin/slot.h"

namespace vastcdc::db {
namespace {

// They stand in for a publication, with a plugin that has none.
std::set<Oid> TablesTakenIn(const Checkpoint& stored) {
  std::set<Oid> tables;
  if (!stored.progress || !stored.progress->tables) return tables;
  for (const auto& [id, fingerprint] : stored.progress->tables->fingerprints) tables.insert(id);
  for (const auto& [id, history] : stored.progress->tables->names) {
    if (history.left_out_for) tables.insert(id);
  }
  return tables;
}

class PostgresAdmin : public SourceAdmin {
 public:
  PostgresAdmin(const Pipeline& pipeline, Database database)
      : pipeline_(pipeline), source_(pipeline.source), database_(std::move(database)) {}

  [[nodiscard]] std::string product() const override {
    if (database_.capabilities().family == Family::kPostgres) return "PostgreSQL";
    return database_.server().Has("vb_version") ? "VastBase" : "openGauss";
  }

  SourceIdentity Identify() override {
    return IdentityOf(IdentifySystem(*database_.OpenReplication()), source_);
  }

  std::set<TableName> ListSelected() override {
    std::set<TableName> names;
    for (const TableFacts& table : ReadTables(database_)) {
      if (pipeline_.tables.selection.Selects(table.name)) names.insert(table.name);
    }
    return names;
  }

  PublicationState FindPublication() override {
    if (!database_.capabilities().uses_publication || !source_.publication.manage)
      return PublicationState::kNotOurs;
    const auto publication = ReadPublication(database_, source_.publication.name);
    if (!publication) return PublicationState::kMissing;
    return publication->owned ? PublicationState::kOwned : PublicationState::kNotOurs;
  }

  void CheckServer() override { db::CheckServer(database_, source_); }

  std::map<TableId, TableName> Check(Checklist& list, const Checkpoint& stored) override {
    return CheckSource(list, database_, pipeline_, stored.selection, TablesTakenIn(stored));
  }

  void Provision() override {
    SyncPublication(database_, pipeline_, std::nullopt);
    EnsureSlot(database_, source_);
  }

  WriteAccess FindWriteAccess() override {
    if (database_.QueryValue("SELECT setting FROM pg_settings"
                             " WHERE name = 'default_transaction_read_only'") != "on") {
      return {
          fmt::format("it is not read-only; ALTER DATABASE {} SET "
                      "default_transaction_read_only = on makes it so",
                      QuoteName(source_.database))};
    }
    if (!database_.Query("SELECT 1 FROM pg_prepared_xacts WHERE database = current_database()")
             .empty()) {
      return {"pg_prepared_xacts lists a transaction that may yet commit"};
    }
    // openGauss lists its own threads, as its initial user. Under dolphin, we go by the name gsql.
    const bool is_gauss = database_.capabilities().family != Family::kPostgres;
    WriteAccess access;
    for (const auto& row : database_.Query(fmt::format(
             "SELECT pid, backend_start FROM pg_stat_activity WHERE datname = current_database()"
             " AND usename IS NOT NULL AND coalesce(application_name, '-') NOT LIKE 'vastcdc%'{}",
             is_gauss ? " AND NOT (usesysid = 10 AND datname = 'postgres') AND NOT (usename = "
                        "current_user AND coalesce(application_name, '-') = 'gsql')"
                      : ""))) {
      // openGauss soon gives a new session the same id. The start of another role's may be hidden.
      access.sessions.insert(
          row.at(1).empty() ? row.at(0) : fmt::format("{} (since {})", row.at(0), row.at(1)));
    }
    return access;
  }

  LogRetention Retention() override {
    const std::optional<SlotFacts> slot = ReadSlot(database_, source_);
    if (!slot) return {};
    return {.exists = true,
            .usable = !slot->invalidated,
            .bytes = slot->RetainedBytes(ReadWalEnd(database_))};
  }

  Activity ReadActivity() override { return db::ReadActivity(database_, source_); }

  void RequireIdle(Duration timeout) override { RequireIdleSlot(database_, source_, timeout); }

  void DropLog() override { DropSlot(database_, source_); }

  void Drop(bool keep_publication) override {
    database_.Query("SET default_transaction_read_only = off");  // As after a handover.
    if (source_.slot.manage) DropLog();
    if (keep_publication || FindPublication() != PublicationState::kOwned) return;
    database_.Query("DROP PUBLICATION IF EXISTS " + QuoteName(source_.publication.name));
  }

 private:
  const Pipeline& pipeline_;
  const SourceSpec& source_;
  Database database_;
};

}  // namespace

std::unique_ptr<SourceAdmin> OpenPostgresAdmin(const Pipeline& pipeline, Database database) {
  return std::make_unique<PostgresAdmin>(pipeline, std::move(database));
}

}  // namespace vastcdc::db
