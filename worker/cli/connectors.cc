#include "worker/cli/connectors.h"

#include <unistd.h>

#include <ranges>

#include "common/db/open_admin.h"
#include "common/db/postgres/admin/preflight.h"
#include "worker/format/avro/registry_check.h"
#include "worker/format/canal/canal_format.h"
#include "worker/format/ddl/schema_change_encoder.h"
#include "worker/format/debezium/avro_format.h"
#include "worker/format/debezium/debezium_format.h"
#include "worker/format/wal2json/wal2json_format.h"
#include "worker/sink/encoding_sink.h"
#include "worker/sink/kafka/at_least_once.h"
#include "worker/sink/kafka/check/kafka_check.h"
#include "worker/sink/kafka/exactly_once.h"
#include "worker/sink/kafka/kafka_reader.h"
#include "worker/sink/kafka/probes.h"
#include "worker/sink/stdout/stdout_sink.h"
#include "worker/source/mysql/mysql_source.h"
#include "worker/source/mysql/schema/inspection.h"
#include "worker/source/postgres/postgres_source.h"
#include "worker/source/postgres/schema/inspection.h"
#include "worker/source/postgres/source_state.h"
#include "worker/verify/repairs.h"

namespace vastcdc::cli {

std::unique_ptr<Source> ManifestConnectors::OpenSource(const WaitContext& wait) {
  if (pipeline_.source.engine == Engine::kMysql) {
    return mysql::OpenSource(pipeline_, secrets_, wait);
  }
  return postgres::OpenSource(pipeline_,
                              db::Database::Open(pipeline_.source, secrets_, login_gate_, wait));
}

std::unique_ptr<db::SourceAdmin> ManifestConnectors::OpenSourceAdmin(const WaitContext& wait) {
  return db::OpenAdmin(pipeline_, secrets_, login_gate_, wait);
}

std::unique_ptr<const Format> ManifestConnectors::NewFormat(const Pipeline& subscription) {
  // The standard output shows Avro's values as JSON.
  if (subscription.kafka.debezium.avro && !to_stdout_) {
    return MakeDebeziumAvroFormat(subscription, std::make_shared<avro::Registry>(
                                                    *subscription.kafka.schema_registry, secrets_));
  }
  if (subscription.kafka.format == MessageFormat::kDebezium)
    return MakeDebeziumFormat(subscription);
  if (subscription.kafka.format == MessageFormat::kWal2json)
    return MakeWal2jsonFormat(subscription);
  return MakeCanalFormat(subscription);
}

std::unique_ptr<const SchemaChangeEncoder> ManifestConnectors::NewSchemaChangeEncoder(
    const Pipeline& subscription) {
  return MakeSchemaChangeEncoder(subscription);
}

void ManifestConnectors::ProbeTopics(const TopicOwners& topics, const WaitContext& wait) {
  if (!to_stdout_) kafka::ProbeTopics(topics, pipeline_.kafka, secrets_, wait);
}

std::unique_ptr<RecordSink> ManifestConnectors::OpenRecordSink(const TopicOwners& topics,
                                                               const WaitContext& wait) {
  if (to_stdout_) return MakeStdoutSink(STDOUT_FILENO);
  return pipeline_.kafka.exactly_once
             ? kafka::OpenExactlyOnce(pipeline_, secrets_, wait, topics)
             : kafka::OpenAtLeastOnce(pipeline_.kafka, secrets_, wait, topics);
}

std::unique_ptr<SinkReader> ManifestConnectors::OpenSinkReader(const Pipeline& subscription,
                                                               const WaitContext& wait) {
  return to_stdout_ ? nullptr : kafka::OpenSinkReader(subscription, secrets_, wait);
}

std::unique_ptr<snapshot::RepairFinder> ManifestConnectors::NewRepairFinder(
    const Subscription& subscription, const Format& format, const WaitContext& wait) {
  const Pipeline& own = subscription.pipeline();
  return verify::NewRepairFinder(own, subscription, format, OpenSinkReader(own, wait), wait);
}

std::unique_ptr<snapshot::RowFormatter> ManifestConnectors::NewRowFormatter(
    const Subscription& subscription, const Format& format,
    std::shared_ptr<const TableSchema> schema) {
  return verify::NewRowFormatter(subscription, format, std::move(schema));
}

check::Probes ManifestConnectors::Probes() {
  const SourceSpec& source = pipeline_.source;
  check::Probes probes{
      .explain_login =
          [&source](const Error& error) { return db::ExplainLogin(error, source, std::nullopt); },
      .inspect_tables =
          [this, &source](const std::map<TableId, TableName>& tables) {
            const auto ids = tables | std::views::keys;
            return postgres::InspectTables(db::Database::Open(source, secrets_, login_gate_, {}),
                                           source, {ids.begin(), ids.end()});
          },
      .check_source_state = [](const std::string& text) { (void)postgres::ParseSourceState(text); },
      .check_sink =
          [this](Checklist& list, TopicOwners topics, const WaitContext& wait) {
            kafka::CheckKafka(list, pipeline_, secrets_, std::move(topics), wait);
          }};
  if (pipeline_.kafka.schema_registry) {
    probes.check_registry = [this](Checklist& list) {
      return avro::CheckRegistry(list, pipeline_, secrets_);
    };
  }
  if (source.engine == Engine::kMysql) {
    probes.explain_login = [](const Error& error) { return Problem::Of(error); };
    probes.inspect_tables = [this](const std::map<TableId, TableName>& tables) {
      return mysql::InspectTables({pipeline_.source, secrets_, {}}, tables);
    };
  }
  return probes;
}

}  // namespace vastcdc::cli
