#include "worker/sink/kafka/admin_client.h"

#include <algorithm>
#include <span>
#include <thread>

#include "common/base/backoff.h"
#include "common/base/log.h"
#include "worker/sink/kafka/kafka_errors.h"

namespace vastcdc::kafka {
namespace {

Settings SettingsOf(const rd_kafka_ConfigResource_t* resource) {
  Settings settings;
  std::size_t count = 0;
  const rd_kafka_ConfigEntry_t** entries = rd_kafka_ConfigResource_configs(resource, &count);
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    const char* value = rd_kafka_ConfigEntry_value(entry);
    if (value != nullptr) settings[rd_kafka_ConfigEntry_name(entry)] = value;
  }
  return settings;
}

}  // namespace

AdminClient::AdminClient(const Access& access, const WaitContext& wait)
    : client_(RD_KAFKA_PRODUCER, access, {}, wait), results_(rd_kafka_queue_new(client_.get())) {}

ClusterFacts AdminClient::Describe() {
  const rd_kafka_metadata_t* answer = nullptr;
  // The call cannot be interrupted, so it starts out short.
  Backoff timeout(1s, 8s);
  client_.Await("the list of topics", [&] {
    const Instant earliest_retry = Now() + 100ms;
    if (rd_kafka_metadata(client_.get(), /*all_topics=*/1, nullptr, &answer,
                          static_cast<int>(timeout.Next().count())) == RD_KAFKA_RESP_ERR_NO_ERROR) {
      return true;
    }
    std::this_thread::sleep_until(earliest_retry);
    return false;
  });
  const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
  ClusterFacts cluster;
  for (const auto& broker : std::span(metadata->brokers, metadata->broker_cnt)) {
    cluster.brokers[broker.id] = fmt::format("{}:{}", broker.host, broker.port);
  }
  for (const auto& topic : std::span(metadata->topics, metadata->topic_cnt)) {
    const std::span partitions(topic.partitions, topic.partition_cnt);
    cluster.topics[topic.topic] = {
        topic.partition_cnt,
        partitions.empty()
            ? 0
            : std::ranges::min(partitions, {}, &rd_kafka_metadata_partition::replica_cnt)
                  .replica_cnt,
        !partitions.empty() &&
            std::ranges::all_of(partitions, [](const auto& part) { return part.leader >= 0; })};
  }
  return cluster;
}

std::map<std::string, Error> AdminClient::Create(std::span<const TopicShape> topics) {
  return RequestTopics(topics, /*rehearse=*/false);
}

std::map<std::string, Error> AdminClient::Rehearse(std::span<const TopicShape> topics) {
  return RequestTopics(topics, /*rehearse=*/true);
}

std::map<std::string, Error> AdminClient::RequestTopics(std::span<const TopicShape> topics,
                                                        bool rehearse) {
  if (topics.empty()) return {};
  std::vector<Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy>> owned;
  std::vector<rd_kafka_NewTopic_t*> requests;
  for (const TopicShape& topic : topics) {
    owned.emplace_back(rd_kafka_NewTopic_new(topic.name.c_str(), topic.partitions,
                                             topic.replication_factor.value_or(-1), nullptr, 0));
    if (!owned.back()) throw Error(kTopicRefused, "the topic {} cannot be asked for", topic.name);
    requests.push_back(owned.back().get());
    for (const auto& [name, value] : topic.settings) {
      rd_kafka_NewTopic_set_config(requests.back(), name.c_str(), value.c_str());
    }
  }
  const Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
      rd_kafka_AdminOptions_new(client_.get(), RD_KAFKA_ADMIN_OP_CREATETOPICS));
  rd_kafka_AdminOptions_set_validate_only(options.get(), rehearse ? 1 : 0, nullptr, 0);
  rd_kafka_CreateTopics(client_.get(), requests.data(), requests.size(), options.get(),
                        results_.get());

  const Event event = AwaitResult("the creation of topics");
  std::size_t count = 0;
  const rd_kafka_topic_result_t** results =
      rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(event.get()), &count);
  std::map<std::string, Error> refusals;
  for (const rd_kafka_topic_result_t* result : std::span(results, count)) {
    const rd_kafka_resp_err_t code = rd_kafka_topic_result_error(result);
    const char* name = rd_kafka_topic_result_name(result);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
      if (!rehearse) log::Info("created the topic {}", name);
    } else if (code != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
      const char* why = rd_kafka_topic_result_error_string(result);
      refusals.emplace(name, Error(CauseOf(code), "cannot create the topic {}: {}", name,
                                   why != nullptr ? why : rd_kafka_err2str(code)));
    }
  }
  return refusals;
}

std::map<std::string, Settings> AdminClient::TopicSettings(const std::set<std::string>& topics) {
  return ReadSettings(RD_KAFKA_RESOURCE_TOPIC, topics);
}

Settings AdminClient::BrokerSettings(std::int32_t broker) {
  const std::string name = std::to_string(broker);
  return ReadSettings(RD_KAFKA_RESOURCE_BROKER, {name})[name];
}

std::map<std::string, Settings> AdminClient::ReadSettings(rd_kafka_ResourceType_t type,
                                                          const std::set<std::string>& names) {
  if (names.empty()) return {};
  std::vector<Owned<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy>> owned;
  std::vector<rd_kafka_ConfigResource_t*> requests;
  for (const std::string& name : names) {
    owned.emplace_back(rd_kafka_ConfigResource_new(type, name.c_str()));
    requests.push_back(owned.back().get());
  }
  rd_kafka_DescribeConfigs(client_.get(), requests.data(), requests.size(), nullptr,
                           results_.get());

  const Event event = AwaitResult(type == RD_KAFKA_RESOURCE_TOPIC ? "the settings of topics"
                                                                  : "a broker to answer");
  std::size_t count = 0;
  const rd_kafka_ConfigResource_t** resources = rd_kafka_DescribeConfigs_result_resources(
      rd_kafka_event_DescribeConfigs_result(event.get()), &count);
  std::map<std::string, Settings> found;
  for (const rd_kafka_ConfigResource_t* resource : std::span(resources, count)) {
    if (rd_kafka_ConfigResource_error(resource) != RD_KAFKA_RESP_ERR_NO_ERROR) continue;
    found[rd_kafka_ConfigResource_name(resource)] = SettingsOf(resource);
  }
  return found;
}

AdminClient::Event AdminClient::AwaitResult(std::string_view what) {
  Event event;
  client_.Await(what, [&] {
    event.reset(rd_kafka_queue_poll(results_.get(), 200));
    return event != nullptr;
  });
  if (const rd_kafka_resp_err_t code = rd_kafka_event_error(event.get())) {
    throw Error(CauseOf(code), "waiting for {}: {}", what,
                rd_kafka_event_error_string(event.get()));
  }
  return event;
}

}  // namespace vastcdc::kafka
