#pragma once

#include <functional>
#include <vector>

#include "worker/source/postgres/decoding/table_versions.h"

// An unlogged change alters a table's rows without a word in the stream. It shows only in the
// catalog, from one poll to the next, and a copy repairs it. No I/O.
namespace vastcdc::postgres {

// A captured table or a partition of one, as it is today.
struct CatalogRow {
  TableVersion table;  // Its storage lacks `unlogged_changes`.
  TableId parent = 0;
  bool looks_truncated = false;  // Its file was made as TRUNCATE makes one.
};

struct UnloggedChangeRules {
  Lsn read_by;  // The catalog was read before the log reached it.
  bool hides_truncate = false;
  bool can_be_unlogged = false;
  std::function<bool(TableId)> may_have_rows;
};

// The entries for TableVersions::Next. Each partition must come after its parent.
[[nodiscard]] std::vector<TableVersion> FindUnloggedChanges(const TableVersions& before,
                                                            std::vector<CatalogRow> today,
                                                            const UnloggedChangeRules& rules);

}  // namespace vastcdc::postgres
