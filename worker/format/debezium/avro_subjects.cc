#include "worker/format/debezium/avro_subjects.h"

#include <list>
#include <nlohmann/json.hpp>

#include "common/base/text.h"
#include "common/spec/names.h"
#include "worker/format/avro/connect_schema.h"
#include "worker/format/debezium/transaction_log.h"

namespace vastcdc::debezium {
namespace {

std::string LegalNamespace(const std::string& dotted) {
  std::vector<std::string> parts;
  for (const std::string_view part : Split(dotted, '.')) parts.push_back(avro::LegalName(part));
  return Join(parts, ".");
}

avro::Subject SubjectOf(const Node& node, bool is_key, const std::string& topic, bool is_common,
                        const std::string& owner) {
  const std::string suffix = is_common ? node.name : is_key ? "key" : "value";
  return {topic + "-" + suffix, avro::FromConnectSchema(node.Json(false), owner), owner, is_key};
}

// A default swaps the branches of an optional field, which would change the bytes of every key.
Node StableKeyNode(const std::string& space, const Table& table) {
  std::list<Field> copies;
  std::vector<const Field*> fields;
  for (const Field* field : table.key_fields) {
    auto schema = nlohmann::ordered_json::parse(field->schema);
    if (schema.at("optional").get<bool>()) schema.erase("default");
    copies.emplace_back(*field).schema = schema.dump();
    fields.push_back(&copies.back());
  }
  return KeyNode(space, fields);
}

}  // namespace

TopicSubjects SubjectsOf(const Table& table, const Pipeline& subscription) {
  const TablePlan& plan = table.plan;
  const std::string& prefix = subscription.kafka.debezium.prefix;
  const std::string owner = plan.schema->name.ToString();
  const bool is_common = HasCommonTopic(subscription, plan.source_name);
  // Debezium's own names would give all Chinese tables of one length the same subject there.
  const std::string space = LegalNamespace(
      is_common ? fmt::format("{}.{}.{}", prefix, plan.schema->name.schema, plan.schema->name.table)
                : SchemaName(prefix, plan.schema->name));
  TopicSubjects subjects{
      .value = SubjectOf(EnvelopeNode(space, table.fields, subscription.source.engine), false,
                         plan.topic, is_common, owner)};
  if (!table.key_fields.empty()) {
    subjects.key = SubjectOf(StableKeyNode(space, table), true, plan.topic, is_common, owner);
  }
  return subjects;
}

TopicSubjects TransactionSubjects(const DebeziumSpec& options) {
  const std::string topic = TransactionLog::TopicOf(options);
  const std::string owner = "the transaction metadata";
  return {SubjectOf(TransactionKeyNode(), true, topic, false, owner),
          SubjectOf(TransactionValueNode(), false, topic, false, owner)};
}

}  // namespace vastcdc::debezium
