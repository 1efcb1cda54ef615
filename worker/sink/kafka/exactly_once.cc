#include "worker/sink/kafka/exactly_once.h"

#include <atomic>
#include <thread>

#include "common/base/text.h"
#include "common/state/checkpoint.h"
#include "worker/model/causes.h"
#include "worker/sink/kafka/kafka_errors.h"
#include "worker/sink/kafka/last_records.h"
#include "worker/sink/kafka/producer.h"
#include "worker/sink/kafka/state_topic.h"

namespace vastcdc::kafka {
namespace {

constexpr Duration kCommitPeriod = 100ms;
// A commit costs the brokers a marker in each partition. Consumers that are far behind the source
// gain more from the rate than from that moment, so the period grows to a tenth of the lag.
constexpr Duration kLongestCommitPeriod = 1s;
// With hundreds of topics in a transaction, the markers cost more than the records. Then the period
// grows by this much for each topic, up to half of the lag.
constexpr Duration kPeriodPerTopic = 10ms;
constexpr Duration kLongestPeriodForTopics = 10s;
// After a commit of this many records the source is taken to be busy, and a lull that is shorter
// than kLull to be no more than our being faster than it, or a pause in reading.
constexpr std::uint64_t kBusyCommitRecords = 500;
constexpr Duration kLull = 30ms;
// The broker answers a commit before it has written its markers, and refuses the next transaction
// until then. librdkafka asks again only after 20 ms, so a shorter pause beforehand saves time.
constexpr Duration kMarkerPause = 10ms;
// In commits. They are sent also if unchanged, so that a reader finds them near the topic's end.
constexpr int kDefinitionsEvery = 256;
constexpr std::int16_t kEndTxnRequest = 26;

rd_kafka_resp_err_t OnRequestSent(rd_kafka_t*, int, const char*, std::int32_t, std::int16_t request,
                                  std::int16_t, std::int32_t, std::size_t, void* count) {
  if (request == kEndTxnRequest) ++*static_cast<std::atomic<int>*>(count);
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

// Answers cannot be counted against them: librdkafka reports some of those twice.
rd_kafka_resp_err_t CountCommitRequests(rd_kafka_t* handle, const rd_kafka_conf_t*, void* count,
                                        char*, std::size_t) {
  return rd_kafka_interceptor_add_on_request_sent(handle, "vastcdc", OnRequestSent, count);
}

class ExactlyOnceSink : public RecordSink {
 public:
  ExactlyOnceSink(const Pipeline& pipeline, const SecretReader& secrets, WaitContext wait,
                  const TopicOwners& topics)
      : spec_(pipeline.kafka),
        quiet_period_(pipeline.checkpoint_interval),
        longest_period_(std::min(kLongestPeriodForTopics, TransactionTimeout(spec_) / 4)),
        producer_(spec_, secrets, std::move(wait), topics, [this](rd_kafka_conf_t* conf) {
          rd_kafka_conf_interceptor_add_on_new(conf, "vastcdc", CountCommitRequests,
                                               &commit_requests_);
        }) {}

  // An open transaction holds back every committed reader of its partitions until it times out.
  ~ExactlyOnceSink() override {
    if (began_at_) CallResult(rd_kafka_abort_transaction(producer_.client().get(), 2 * kSliceMs));
  }

  std::optional<Progress> Recover() override {
    Fence();
    return ReadState(spec_, producer_.access(), producer_.wait(), [this] {
      Begin();
      producer_.SendState(spec_.transactional_id + "/abort", std::nullopt, unacknowledged_);
      Abort();
    });
  }

  void AbortHangingTransactions(const TopicEnds& lost) override {
    for (const auto& [topic, ends] : lost) {
      const Pipeline& owner = producer_.OwnerOf(topic);
      const std::size_t limit = producer_.Open(topic, owner);
      // A repeat of the last record does no harm to those who read uncommitted.
      const auto repeat = [&](const Record& record) {
        if (record.size() > limit) return;
        Begin();
        producer_.Send(record, unacknowledged_);
      };
      try {
        ReadLastRecords(producer_.access(), producer_.wait(), topic, ends, owner.kafka.origin,
                        repeat);
      } catch (const Error& error) {
        // The resync reports that, for the subscription that it concerns.
        if (error.cause() != kKafkaPermissionDenied) throw;
      }
      if (began_at_) Abort();
    }
  }

  void Listen(const AckListener& listener) override { producer_.Listen(listener); }
  std::size_t Open(const std::string& topic, const Pipeline& owner) override {
    return producer_.Open(topic, owner);
  }

  void Write(const Record& record) override {
    at_mark_ = false;
    ++open_records_;
    Explain([&] {
      Begin();
      producer_.Send(record, unacknowledged_);
    });
  }

  void Mark(const Progress& progress) override {
    at_mark_ = true;
    pending_ = progress;
    marked_at_ = Now();
    if (began_at_ && marked_at_ - *began_at_ >= period_) CommitPending();
  }

  std::optional<Progress> Durable(Sink::Wait wait) override {
    if (wait != Sink::Wait::kFlush) Explain([&] { producer_.client().Poll(); });
    if (pending_ && at_mark_ && IsCommitDue(wait)) CommitPending();
    producer_.ReportAcknowledged();
    return std::exchange(durable_, std::nullopt);
  }

  [[nodiscard]] bool busy() const override { return began_at_ || durable_; }
  [[nodiscard]] bool atomic() const override { return true; }

  void Forget() {
    Fence();
    Begin();
    producer_.SendState(DefinitionsKey(spec_), std::nullopt, unacknowledged_);
    Commit(std::nullopt);
  }

 private:
  [[nodiscard]] bool IsCommitDue(Sink::Wait wait) const {
    if (wait == Sink::Wait::kFlush) return true;
    const Instant now = Now();
    // An offset without records is in no hurry, but it goes to Kafka too: then the source is never
    // told more than the state record has, which stays a witness if the checkpoint is lost.
    if (!began_at_) return now - committed_at_ >= quiet_period_;
    const bool calm = wait == Sink::Wait::kIdle && (!was_busy_ || now - marked_at_ >= kLull);
    return calm || now - *began_at_ >= period_;
  }

  void Fence() {
    Call("a transaction coordinator", rd_kafka_init_transactions, kTransactionsUnavailable);
  }

  void Begin() {
    if (began_at_) return;
    std::this_thread::sleep_until(begin_after_);
    Check(CallResult(rd_kafka_begin_transaction(producer_.client().get())));
    began_at_ = Now();
  }

  void CommitPending() {
    Explain([&] {
      SendDefinitions(*pending_);
      Commit(WriteStateRecord(*pending_));
    });
    durable_ = std::exchange(pending_, std::nullopt);
    FitPeriodToLag(durable_->last_commit);
    EndIfRequestWasRepeated();
  }

  // A copy of the request may still be on its way, and would end half of the next transaction. A
  // new producer has a new epoch, for which the broker refuses it.
  void EndIfRequestWasRepeated() {
    if (commit_requests_.exchange(0) > 1) {
      throw Error(kReconnecting, "a commit had to be sent to Kafka twice");
    }
  }

  // The age of a commit that was not in this transaction says only that the source is idle.
  void FitPeriodToLag(const std::optional<vastcdc::Commit>& commit) {
    const bool is_new = commit && commit->time != std::exchange(last_commit_at_, commit->time);
    const auto lag =
        is_new && was_busy_ ? std::chrono::floor<Duration>(WallNow() - commit->time) : 0ms;
    const Duration for_topics = kPeriodPerTopic * static_cast<int>(producer_.TakeTopicsWritten());
    period_ = std::max(std::clamp(lag / 10, kCommitPeriod, kLongestCommitPeriod),
                       std::min({for_topics, lag / 2, longest_period_}));
  }

  void SendDefinitions(const Progress& progress) {
    if (!progress.tables ||
        (SharesDefinitions(progress, defined_) && ++commits_ < kDefinitionsEvery))
      return;
    defined_ = progress;
    commits_ = 0;
    Begin();
    producer_.SendState(DefinitionsKey(spec_), WriteDefinitionsRecord(progress), unacknowledged_);
  }

  void Commit(const std::optional<std::string>& state) {
    Begin();
    producer_.SendState(spec_.transactional_id, state, unacknowledged_);
    AwaitAcknowledgements();
    Call("the commit of a transaction", rd_kafka_commit_transaction, kKafkaUnreachable);
    committed_at_ = Now();
    was_busy_ = std::exchange(open_records_, 0) >= kBusyCommitRecords;
    // With a backlog, the time is better spent on the next records.
    if (!was_busy_ && committed_at_ - *began_at_ < kCommitPeriod) {
      begin_after_ = committed_at_ + kMarkerPause;
    }
    began_at_.reset();
  }

  // Its markers also end what an earlier epoch has left open in the same partitions.
  void Abort() {
    AwaitAcknowledgements();
    Call("the end of a transaction", rd_kafka_abort_transaction, kKafkaUnreachable);
    began_at_.reset();
    EndIfRequestWasRepeated();
  }

  void AwaitAcknowledgements() {
    producer_.client().Await("the brokers to acknowledge records", [&] {
      producer_.Hurry();
      return unacknowledged_ == 0;
    });
  }

  void Call(std::string_view what, rd_kafka_error_t* (*function)(rd_kafka_t*, int),
            const Cause& if_stalled) {
    producer_.client().AwaitCall(what, function, if_stalled,
                                 [this](const CallResult& error) { Check(error); });
  }

  [[nodiscard]] Error ErrorOf(const CallResult& error) {
    const std::string refused = producer_.client().refused_partition();
    const Error failure(CauseOf(rd_kafka_error_code(error.get())), "for transactional id {}: {}",
                        spec_.transactional_id,
                        refused.empty() ? rd_kafka_error_string(error.get()) : refused);
    // The text has the topic in quotes.
    return refused.empty() ? failure : producer_.BlameOwner(Split(refused, '"').at(1), failure);
  }

  void Check(const CallResult& error) {
    if (!error) return;
    producer_.client().Fail(ErrorOf(error));
    producer_.client().Poll();
  }

  template <typename Action>
  void Explain(Action action) {
    try {
      action();
    } catch (const Error& error) {
      const bool from_kafka = error.cause() == kProducerFenced || error.cause() == kKafkaFailed ||
                              error.cause() == kKafkaUnreachable;
      if (!from_kafka || !began_at_) throw;
      // The brokers answer an expired transaction as if another producer had taken over.
      if (const Duration timeout = TransactionTimeout(spec_);
          Now() - *began_at_ > timeout - 100ms) {
        throw Error(kTransactionTimedOut, "a Kafka transaction was open for more than {:.0f} s",
                    Seconds(timeout));
      }
      // The records of a failed transaction say only that they were purged. Beginning another
      // one cannot succeed, and is refused with the reason.
      const CallResult why(rd_kafka_begin_transaction(producer_.client().get()));
      if (why && rd_kafka_error_txn_requires_abort(why.get()) != 0) throw ErrorOf(why);
      throw;
    }
  }

  const KafkaSpec& spec_;
  const Duration quiet_period_;
  const Duration longest_period_;
  std::uint64_t unacknowledged_ = 0;
  std::atomic<int> commit_requests_ = 0;
  Producer producer_;

  std::optional<Instant> began_at_;  // Of the open Kafka transaction.
  Instant committed_at_;
  Instant begin_after_;
  Instant marked_at_;
  Duration period_ = kCommitPeriod;
  WallTime last_commit_at_;
  std::uint64_t open_records_ = 0;
  bool was_busy_ = false;
  bool at_mark_ = true;
  std::optional<Progress> pending_;
  std::optional<Progress> durable_;
  Progress defined_;  // Its definitions were the last to be sent, so many commits ago.
  int commits_ = 0;
};

}  // namespace

std::unique_ptr<RecordSink> OpenExactlyOnce(const Pipeline& pipeline, const SecretReader& secrets,
                                            WaitContext wait, TopicOwners topics) {
  topics[pipeline.kafka.state_topic] = &pipeline;
  return std::make_unique<ExactlyOnceSink>(pipeline, secrets, std::move(wait), topics);
}

void ForgetState(const Pipeline& pipeline, const SecretReader& secrets, const WaitContext& wait) {
  const KafkaSpec& spec = pipeline.kafka;
  const Access access(spec, secrets);
  if (!TopicAdmin(spec, access, wait).Exists(spec.state_topic)) return;
  ExactlyOnceSink(pipeline, secrets, wait, {{spec.state_topic, &pipeline}}).Forget();
}

}  // namespace vastcdc::kafka
