#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tests/unit/simulation/faults.h"
#include "worker/sink/record_sink.h"
#include "worker/sink/sink_reader.h"

namespace vastcdc::simulation {

struct KeptRecord {
  std::string topic;
  std::optional<std::string> key;
  std::string value;
  Position position;
  bool snapshot = false;
  std::string former_table;
};

// What a consumer can read. Each topic has one partition.
struct MemoryBroker {
  std::vector<KeptRecord> records;
  std::optional<std::string> state;
  std::string definitions;
  std::size_t snapshot_writes = 0;  // Also those that it cannot read yet.
};

// The arguments must outlive these. The sink makes its marks durable at random times.
[[nodiscard]] std::unique_ptr<RecordSink> OpenMemorySink(MemoryBroker& broker, Faults& faults,
                                                         bool atomic);
[[nodiscard]] std::unique_ptr<SinkReader> OpenMemoryReader(const MemoryBroker& broker,
                                                           Faults& faults);

}  // namespace vastcdc::simulation
