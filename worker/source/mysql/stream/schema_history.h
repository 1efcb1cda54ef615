#pragma once

#include <unordered_map>

#include "worker/source/mysql/decoding/row_decoder.h"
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

  // Returns the tables that it truncates.
  [[nodiscard]] std::vector<SchemaPtr> Follow(const Statement& statement);
  void FollowTableMap(const Event& event);
  // It leaves out the rows that are not selected, or cannot be read.
  void ReadRows(const Event& event, std::uint64_t sequence, Transaction& into);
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
    std::optional<RowDecoder> decoder;
  };

  void Map(const Event& event, MappedTable& mapped);
  void Miss(const CatalogTable& table, const std::string& cause);
  void Compare(const TableName& name, const LiveTable& live);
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
  Charsets charsets_;
  std::unordered_map<std::uint64_t, MappedTable> mapped_;
  std::map<std::string, Instant> warned_at_;
};

}  // namespace vastcdc::mysql
