#pragma once

#include <map>
#include <optional>
#include <ostream>
#include <set>
#include <vector>

#include "tests/unit/simulation/faults.h"
#include "worker/source/snapshot_reader.h"

namespace vastcdc::simulation {

inline constexpr TableId kKeyed = 1;
// Its old rows have only their key, and its updates leave an unchanged `large` out, as TOAST does.
inline constexpr TableId kToasted = 2;
inline constexpr TableId kKeyless = 3;

struct Row {
  int id = 0;
  int value = 0;
  int large = 0;

  friend auto operator<=>(const Row&, const Row&) = default;
  friend void PrintTo(const Row& row, std::ostream* out) {
    *out << fmt::format("({} {} {})", row.id, row.value, row.large);
  }
};
using Rows = std::multiset<Row>;

struct RowChange {
  TableId table = 0;
  std::optional<Row> before;
  std::optional<Row> after;
};

// As on a real server, a commit is in the log before it is visible, and keeps its locks until then.
struct LoggedCommit {
  std::vector<RowChange> changes;  // None for an entry that only moves the log on.
  bool visible = true;
};

// Three tables and their log. The entry at index i ends at offset i + 1.
struct MemoryDatabase {
  explicit MemoryDatabase(int rows);

  [[nodiscard]] static const std::shared_ptr<const TableSchema>& SchemaOf(TableId table);
  [[nodiscard]] static Offset OffsetAt(std::uint64_t sequence);
  [[nodiscard]] Offset end() const { return OffsetAt(log.size()); }

  [[nodiscard]] Rows RowsAt(TableId table, std::uint64_t sequence, bool only_visible = false) const;
  // Commits a few random changes to rows that are not locked.
  void CommitRandom(Faults& faults);
  void MakeAllVisible();

  std::map<TableId, Rows> first_rows;
  std::vector<LoggedCommit> log;
  std::optional<std::uint64_t> slot;  // Where a stream starts.
  int views_open = 0;
  bool wants_locks = false;  // Open views must yield.
};

}  // namespace vastcdc::simulation
