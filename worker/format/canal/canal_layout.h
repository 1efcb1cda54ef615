#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "worker/format/canal/canal_cells.h"
#include "worker/format/canal/canal_ddl.h"

namespace vastcdc {

[[nodiscard]] inline std::int64_t Milliseconds(WallTime time) {
  return std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()).count();
}

// What a message says besides its rows.
struct CanalMetadata {
  Operation operation = Operation::kInsert;
  ChangeContext context;
  std::uint64_t id = 0;

  // The most that a place in the binlog adds to a message. A GTID set has no limit of its own.
  static constexpr std::size_t kMostGtidBytes = 16 << 10;
  static constexpr std::size_t kMostBinlogBytes = kMostGtidBytes + 1024;

  [[nodiscard]] const BinlogOrigin& binlog() const { return context.source.binlog; }
  // Empty if it is too long.
  [[nodiscard]] std::string_view gtid_set() const {
    return binlog().gtid_set.size() > kMostGtidBytes ? "" : binlog().gtid_set;
  }
  [[nodiscard]] std::size_t binlog_bytes() const {
    return binlog().file.empty() ? 0 : binlog().file.size() + gtid_set().size() + 16;
  }
  // Canal has a binlog's times in whole seconds.
  [[nodiscard]] std::int64_t executed_at() const {
    const std::int64_t time = Milliseconds(context.source.committed_at);
    return binlog().file.empty() ? time : time - time % 1000;
  }
};

// The text that one row adds to a message, in the one or two places where it stands.
struct CanalRow {
  std::string_view data;
  std::string_view old;
  std::string_view sql_types;  // Empty unless its values change them. A message has its last row's.

  // With what sets it off from the next.
  [[nodiscard]] std::size_t size() const { return data.size() + old.size() + 6; }
};

// Where a change is rendered. Each encoder has its own.
struct CanalBuffers {
  CanalCells cells;
  std::string values;  // What `cells` refers to, unless that is the message itself.
  std::string row;
  std::string text;
};

// One of the two forms of a table's messages. Each function appends a whole message.
class CanalLayout {
 public:
  virtual ~CanalLayout() = default;

  // Leaves the change in the cells. The row lasts until `out` or a buffer changes.
  virtual CanalRow WriteOne(std::string& out, const Change& change, const CanalMetadata& metadata,
                            CanalBuffers& buffers) const = 0;
  // A TRUNCATE needs no rows.
  virtual void WriteMany(std::string& out, std::span<const CanalRow> rows,
                         const CanalMetadata& metadata) const = 0;

  // The most that a message takes besides its rows and its metadata's binlog_bytes.
  [[nodiscard]] virtual std::size_t envelope_size() const = 0;

 protected:
  // For numbers, lengths, the operation and punctuation.
  static constexpr std::size_t kLooseBytes = 160;
};

}  // namespace vastcdc
