#pragma once

#include "common/spec/pipeline.h"

namespace vastcdc {

// Whether the format sends TRUNCATE, and the table's rule, which may be null, lets it.
[[nodiscard]] inline bool SendsTruncate(const KafkaSpec& kafka, const TableRule* rule) {
  if (rule != nullptr && !rule->operations.empty() &&
      !rule->operations.contains(TableRule::Operation::kTruncate)) {
    return false;
  }
  if (kafka.format == MessageFormat::kCanal) return kafka.canal.truncate;
  if (kafka.format == MessageFormat::kDebezium) return kafka.debezium.truncate;
  return kafka.wal2json.format_version != 1;
}

// Whether the tables' topics get Canal's DDL messages.
[[nodiscard]] inline bool SendsDdl(const KafkaSpec& kafka) {
  return kafka.format == MessageFormat::kCanal && kafka.canal.ddl;
}

}  // namespace vastcdc
