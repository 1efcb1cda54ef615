#pragma once

#include <functional>
#include <vector>

#include "worker/source/postgres/decoding/roster.h"

// A lapse is a time when the stream may have left out a table's changes. It shows only in the
// catalog, from one look to the next, and is mended by a copy. No I/O.
namespace vastcdc::postgres {

// A captured table or a partition of one, as it is today.
struct Sighting {
  NamedTable table;  // Its trace lacks `lapses`.
  TableId parent = 0;
  bool looks_truncated = false;  // Its file was made as TRUNCATE makes one.
};

struct LapseRules {
  Lsn read_by;  // The catalog was read before the log reached it.
  bool hides_truncate = false;
  bool can_be_unlogged = false;
  std::function<bool(TableId)> may_have_rows;
};

// The entries for Roster::Next, with their traces. Each partition must come after its parent.
[[nodiscard]] std::vector<NamedTable> FindLapses(const Roster& before, std::vector<Sighting> today,
                                                 const LapseRules& rules);

}  // namespace vastcdc::postgres
