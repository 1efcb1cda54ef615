#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "worker/format/canal/canal_layout.h"

namespace vastcdc {

// Holds back a run of changes of one table, operation and origin, and sends them in as few records
// as their partitions allow. Where it divides them depends on the changes alone.
//
// A decoder takes row i of a record to be at the record's position plus i, which may be earlier
// than it really is. That keeps a partition's order, and it keeps each row's as long as a change
// that moves a row between partitions is sent by itself, after a Flush.
class CanalBatch {
 public:
  // `last_id` counts the messages, and must outlive it.
  CanalBatch(std::size_t most_rows, std::uint64_t& last_id)
      : most_rows_(most_rows), last_id_(last_id) {}

  // `alone` is the change's own record. Its topic and `layout` must last until the next Flush.
  void Add(const CanalLayout& layout, const Record& alone, const CanalMetadata& metadata,
           CanalRow row, std::string_view changed_columns, RecordOutput& output);
  void Flush(RecordOutput& output);

 private:
  struct Held {
    std::int32_t partition = 0;
    std::uint64_t ordinal = 0;
    Extent data;
    Extent old;
    Extent sql_types;
    Extent changed_columns;
  };

  Extent Keep(std::string_view text);
  void Send(const Held& first, RecordOutput& output);

  const std::size_t most_rows_;
  std::uint64_t& last_id_;
  const CanalLayout* layout_ = nullptr;
  Record record_;
  CanalMetadata metadata_;
  std::vector<Held> held_;
  std::string texts_;
  std::vector<CanalRow> rows_;  // Of the next message.
  std::string message_;
};

}  // namespace vastcdc
