#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "common/base/clock.h"
#include "worker/model/change.h"
#include "worker/model/record.h"
#include "worker/model/table_plan.h"

namespace vastcdc {

// Where a change comes from: the stream, a table's copy, or a resync.
enum class Origin { kStream, kCopy, kRepair };

// Where a row stands in a copy. "All" is every table that is owed one at the time.
struct CopyMarks {
  bool first_of_table = false;
  bool last_of_table = false;
  bool first_of_all = false;
  bool last_of_all = false;
};

// What a message says of a change besides its rows.
struct ChangeContext {
  Position position;      // The first of the change's Format::stride() positions.
  WallTime committed_at;  // Of a copy's row, when it was read.
  WallTime sent_at;
  Origin origin = Origin::kStream;
  CopyMarks marks;
  // These are of streamed transactions only.
  std::uint64_t xid = 0;
  Lsn commit_start;
  std::optional<Lsn> previous_commit;  // Its end.

  // A row that was copied has no place in the log but that of its cut.
  [[nodiscard]] Lsn OrCut(Lsn lsn) const { return lsn == Lsn() ? position.commit_end : lsn; }

  // A record without content, at the change's position plus `step`.
  [[nodiscard]] Record RecordAt(std::string_view topic, std::uint64_t step = 0) const {
    return {.topic = topic,
            .position = {position.generation, position.commit_end, position.ordinal + step},
            .snapshot = origin != Origin::kStream};
  }
};

// Where a format's records go.
class RecordOutput {
 public:
  virtual ~RecordOutput() = default;

  // The largest Record::size() that the topic takes.
  [[nodiscard]] virtual std::size_t MaxRecordBytes(std::string_view topic) = 0;
  virtual void Write(const Record& record) = 0;
};

// Turns the changes of one table version into records.
class TableEncoder {
 public:
  virtual ~TableEncoder() = default;

  // The first column with a value that the format's options leave no form for. Such a change must
  // not be encoded.
  [[nodiscard]] virtual std::optional<std::size_t> FindUnsupported(const Change& /*change*/) {
    return std::nullopt;
  }
  // False if FindUnsupported never finds any.
  [[nodiscard]] virtual bool can_refuse() const { return false; }

  // The records that the change would make by itself. It may be called just to measure them, so it
  // must not count the change as sent. They last until any encoder of the Format is called again.
  [[nodiscard]] virtual std::span<const Record> Encode(const Change& change,
                                                       const ChangeContext& context) = 0;

  // Sends what Encode has just made. A format can instead hold the change back until
  // Format::Finish, to share a record with others; that record has its first change's position.
  virtual void Emit(std::span<const Record> records, const Change& /*change*/,
                    const ChangeContext& /*context*/, RecordOutput& output) {
    for (const Record& record : records) output.Write(record);
  }

  // What a record may need beyond a kilobyte for each column and 16 times its names and values.
  [[nodiscard]] virtual std::size_t extra_bytes() const { return 0; }
};

// Reads a format's records back, in terms of their tables' present columns.
class Decoder {
 public:
  // Gets the table's place among the reader's plans, and a change whose values are null, formatted
  // or absent. Encoding that change gives the same values again.
  using Take = std::function<void(std::size_t, const Change&)>;

  virtual ~Decoder() = default;

  // Hands out the record's changes in order, but for those of other tables. False if the record is
  // not of this format.
  [[nodiscard]] virtual bool Read(const Record& record, const Take& take) = 0;
};

// A message format, for one thread. It must outlive its encoders, which share its buffers.
class Format {
 public:
  virtual ~Format() = default;

  // Does once all the work that does not depend on a row.
  [[nodiscard]] virtual std::unique_ptr<TableEncoder> Prepare(TablePlan plan) = 0;
  [[nodiscard]] virtual std::unique_ptr<Decoder> NewDecoder(std::vector<TablePlan> plans) = 0;

  // Ends a transaction or a batch of copied rows, of which nothing may have been emitted. The
  // context has the position after the last change's.
  virtual void Finish(const ChangeContext& /*context*/, RecordOutput& /*output*/) {}

  // How many positions a change takes, however many records it makes. So a record's position does
  // not depend on which changes were dropped before it.
  [[nodiscard]] virtual std::uint64_t stride() const { return 1; }
  // Whether it must be given a change of key as a delete and an insert, so that the partition of
  // each key gets a record.
  [[nodiscard]] virtual bool splits_key_changes() const { return false; }
  // Those that it writes to besides the tables'.
  [[nodiscard]] virtual std::vector<std::string> side_topics() const { return {}; }
};

}  // namespace vastcdc
