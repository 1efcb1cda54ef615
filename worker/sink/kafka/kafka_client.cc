#include "worker/sink/kafka/kafka_client.h"

#include <array>

#include "common/base/log.h"
#include "worker/sink/kafka/kafka_errors.h"

namespace vastcdc::kafka {
namespace {

constexpr Duration kReportStallAfter = 10s;
constexpr Duration kGiveUpAfter = 5min;

using Text = std::array<char, 512>;

}  // namespace

Client::Client(rd_kafka_type_t type, const Access& access, const Settings& more,
               const WaitContext& wait, const std::function<void(rd_kafka_conf_t*)>& configure)
    : wait_(wait), login_(access.login()) {
  Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> conf(rd_kafka_conf_new());
  Text why{};
  for (const Settings* settings : {&access.settings(), &more}) {
    for (const auto& [name, value] : *settings) {
      if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), why.data(), why.size()) !=
          RD_KAFKA_CONF_OK) {
        throw Error(kInvalidKafkaSetting, "{}", why.data());
      }
    }
  }
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_error_cb(conf.get(), OnError);
  rd_kafka_conf_set_log_cb(conf.get(), OnLog);
  if (configure) configure(conf.get());
  if (login_) {
    login_->Start(wait);
    login_->Configure(conf.get());
  }
  handle_.reset(rd_kafka_new(type, conf.get(), why.data(), why.size()));
  if (!handle_) throw Error(kInvalidKafkaSetting, "{}", why.data());
  std::ignore = conf.release();  // The handle owns it now.
  if (login_) attachment_.emplace(*login_, get());
}

TopicHandle Client::OpenTopic(const std::string& name) const {
  TopicHandle topic(rd_kafka_topic_new(get(), name.c_str(), nullptr));
  if (topic) return topic;
  throw Error(kKafkaFailed, "cannot open the topic {}: {}", name,
              rd_kafka_err2str(rd_kafka_last_error()));
}

void Client::Poll(Duration timeout) {
  rd_kafka_poll(get(), static_cast<int>(timeout.count()));
  if (failure_) throw Error(*failure_);
}

void Client::Fail(const Error& error) {
  // One refusal brings down the records behind it, in any order. The refusal says most.
  if (!failure_ || (failure_->retryable() && !error.retryable())) failure_ = error;
}

void Client::Await(std::string_view what, const std::function<bool()>& done, const Cause& cause) {
  while (!done()) {
    Poll();
    NoteWaiting(what, cause);
  }
  NoteDone();
}

void Client::AwaitCall(std::string_view what, rd_kafka_error_t* (*call)(rd_kafka_t*, int),
                       const Cause& if_stalled,
                       const std::function<void(const CallResult&)>& refuse) {
  const auto done = [&] {
    const CallResult error(call(get(), kSliceMs));
    if (error && rd_kafka_error_is_retriable(error.get()) == 0) refuse(error);
    return !error;
  };
  Await(what, done, if_stalled);
}

void Client::NoteWaiting(std::string_view what, const Cause& cause) {
  wait_.Check();
  if (advanced_) NoteDone();
  const Instant now = Now();
  if (!waiting_since_) waiting_since_ = now;
  const auto waited = std::chrono::duration_cast<Duration>(now - *waiting_since_);
  const bool expired = wait_.deadline && now >= *wait_.deadline;
  if (!expired && waited < (reported_ ? kGiveUpAfter : kReportStallAfter)) return;
  const Error stall(cause, "waited {:.0f} s for {}{}{}", Seconds(waited), what,
                    last_complaint_.empty() ? "" : "; ", last_complaint_);
  if (expired || std::exchange(reported_, true)) throw Error(stall);
  wait_.ReportStall(stall);
}

void Client::NoteDone() {
  advanced_ = false;
  waiting_since_.reset();
  if (!std::exchange(reported_, false)) return;
  last_complaint_.clear();
  wait_.ReportStall(std::nullopt);
}

std::string Client::refused_partition() const {
  const std::scoped_lock lock(log_mutex_);
  return refused_partition_;
}

// Whatever matters also comes as an error or a result, which gets a reason and a remedy.
void Client::OnLog(const rd_kafka_t* handle, int /*level*/, const char* facility,
                   const char* text) {
  log::Debug("librdkafka: {}: {}", facility, text);
  const std::string_view line = text;
  const std::size_t start = line.find("Failed to add partition \"");
  if (start == std::string_view::npos || !line.ends_with("authorization failed")) return;
  Client& client = *static_cast<Client*>(rd_kafka_opaque(handle));
  const std::scoped_lock lock(client.log_mutex_);
  client.refused_partition_ = line.substr(start);
}

void Client::OnError(rd_kafka_t* handle, int code, const char* text, void* opaque) {
  Client& client = *static_cast<Client*>(opaque);
  const auto error = static_cast<rd_kafka_resp_err_t>(code);
  if (error == RD_KAFKA_RESP_ERR__FATAL) {
    Text why{};
    const rd_kafka_resp_err_t original = rd_kafka_fatal_error(handle, why.data(), why.size());
    client.Fail(Error(CauseOf(original), "{}", why.data()));
  } else if (client.login_ && error == RD_KAFKA_RESP_ERR__AUTHENTICATION) {
    client.last_complaint_ = text;
    if (const auto refusal = client.login_->Explain(text)) client.Fail(*refusal);
  } else if (const Cause* cause = LastingCauseOf(error, text)) {
    client.Fail(Error(*cause, "{}", text));
  } else if (error != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
    client.last_complaint_ = text;
  }
}

}  // namespace vastcdc::kafka
