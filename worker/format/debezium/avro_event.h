#pragma once

#include <string>

#include "worker/format/debezium/table.h"

namespace vastcdc::debezium {

// One record's worth of a change.
struct AvroEvent {
  char operation = 'c';
  RowView before;
  RowView after;
  const Change& change;
  const ChangeContext& context;
  std::uint64_t row = 0;         // As for AppendBinlogMembers.
  std::string_view transaction;  // The block of that name as JSON. Empty for none.
};

// Writes the keys and envelopes of tables that have their AvroTable. For one thread. Each function
// replaces what `out` held, and returns it. They throw UnsupportedValue for a key or a new row that
// does not fit the schema.
class AvroEventWriter {
 public:
  std::string_view WriteKey(std::string& out, const Table& table, RowView row);
  std::string_view WriteValue(std::string& out, const Table& table, const AvroEvent& event);

 private:
  // A time as envelopes have it. Many rows in a row have the same.
  struct Time {
    std::optional<WallTime> time;
    std::string millis;  // The number alone.
    std::string finer;   // The optional fields ts_us and ts_ns.

    void Set(WallTime now);
  };

  void AppendSource(std::string& out, const AvroTable& table, const AvroEvent& event);

  Time committed_;
  Time sent_;
  std::string scratch_;
};

}  // namespace vastcdc::debezium
