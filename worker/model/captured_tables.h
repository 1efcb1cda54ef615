#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/state/checkpoint.h"

namespace vastcdc {

struct CapturedTable {
  TableName name;
  bool asked_for = false;  // The manifest has just come to cover it.
  bool ready = true;       // If not, the stream may still be leaving out its changes.
  bool has_key = false;
  Fingerprint fingerprint;
  bool misses_changes = false;  // This very stream may leave some out. It is then not ready.
  // Either is null if DDL came while it was being read.
  std::shared_ptr<const TableDefinition> definition;
  std::shared_ptr<const TableStorage> storage;
  std::set<std::string> filled_columns;  // Rows that are older than these have their default.
  std::optional<Offset> created_at;      // If the stream has shown that, it has all of its rows.
};

// A table as it is named today.
struct TableNames {
  TableName name;
  std::map<std::int32_t, std::string> columns;  // By number, which outlasts a change of name.
};

// What one poll of the source's catalog found.
struct CapturedTables {
  std::map<TableId, CapturedTable> tables;
  // While a rule hides anything: of `tables`, and of the others with a NameHistory that exist.
  std::map<TableId, std::shared_ptr<const TableNames>> names;
  // The other tables of the source, but for the partitions of captured ones.
  std::map<TableId, TableName> others;
  std::set<TableId> not_streamed;  // Those of `others` that the manifest includes.
  // The catalog was read while the log went from the one to the other. If it has changed, the
  // stream will reach `read_by` even if nothing follows.
  Offset read_after;
  Offset read_by;
  Horizon horizon = 0;  // All earlier transactions had ended by then.
  // For the progress, in place of `horizon`, if later polls can still find the DDL of those.
  std::optional<Horizon> delayed_horizon;
  // What DDL has done to the rows of a table that has its storage, since it had the given one. The
  // transactions before the horizon had ended by that time.
  std::function<Repair(TableId, const TableStorage&, const CapturedTable&, Horizon)> find_repair;
  std::vector<std::string> warnings;
  std::vector<std::string> stream_warnings;  // Each starts with its reason.
  // The source can be told no more than the last poll allows, so a stop should poll once more.
  bool limits_acknowledgement = false;
  // For the checkpoint.
  std::optional<TableSelection> selection;
  std::string source_state;
  std::shared_ptr<const std::string> catalog;  // As in TableDefinitions, if the source has one.
};

}  // namespace vastcdc
