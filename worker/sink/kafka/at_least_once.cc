#include "worker/sink/kafka/at_least_once.h"

#include "worker/sink/kafka/ack_window.h"
#include "worker/sink/kafka/producer.h"

namespace vastcdc::kafka {
namespace {

class AtLeastOnceSink : public RecordSink {
 public:
  AtLeastOnceSink(const KafkaSpec& spec, const SecretReader& secrets, WaitContext wait,
                  const TopicOwners& topics)
      : producer_(spec, secrets, std::move(wait), topics) {}

  std::optional<Progress> Recover() override { return std::nullopt; }
  void Listen(const AckListener& listener) override { producer_.Listen(listener); }
  std::size_t Open(const std::string& topic, const Pipeline& owner) override {
    return producer_.Open(topic, owner);
  }
  void Write(const Record& record) override { producer_.Send(record, window_.counter()); }
  void Mark(const Progress& progress) override { window_.Mark(progress); }

  std::optional<Progress> Durable(Sink::Wait wait) override {
    if (wait != Sink::Wait::kFlush) return Poll();
    std::optional<Progress> durable;
    while (busy()) {
      producer_.Hurry();
      if (auto further = Poll()) durable = std::move(further);
    }
    return durable;
  }

  [[nodiscard]] bool busy() const override { return window_.has_mark(); }
  [[nodiscard]] bool atomic() const override { return false; }

 private:
  std::optional<Progress> Poll() {
    Client& client = producer_.client();
    client.Poll();
    producer_.ReportAcknowledged();
    std::optional<Progress> durable = window_.TakeDurable();
    if (busy()) {
      client.NoteWaiting("the brokers to acknowledge records");
    } else {
      client.NoteDone();
    }
    return durable;
  }

  AckWindow window_;
  Producer producer_;
};

}  // namespace

std::unique_ptr<RecordSink> OpenAtLeastOnce(const KafkaSpec& spec, const SecretReader& secrets,
                                            WaitContext wait, const TopicOwners& topics) {
  return std::make_unique<AtLeastOnceSink>(spec, secrets, std::move(wait), topics);
}

}  // namespace vastcdc::kafka
