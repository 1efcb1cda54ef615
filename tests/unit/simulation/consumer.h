#pragma once

#include <ostream>
#include <vector>

#include "tests/unit/simulation/memory_database.h"
#include "tests/unit/simulation/memory_sink.h"

// Reads Canal's messages as a user's program would, with none of the worker's code.
namespace vastcdc::simulation {

struct Message {
  TableId table = 0;
  std::string type;
  Position position;
  bool snapshot = false;
  Row row;
  bool has_large = false;
  Row old;  // Of an update: the row, but for the old values that the message has.
};

void PrintTo(const Message& message, std::ostream* out);

[[nodiscard]] std::vector<Message> ReadMessages(const MemoryBroker& broker,
                                                std::string_view topic_prefix = "");

// It skips what is not past the table's last position, and ignores an update of a key that it
// lacks.
[[nodiscard]] Rows Replicate(const std::vector<Message>& messages, TableId table);

}  // namespace vastcdc::simulation
