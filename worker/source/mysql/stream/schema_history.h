#pragma once

#include <unordered_map>

#include "worker/source/mysql/decoding/row_decoder.h"
#include "worker/source/mysql/schema/cascades.h"
#include "worker/source/mysql/schema/interpreter.h"
#include "worker/source/mysql/shared_state.h"
#include "worker/source/source.h"

namespace vastcdc::mysql {

// The definitions by which the stream reads rows. They follow the DDL in the binlog, so they are
// those of the rows' own time. Each is checked against every table map, and against the server's
// catalog once the stream has reached the time at which that was read. A table whose definition
// fails a check has its rows left out until it has a new one, and is then resynced. No I/O.
class SchemaHistory {
 public:
  // The references must outlive it.
  SchemaHistory(const Pipeline& pipeline, SharedState& shared);

  // Returns the tables that it truncates. An XA transaction has no DDL, and can be read again.
  [[nodiscard]] std::vector<SchemaPtr> Follow(const Statement& statement, bool is_xa);
  void FollowTableMap(const Event& event);
  // It leaves out the rows that are not selected, or cannot be read.
  void ReadRows(const Event& event, std::uint64_t sequence, bool is_xa, Transaction& into);
  // For the rows that have changed since the last call, and that ReadRows has not given.
  [[nodiscard]] LoggedRepairs TakeUnlogged() { return std::exchange(effects_.unlogged, {}); }
  // For changes that may be of any table.
  void MissChanges(const std::string& cause);

  // Between transactions. True if the pipeline is to take note before any further one.
  bool Settle(std::uint64_t sequence);
  [[nodiscard]] std::optional<LoggedRepairs> TakeRepairs() { return std::exchange(settled_, {}); }

 private:
  struct MappedTable {
    std::string bytes;  // Of its table map.
    std::uint64_t revision = 0;
    std::shared_ptr<const CatalogTable> table;
    bool streamed = false;
    std::optional<RowDecoder> decoder;
    CascadePlan cascades;
  };

  void Map(const Event& event, MappedTable& mapped);
  void MapStreamed(const TableMap& map, MappedTable& mapped);
  void NoteUnreadRows(const MappedTable& mapped, bool is_xa);
  void FindCascades();
  void CompareAll(const LiveTables& live);
  void Warn();
  void Miss(const CatalogTable& table, const std::string& cause);
  // True if the table has a foreign key that was not known.
  bool Compare(const TableName& name, const LiveTable& live);
  void Adopt(const TableName& name, CatalogTable table);

  const Pipeline& pipeline_;
  SharedState& shared_;
  Catalog catalog_;
  const std::uint64_t applied_until_;
  std::uint64_t revision_ = 1;
  Effects effects_;  // Since the last Settle.
  std::optional<LoggedRepairs> settled_;
  std::map<TableName, std::uint64_t> touched_at_;
  std::set<TableName> misfits_;  // A table map has contradicted their definitions.
  Cascades cascades_;            // Empty if the server logs them.
  RowWorkspace workspace_;
  std::unordered_map<std::uint64_t, MappedTable> mapped_;
  std::map<std::string, Instant> warned_at_;
};

}  // namespace vastcdc::mysql
