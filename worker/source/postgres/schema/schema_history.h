#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>

#include "common/base/latest.h"
#include "common/db/postgres/admin/provision.h"
#include "common/spec/subscriptions.h"
#include "worker/source/postgres/schema/definitions.h"
#include "worker/source/postgres/schema/table_traces.h"
#include "worker/source/postgres/source_state.h"

// Follows the captured tables through DDL, which the stream does not show.
//
// The catalog describes only today, while the stream can be far behind. So each poll notes the end
// of the log after it has read the catalog: whatever it found had happened by there. A key, a type
// or a name that has changed is kept, and stored, until the stored progress has passed that point.
// Until then a change that was made under it can still arrive, also after a restart.
//
// Some DDL makes the stream leave out a table's changes, or changes rows by itself. That shows in
// the table's fingerprint or in its storage, and the pipeline then resyncs the table.
namespace vastcdc::postgres {

// What the stream's thread reads of the history.
struct SharedSchemas {
  Latest<Definitions> definitions;
  std::atomic<std::uint64_t> types_revision = 0;  // Rises when a type has been altered.
  SharedTableVersions versions;  // Only for the plugins that send names and have no publication.
};

class SchemaHistory {
 public:
  // Both must outlive it.
  SchemaHistory(db::Database& database, const Pipeline& pipeline)
      : database_(database), pipeline_(pipeline) {}

  // Those that were captured at the last poll, which may be an earlier worker's. Empty with a
  // publication.
  [[nodiscard]] std::set<TableId> Members(const SourceState& stored) const;
  // Describes the tables, and turns the stored `state` into the one to store next. `progress` is
  // the stored one. Throws Reconnecting if the stream can go on with a former name.
  [[nodiscard]] CapturedTables Poll(const db::Published& published,
                                    const std::optional<Progress>& progress, SourceState& state);

  [[nodiscard]] std::shared_ptr<const SharedSchemas> shared() const { return shared_; }
  // See ddl_watch.h.
  [[nodiscard]] bool watches_all_ddl() const {
    return database_.capabilities().hides_rows_after_ddl && pipeline_.source.resync_after_ddl;
  }

 private:
  struct KnownTable {
    std::shared_ptr<const TableDefinition> definition;
    std::shared_ptr<const TableStorage> storage;
    std::shared_ptr<const TableNames> names;  // Only while a rule hides anything.
    std::uint32_t read_version = 0;  // A table without columns has no definition to tell it.
  };

  void PollTables(const db::Published& published, CapturedTables& captured);
  // Adds what the publication has to say to each table's version.
  [[nodiscard]] CatalogTraces ReadTracesOf(const CapturedTables& captured);
  void ReadOutdated(const CatalogTraces& traces, const CapturedTables& captured);
  void PollNames(const std::optional<Progress>& progress, CapturedTables& captured);
  void PollKeysAndTypes(std::optional<Lsn> delivered, SourceState& state, CapturedTables& captured);
  void PollPublication(const std::optional<Progress>& progress, CapturedTables& captured);
  void PollVersions(const db::Published& published, std::optional<Lsn> delivered,
                    SourceState& state, CapturedTables& captured);

  db::Database& database_;
  const Pipeline& pipeline_;
  const bool hides_any_ = HidesAny(pipeline_);
  std::shared_ptr<SharedSchemas> shared_ = std::make_shared<SharedSchemas>();
  std::map<TableId, KnownTable> known_;
  std::map<db::Oid, std::uint32_t> types_;
  std::map<db::Oid, db::Oid> entries_;  // As from ReadPublicationEntries.
  std::set<TableId> named_;             // Those that have been in CapturedTables::names.
  bool has_versions_ = false;           // If not, the stored ones are the latest.
  bool warned_of_size_ = false;
};

// Of the captured tables.
[[nodiscard]] std::set<TableId> IdsOf(const CapturedTables& captured);

}  // namespace vastcdc::postgres
