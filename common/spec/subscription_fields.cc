#include "common/spec/subscription_fields.h"

#include <fmt/core.h>

namespace vastcdc {
namespace {

// What names a topic of the top level is never taken over.
nlohmann::json InheritedKafka(nlohmann::json kafka, const std::string& format) {
  kafka.erase("schemaChangeTopic");
  for (const char* other : {"canal", "debezium", "wal2json"}) {
    if (other != format) kafka.erase(other);
  }
  if (kafka.contains("canal")) {
    kafka["canal"].erase("dynamicTopic");
    kafka["canal"].erase("dynamicTopicPartitionNum");
    kafka["canal"]["keepTopicDots"] = false;
  }
  if (kafka.contains("debezium")) kafka["debezium"].erase("topicPrefix");
  kafka["topic"] = "{namespace}.{pipeline}.{subscription}.{schema}.{table}";
  return kafka;
}

}  // namespace

nlohmann::json SpecOfSubscription(const nlohmann::json& top, const nlohmann::json& item,
                                  const Pipeline& pipeline) {
  using nlohmann::json;
  const json kafka = item.value("kafka", json::object());
  json spec{{"tables", top["tables"]},
            {"snapshot", top["snapshot"]},
            {"kafka", InheritedKafka(top["kafka"], kafka.value("format", top["kafka"]["format"]))},
            {"timeZone", item.value("timeZone", top["timeZone"])}};
  spec["tables"].update(
      {{"include", {"*.*"}}, {"exclude", json::array()}, {"rules", json::array()}});
  spec["tables"].update(item.value("tables", json::object()));
  spec["snapshot"].update(item.value("snapshot", json::object()));
  spec["kafka"]["deadLetterTopic"] = fmt::format("{}.{}.{}.dead-letters", pipeline.kube_namespace,
                                                 pipeline.name, item["name"].get<std::string>());
  spec["kafka"].update(kafka);
  return spec;
}

}  // namespace vastcdc
