// Reads the topics whose names begin with PREFIX, as a committed reader. Tombstones do not count.
//
//   bench-consume count BROKER PREFIX    prints the number of records and the sum of their keys
//   bench-consume rows BROKER PREFIX     the same for the rows of Canal's records, which lack keys
//   bench-consume follow BROKER PREFIX   prints "ready", then each record's age in microseconds

#include <fmt/core.h>
#include <librdkafka/rdkafka.h>

#include <charconv>
#include <memory>
#include <span>
#include <stdexcept>

#include "common/base/clock.h"
#include "worker/format/avro/binary.h"

namespace vastcdc {
namespace {

constexpr int kTimeoutMs = 60'000;

template <typename T>
using Held = std::unique_ptr<T, void (*)(T*)>;

void Require(bool holds, std::string_view what) {
  if (!holds) throw std::runtime_error(fmt::format("cannot {}", what));
}

// The first number after `label`.
std::int64_t NumberAfter(std::string_view label, const void* bytes, std::size_t size) {
  const std::string_view text(static_cast<const char*>(bytes), size);
  const std::size_t start = text.find_first_of("0123456789", text.find(label));
  Require(start != std::string_view::npos, "find a number in a record");
  std::int64_t number = 0;
  std::from_chars(&text[start], &text.back() + 1, number);
  return number;
}

// The key's first column, in JSON or in Avro.
std::int64_t KeyOf(const rd_kafka_message_t& record) {
  std::string_view key(static_cast<const char*>(record.key), record.key_len);
  if (!avro::IdInFrame(key)) return NumberAfter(":", record.key, record.key_len);
  key.remove_prefix(avro::kFrameBytes);
  return avro::TakeLong(key).value();
}

template <typename Take>
void EachRowId(const rd_kafka_message_t& record, Take take) {
  constexpr std::string_view kRowStart = R"({"id":")";
  std::string_view rest(static_cast<const char*>(record.payload), record.len);
  for (std::size_t at = 0; (at = rest.find(kRowStart)) != std::string_view::npos;) {
    rest.remove_prefix(at + kRowStart.size());
    // The member mysqlType starts alike, and has no number there.
    std::int64_t id = 0;
    const char* const end = std::to_address(rest.end());
    if (std::from_chars(std::to_address(rest.begin()), end, id).ec == std::errc()) take(id);
  }
}

Held<rd_kafka_t> Connect(const char* broker) {
  rd_kafka_conf_t* conf = rd_kafka_conf_new();
  for (const auto& [name, value] : {std::pair{"bootstrap.servers", broker},
                                    {"group.id", "unused"},
                                    {"enable.auto.commit", "false"},
                                    {"enable.auto.offset.store", "false"},
                                    {"enable.partition.eof", "true"},
                                    {"isolation.level", "read_committed"},
                                    {"socket.nagle.disable", "true"},
                                    {"fetch.wait.max.ms", "100"},
                                    // A full queue makes librdkafka pause for a second.
                                    {"queued.min.messages", "10000000"},
                                    {"queued.max.messages.kbytes", "2000000"}}) {
    Require(rd_kafka_conf_set(conf, name, value, nullptr, 0) == RD_KAFKA_CONF_OK, "set an option");
  }
  Held<rd_kafka_t> consumer(rd_kafka_new(RD_KAFKA_CONSUMER, conf, nullptr, 0), rd_kafka_destroy);
  Require(consumer != nullptr, "make a consumer");
  return consumer;
}

// Returns the number of partitions.
int Assign(rd_kafka_t* consumer, std::string_view prefix) {
  const rd_kafka_metadata_t* answer = nullptr;
  Require(rd_kafka_metadata(consumer, 1, nullptr, &answer, kTimeoutMs) == 0, "list the topics");
  const Held<const rd_kafka_metadata_t> metadata(answer, rd_kafka_metadata_destroy);
  const Held<rd_kafka_topic_partition_list_t> list(rd_kafka_topic_partition_list_new(0),
                                                   rd_kafka_topic_partition_list_destroy);
  for (const auto& topic : std::span(metadata->topics, metadata->topic_cnt)) {
    if (!std::string_view(topic.topic).starts_with(prefix)) continue;
    for (int i = 0; i < topic.partition_cnt; ++i) {
      rd_kafka_topic_partition_list_add(list.get(), topic.topic, i)->offset = 0;
    }
  }
  Require(rd_kafka_assign(consumer, list.get()) == 0, "assign the partitions");
  return list->cnt;
}

// Until each partition has been at its end, or with `partitions` below zero for ever.
template <typename Take>
void Read(rd_kafka_t* consumer, int partitions, Take take) {
  while (partitions != 0) {
    const Held<rd_kafka_message_t> message(rd_kafka_consumer_poll(consumer, kTimeoutMs),
                                           rd_kafka_message_destroy);
    Require(message != nullptr, "get a record in time");
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      if (partitions > 0) --partitions;
    } else {
      Require(message->err == 0, "read a record");
      if (message->payload != nullptr) take(*message);
    }
  }
}

void Consume(std::span<char*> arguments) {
  Require(arguments.size() == 4, "run without a mode, BROKER and PREFIX");
  const std::string_view mode = arguments[1];
  const Held<rd_kafka_t> consumer = Connect(arguments[2]);
  std::int64_t records = 0;
  std::int64_t keys = 0;
  const auto count = [&](std::int64_t key) {
    ++records;
    keys += key;
  };
  Read(consumer.get(), Assign(consumer.get(), arguments[3]), [&](const rd_kafka_message_t& record) {
    if (mode == "rows") return EachRowId(record, count);
    count(KeyOf(record));
  });
  if (mode != "follow") return fmt::print("{} {}\n", records, keys);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  fmt::print("ready\n");
  // The first ts_us of a Debezium message is the time of the commit.
  Read(consumer.get(), -1, [](const rd_kafka_message_t& record) {
    const std::chrono::microseconds committed(NumberAfter("\"ts_us\"", record.payload, record.len));
    fmt::print("{}\n", (WallNow().time_since_epoch() - committed) / 1us);
  });
}

}  // namespace
}  // namespace vastcdc

int main(int argc, char** argv) {
  try {
    vastcdc::Consume({argv, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
