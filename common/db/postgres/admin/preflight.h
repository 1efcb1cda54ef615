#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "common/base/checklist.h"
#include "common/db/postgres/admin/catalog.h"
#include "common/db/postgres/admin/statements.h"
#include "common/state/progress.h"

// Whether a database can serve a pipeline, and what would repair it. Nothing here changes anything.
namespace vastcdc::db {

// Throws if the server's settings rule out streaming, or would make commits wait for us.
void CheckServer(Database& database, const SourceSpec& source);

// Adds to `list` the settings, the replication login, the slot, the publication, the tables and the
// role's rights. Returns the selected tables. The last two are as for SyncPublication.
std::map<Oid, TableName> CheckSource(Checklist& list, Database& database, const Pipeline& pipeline,
                                     const std::optional<TableSelection>& accepted,
                                     const std::set<Oid>& captured = {});

// For an error of connecting. Where the family is not known, it gives the fixes of both.
[[nodiscard]] Problem ExplainLogin(const Error& error, const SourceSpec& source,
                                   std::optional<Family> family);

struct SystemFacts {
  std::string system_id;
  std::uint32_t timeline = 0;
};

// Succeeding also proves the replication port, the pg_hba line and the role's right.
[[nodiscard]] SystemFacts IdentifySystem(Connection& replication);
[[nodiscard]] SourceIdentity IdentityOf(const SystemFacts& system, const SourceSpec& source);

}  // namespace vastcdc::db
