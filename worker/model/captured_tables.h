#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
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
  Offset read_by;  // The catalog was read before the log reached it.
  std::vector<std::string> warnings;
  std::vector<std::string> stream_warnings;  // Each starts with its reason.
  std::vector<std::string> column_changes;   // Since the last poll, a sentence or two for a table.
  // The source can be told no more than the last poll allows, so a stop should poll once more.
  bool limits_acknowledgement = false;
  // For the checkpoint.
  std::optional<TableSelection> selection;
  std::string source_state;
};

}  // namespace vastcdc
