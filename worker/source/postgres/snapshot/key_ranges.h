#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/db/postgres/client/database.h"
#include "common/state/tracked_tables.h"
#include "worker/source/postgres/schema/table_layout.h"

// Ranges of a table's keys, as they are stored and as SQL has them. Only the server compares keys.
namespace vastcdc::postgres {

struct ScanTarget {
  TableAccess access;
  TableLayout layout;
  std::shared_ptr<const TableSchema> schema;
};

// A limit of a KeyRange, from the key's values as the server sent them.
[[nodiscard]] std::string KeyText(const ScanTarget& target, const std::vector<std::string>& key);

// The query for the range's rows in key order, in the session's encoding. Nothing if the range has
// lost its meaning. It sets the transaction's search path to find the key's operators. `extra` are
// more expressions to select, after the columns.
[[nodiscard]] std::optional<std::string> SelectRange(db::Database& database,
                                                     const ScanTarget& target,
                                                     const KeyRange& range,
                                                     std::span<const std::string> extra = {});

// Splits by a sample of the table's pages, in the database's open transaction.
[[nodiscard]] std::vector<KeyRange> SplitByKey(db::Database& database, const ScanTarget& target,
                                               std::uint64_t estimated_rows, std::size_t count);

}  // namespace vastcdc::postgres
