#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "common/base/clock.h"
#include "worker/model/change.h"
#include "worker/model/record.h"
#include "worker/model/table_plan.h"

namespace vastcdc {

// What a message says of a change besides its rows.
struct ChangeContext {
  Position position;
  WallTime committed_at;
  WallTime sent_at;
};

// Turns the changes of one table version into records.
class TableEncoder {
 public:
  virtual ~TableEncoder() = default;

  // The record is valid until any encoder of the same Format is called again.
  [[nodiscard]] virtual Record Encode(const Change& change, const ChangeContext& context) = 0;
};

// A record as it is read back, in terms of its table's present columns.
struct ReadBack {
  enum class Kind { kChange, kOtherTable, kUnreadable };

  Kind kind = Kind::kUnreadable;
  std::size_t table = 0;  // Among the reader's plans.
  // Its values are null, formatted or absent. It lasts until the next call.
  Change change;
};

class RecordReader {
 public:
  virtual ~RecordReader() = default;

  [[nodiscard]] virtual ReadBack Read(const Record& record) = 0;
};

// A message format, for one thread. It must outlive its encoders, which share its buffers.
class Format {
 public:
  virtual ~Format() = default;

  // Does once all the work that does not depend on a row.
  [[nodiscard]] virtual std::unique_ptr<TableEncoder> Prepare(TablePlan plan) = 0;
  [[nodiscard]] virtual std::unique_ptr<RecordReader> MakeReader(std::vector<TablePlan> plans) = 0;
};

}  // namespace vastcdc
