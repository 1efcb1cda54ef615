#include "common/spec/debezium_spec.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/spec/pipeline.h"

namespace vastcdc {
namespace {

// `names` are in the order of the enumerators.
template <typename Mode>
Mode DebeziumMode(const std::string& name, std::initializer_list<std::string_view> names) {
  return static_cast<Mode>(std::ranges::find(names, name) - names.begin());
}

DebeziumSpec::Unknown UnknownTypesMode(const nlohmann::json& debezium) {
  using enum DebeziumSpec::Unknown;
  if (!debezium.contains("includeUnknownDatatypes")) return kText;
  return debezium["includeUnknownDatatypes"].get<bool>() ? kBytes : kLeftOut;
}

}  // namespace

DebeziumSpec ReadDebeziumSpec(const nlohmann::json& debezium, const Pipeline& pipeline,
                              std::vector<FieldProblem>& problems) {
  const bool avro = debezium.value("encoding", "") == "Avro";
  if (avro && !pipeline.kafka.schema_registry) {
    problems.push_back(
        {"spec.kafka.debezium.encoding", "needs a registry. Set spec.kafka.schemaRegistry.url."});
  }
  if (avro && !debezium.value("keySchemas", true)) {
    problems.push_back({"spec.kafka.debezium.keySchemas",
                        "cannot be false, since an Avro key has a schema. Remove it."});
  }
  const bool schemas = avro || debezium["schemas"].get<bool>();
  // Only a schema has the scale that a precise decimal is read with.
  const std::string decimals =
      debezium.value("decimalHandlingMode", schemas ? "precise" : "string");
  std::string prefix = pipeline.kube_namespace + "." + pipeline.name;
  if (!pipeline.subscription.is_default()) prefix += "." + pipeline.subscription.name;
  return {
      .prefix = debezium.value("topicPrefix", prefix),
      .schemas = schemas,
      .key_schemas = debezium.value("keySchemas", schemas),
      .tombstones = debezium["tombstones"],
      .truncate = debezium["truncate"],
      .placeholder = debezium["unavailableValuePlaceholder"],
      .transaction_metadata = debezium["transactionMetadata"],
      .decimals = DebeziumMode<DebeziumSpec::Decimals>(decimals, {"precise", "double", "string"}),
      .times = DebeziumMode<DebeziumSpec::Times>(
          debezium["timePrecisionMode"], {"adaptive", "adaptive_time_microseconds", "connect",
                                          "isostring", "microseconds", "nanoseconds"}),
      .binary = DebeziumMode<DebeziumSpec::Binary>(debezium["binaryHandlingMode"],
                                                   {"bytes", "base64", "base64-url-safe", "hex"}),
      .intervals_as_strings = debezium["intervalHandlingMode"] == "string",
      .unknown = UnknownTypesMode(debezium),
      .precise_unsigned = debezium.value("bigintUnsignedHandlingMode", "") == "precise",
      .avro = avro};
}

}  // namespace vastcdc
