#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "common/base/clock.h"
#include "worker/model/batch.h"
#include "worker/model/change.h"
#include "worker/model/record.h"
#include "worker/model/table_plan.h"

namespace vastcdc {

// What a message says of a change besides its rows.
struct ChangeContext {
  Position position;  // The first of the change's Format::stride() positions.
  SourceInfo source;  // A snapshot's row has only `committed_at`, which is when it is sent.
  WallTime sent_at;
  Origin origin = Origin::kStream;
  CopyMarks marks;
  std::string_view former_table;  // As in Record.
  std::string_view token;         // Of the batch's end.

  // A snapshot's row has no place in the log but that of its chunk.
  [[nodiscard]] std::uint64_t OrChunk(std::uint64_t log_position) const {
    return log_position == 0 ? position.sequence : log_position;
  }

  // A record without content, at the change's position plus `step`.
  [[nodiscard]] Record RecordAt(std::string_view topic, std::uint64_t step = 0) const {
    return {.topic = topic,
            .position = {position.generation, position.sequence, position.ordinal + step},
            .snapshot = origin != Origin::kStream,
            .former_table = former_table};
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

// One statement in MySQL's dialect, with Canal's word for it.
struct DdlStatement {
  enum class Type { kCreate, kAlter, kErase, kTruncate, kRename, kCreateIndex, kDropIndex };

  Type type = Type::kAlter;
  TableName table;
  std::string topic;
  std::string sql;
};

// What a format has worked out for one version of a table. Immutable.
class PreparedTable {
 public:
  virtual ~PreparedTable() = default;

  // For the encoders of the format that made it.
  template <std::derived_from<PreparedTable> Table>
  [[nodiscard]] const Table& As() const {
    return static_cast<const Table&>(*this);
  }

  // False if Encoder::FindUnsupported never finds any.
  [[nodiscard]] virtual bool can_refuse() const { return false; }
  // What a record may need beyond a kilobyte for each column and 16 times its names and values.
  [[nodiscard]] virtual std::size_t extra_bytes() const { return 0; }
};

// Turns changes into records, for one thread. Each table must come from the encoder's own Format,
// and last until the batch is finished.
class Encoder {
 public:
  virtual ~Encoder() = default;

  // The first column with a value that the format's options leave no form for. Such a change must
  // not be encoded.
  [[nodiscard]] virtual std::optional<std::size_t> FindUnsupported(const PreparedTable& /*table*/,
                                                                   const Change& /*change*/) {
    return std::nullopt;
  }

  // The records that the change would make by itself. It may be called just to measure them, so it
  // must not count the change as sent. They last until the next call.
  [[nodiscard]] virtual std::span<const Record> Encode(const PreparedTable& table,
                                                       const Change& change,
                                                       const ChangeContext& context) = 0;

  // Sends what Encode has just made. A format can instead hold the change back until Finish, to
  // share a record with others; that record has its first change's position.
  virtual void Emit(const PreparedTable& /*table*/, std::span<const Record> records,
                    const Change& /*change*/, const ChangeContext& /*context*/,
                    RecordOutput& output) {
    for (const Record& record : records) output.Write(record);
  }

  // Sends the statement after all that has been emitted, if the format has such messages.
  virtual void EmitDdl(const DdlStatement& /*statement*/, const ChangeContext& /*context*/,
                       RecordOutput& /*output*/) {}

  // Ends a batch, of which nothing may have been emitted. The context has the position after the
  // last change's.
  virtual void Finish(const ChangeContext& /*context*/, RecordOutput& /*output*/) {}
};

// Tells consumers of schema changes, in the ways that the manifest asks for. Immutable.
class SchemaChangeEncoder {
 public:
  virtual ~SchemaChangeEncoder() = default;

  // For changes that come together, at the context's position. `rows` is the encoder of the tables'
  // topics. Returns how many positions they take there.
  virtual std::uint64_t Write(std::span<const SchemaChange> changes, const ChangeContext& context,
                              Encoder& rows, RecordOutput& output) const = 0;
  // How many positions are left free before each streamed change, whether or not DDL comes there.
  [[nodiscard]] virtual std::uint64_t lead() const = 0;
};

// Reads a format's records back, in terms of their tables' current columns. For one thread.
class Decoder {
 public:
  // Gets the table's place among the decoder's plans, and a change whose values are null, formatted
  // or absent. Encoding that change gives the same values again.
  using Take = std::function<void(std::size_t, const Change&)>;

  virtual ~Decoder() = default;

  // Hands out the record's changes in order, but for those of other tables. False if the record is
  // not of this format.
  [[nodiscard]] virtual bool Read(const Record& record, const Take& take) = 0;
};

// A message format. Immutable, so any thread may use it. It must outlive what it makes.
class Format {
 public:
  virtual ~Format() = default;

  // Does once all the work that does not depend on a row.
  [[nodiscard]] virtual std::unique_ptr<const PreparedTable> Prepare(TablePlan plan) const = 0;
  // For a table whose records go to a sink. It may ask a server, such as a schema registry, while
  // the records of Prepare's tables need only be good for the format's own decoder.
  [[nodiscard]] virtual std::unique_ptr<const PreparedTable> PrepareToSend(TablePlan plan) const {
    return Prepare(std::move(plan));
  }
  // Throws what PrepareToSend would, and changes nothing on any server.
  virtual void Probe(const TablePlan& plan) const { std::ignore = Prepare(plan); }
  [[nodiscard]] virtual std::unique_ptr<Encoder> NewEncoder() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Decoder> NewDecoder(std::vector<TablePlan> plans) const = 0;

  // How many positions a change takes, however many records it makes. So a record's position does
  // not depend on which changes were dropped before it.
  [[nodiscard]] virtual std::uint64_t stride() const { return 1; }
  // Whether it must be given a change of key as a delete and an insert, so that the partition of
  // each key gets a record.
  [[nodiscard]] virtual bool splits_key_changes() const { return false; }
  // Whether consumers may take from an update only the columns that it names as changed.
  [[nodiscard]] virtual bool updates_by_column() const { return false; }
  // Those that it writes to besides the tables'.
  [[nodiscard]] virtual std::vector<std::string> side_topics() const { return {}; }
};

}  // namespace vastcdc
