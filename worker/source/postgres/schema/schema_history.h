#pragma once

#include <map>
#include <memory>
#include <optional>

#include "common/base/latest.h"
#include "common/db/postgres/admin/provision.h"
#include "worker/source/postgres/schema/definitions.h"
#include "worker/source/postgres/source_state.h"

// Follows the captured tables through DDL, which the stream does not show.
//
// The catalog describes only today, while the stream can be far behind. So each poll notes the end
// of the log after it has read the catalog: whatever it found had happened by there. A key, a type
// or a name that has changed is kept, and stored, until the stored progress has passed that point.
// Until then a change that was made under it can still arrive, also after a restart.
//
// Some DDL makes the stream leave out a table's changes. That changes the table's fingerprint, and
// the pipeline then copies the table again.
namespace vastcdc::postgres {

// What the stream's thread reads of the history.
struct SharedSchemas {
  Latest<Definitions> definitions;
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
  // the stored one.
  [[nodiscard]] CapturedTables Poll(const db::Published& published,
                                    const std::optional<Progress>& progress, SourceState& state);

  [[nodiscard]] std::shared_ptr<const SharedSchemas> shared() const { return shared_; }

 private:
  struct KnownTable {
    TableName name;
    std::optional<std::int32_t> digest;
    std::vector<std::string> columns;         // As TableColumns::definitions.
    std::shared_ptr<const TableNames> names;  // Only while a rule hides anything.
  };

  [[nodiscard]] std::set<TableId> FindOutdated(const CapturedTables& captured,
                                               const ColumnDigests& digests,
                                               const std::optional<Progress>& progress) const;
  void PollColumns(const std::optional<Progress>& progress, SourceState& state,
                   CapturedTables& captured);
  void PollDefinitions(std::optional<Lsn> delivered, SourceState& state, CapturedTables& captured);
  void PollPublication(CapturedTables& captured);
  void PollVersions(const db::Published& published, std::optional<Lsn> delivered,
                    SourceState& state, CapturedTables& captured);

  db::Database& database_;
  const Pipeline& pipeline_;
  const bool hides_any_ = HidesAny(pipeline_.tables.rules);
  std::shared_ptr<SharedSchemas> shared_ = std::make_shared<SharedSchemas>();
  std::map<TableId, KnownTable> known_;
  bool has_versions_ = false;  // If not, the stored ones are the latest.
  bool warned_of_size_ = false;
};

// Of the captured tables.
[[nodiscard]] std::set<TableId> IdsOf(const CapturedTables& captured);

}  // namespace vastcdc::postgres
