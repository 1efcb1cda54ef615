#pragma once

#include <string>

#include "worker/format/format.h"

// What the messages of a MySQL source say of the binlog.
namespace vastcdc::debezium {

struct BinlogPlace {
  std::string_view file;
  std::uint64_t position = 0;
};

// What was not streamed has the place that the stream has reached.
[[nodiscard]] BinlogPlace BinlogPlaceOf(const Change& change, const ChangeContext& context);

// The members of `source` that follow `table`, each after a comma. `row` counts the rows of one
// event.
void AppendBinlogMembers(std::string& out, const Change& change, std::uint64_t row,
                         const ChangeContext& context);

// A JSON string: the GTID, or else the place of the transaction's BEGIN.
void AppendBinlogTransactionId(std::string& out, const SourceInfo& source);

}  // namespace vastcdc::debezium
