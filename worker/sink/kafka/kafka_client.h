#pragma once

#include <librdkafka/rdkafka.h>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "common/base/wait_context.h"
#include "worker/sink/causes.h"
#include "worker/sink/kafka/kafka_settings.h"
#include "worker/sink/kafka/login/login.h"

namespace vastcdc::kafka {

template <auto Destroy>
struct Destroyer {
  template <typename T>
  void operator()(T* object) const {
    Destroy(object);
  }
};
template <typename T, auto Destroy>
using Owned = std::unique_ptr<T, Destroyer<Destroy>>;

using TopicHandle = Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>;
using CallResult = Owned<rd_kafka_error_t, rd_kafka_error_destroy>;

// librdkafka resumes a call that timed out, so waiting in slices leaves room to check for a stop.
inline constexpr int kSliceMs = 1000;

// A librdkafka handle, and the one way to wait on it. For one thread.
class Client {
 public:
  // `wait` must outlive it. `configure` may add callbacks, whose opaque pointer is the Client.
  Client(rd_kafka_type_t type, const Access& access, const Settings& more, const WaitContext& wait,
         const std::function<void(rd_kafka_conf_t*)>& configure = {});
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  [[nodiscard]] rd_kafka_t* get() const { return handle_.get(); }
  [[nodiscard]] TopicHandle OpenTopic(const std::string& name) const;

  // Runs the callbacks, and throws the first failure that any has recorded.
  void Poll(Duration timeout = 0ms);
  void Fail(const Error& error);

  // Repeats `done`, which should wait a little itself, until it is true.
  void Await(std::string_view what, const std::function<bool()>& done,
             const Cause& cause = kKafkaUnreachable);
  // Awaits one of the calls of transactions. `refuse` gets an error that will not pass, and throws.
  void AwaitCall(std::string_view what, rd_kafka_error_t* (*call)(rd_kafka_t*, int),
                 const Cause& if_stalled, const std::function<void(const CallResult&)>& refuse);
  // Says that something is outstanding. It reports a long stall, and throws after a very long one,
  // since a new client cures what librdkafka's own retries cannot. It also throws at the deadline.
  void NoteWaiting(std::string_view what, const Cause& cause = kKafkaUnreachable);
  void NoteProgress() { advanced_ = true; }
  void NoteDone();

  // For the callback of a producer. The second gets a record's topic and its failure.
  std::function<void(const rd_kafka_message_t&)> on_delivered;
  std::function<Error(std::string_view, const Error&)> blame;

  // Which topic a transaction was not allowed to include, or "". Only librdkafka's log says so.
  [[nodiscard]] std::string refused_partition() const;

 private:
  static void OnLog(const rd_kafka_t* handle, int level, const char* facility, const char* text);
  static void OnError(rd_kafka_t* handle, int code, const char* text, void* opaque);

  const WaitContext& wait_;
  std::optional<Error> failure_;
  std::string last_complaint_;
  std::optional<Instant> waiting_since_;
  bool advanced_ = false;
  bool reported_ = false;
  mutable std::mutex log_mutex_;  // The log comes from librdkafka's threads.
  std::string refused_partition_;
  std::shared_ptr<Login> login_;
  Owned<rd_kafka_t, rd_kafka_destroy> handle_;
  std::optional<Login::Attachment> attachment_;
};

}  // namespace vastcdc::kafka
