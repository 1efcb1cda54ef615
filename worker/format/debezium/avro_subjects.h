#pragma once

#include <optional>

#include "worker/format/avro/subjects.h"
#include "worker/format/debezium/table.h"

namespace vastcdc::debezium {

struct TopicSubjects {
  std::optional<avro::Subject> key;
  avro::Subject value;
};

// Named after the topic, as by Confluent's TopicNameStrategy. In a topic of several tables, they
// are named after the record too, as by its TopicRecordNameStrategy. Throws AvroNameCollision.
[[nodiscard]] TopicSubjects SubjectsOf(const Table& table, const Pipeline& subscription);
[[nodiscard]] TopicSubjects TransactionSubjects(const DebeziumSpec& options);

}  // namespace vastcdc::debezium
