#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/db/postgres/admin/catalog.h"
#include "common/db/postgres/admin/new_tables.h"
#include "common/db/postgres/admin/publication_plan.h"
#include "common/db/postgres/client/database.h"
#include "common/spec/pipeline.h"

// Makes a pipeline's objects in the database. Each call looks first and does only
// what is missing, so it can be repeated after a crash at any point.
namespace vastcdc::db {

struct Published {
  std::map<Oid, TableName> tables;
  std::map<Oid, std::vector<TableName>> partitions;  // Of each of `tables`.
  std::set<Oid> asked_for;  // By a change of the patterns. The others are old, or newly created.
  std::set<Oid> added;      // By this call, between the transactions of their writers.
  std::set<Oid> young;      // Not to be copied yet: see NewTables.
  std::map<Oid, TableName> others;  // As in CapturedTables, and so is the next.
  std::set<Oid> not_streamed;
  bool lacks_truncate = false;
  std::vector<std::string> warnings;  // Tables that are left out or need attention, and why.
  bool complete = true;               // False if a table that was asked for must be tried again.
};

// For a plugin without publications, `captured` stands in for one.
[[nodiscard]] Catalog ReadCatalog(Database& database, const SourceSpec& source,
                                  const std::set<Oid>& captured);

// For a slot whose publication is missing: one that is made later cannot serve it.
[[nodiscard]] Error OrphanedSlot(const SourceSpec& source);

// Brings the publication in line with the spec. See PlanPublication for `accepted` and the errors.
// Throws PublicationMissing rather than make a publication that is younger than its slot.
// For a plugin without publications it only prepares the tables. Without `new_tables`, none waits.
Published SyncPublication(Database& database, const Pipeline& pipeline,
                          const std::optional<TableSelection>& accepted,
                          const std::set<Oid>& captured = {}, NewTables* new_tables = nullptr);

// The tables that such a plugin can serve as they are. It changes nothing.
[[nodiscard]] std::set<Oid> ReadCapturable(Database& database, const Pipeline& pipeline);

// Makes the slot unless it exists. Call it after SyncPublication, and only while no position is
// stored or a gap has been accepted: a new slot starts from now. One that exists is made a failover
// slot if it should be one.
void EnsureSlot(Database& database, const SourceSpec& source);

}  // namespace vastcdc::db
