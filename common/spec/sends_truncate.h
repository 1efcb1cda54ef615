#pragma once

#include "common/spec/pipeline.h"
#include "common/spec/subscriptions.h"

namespace vastcdc {

// Whether the format sends TRUNCATE, and the table's rules let it.
[[nodiscard]] inline bool SendsTruncate(const Pipeline& subscription, const TableName& table) {
  if (!AllowsOperation(subscription, table, TableRule::Operation::kTruncate)) return false;
  const KafkaSpec& kafka = subscription.kafka;
  if (kafka.format == MessageFormat::kCanal) return kafka.canal.truncate;
  if (kafka.format == MessageFormat::kDebezium) return kafka.debezium.truncate;
  return kafka.wal2json.format_version != 1;
}

// Whether the tables' topics get Canal's DDL messages.
[[nodiscard]] inline bool SendsDdl(const KafkaSpec& kafka) {
  return kafka.format == MessageFormat::kCanal && kafka.canal.ddl;
}

}  // namespace vastcdc
