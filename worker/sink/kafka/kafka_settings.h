#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "common/base/file.h"
#include "common/spec/pipeline.h"

// From the spec to librdkafka's settings.
namespace vastcdc::kafka {

using Settings = std::map<std::string, std::string>;

[[nodiscard]] std::optional<std::size_t> NumberIn(const Settings& settings,
                                                  const std::string& name);

class Login;

// How to reach the brokers and log in. It holds passwords and keys as they were when it was made.
class Access {
 public:
  Access(const KafkaSpec& spec, const SecretReader& secrets);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  // Null unless there is a ticket or a token to get.
  [[nodiscard]] const std::shared_ptr<Login>& login() const { return login_; }

 private:
  Settings settings_;
  std::shared_ptr<Login> login_;
  std::vector<MemoryFile> files_;
};

// What a batch with one record adds to the record's key, value and origin, at most.
inline constexpr std::size_t kRecordOverhead = 240;

// `smallest_limit` is the lowest max.message.bytes among the topics, which applies to batches.
[[nodiscard]] Settings ProducerSettings(const KafkaSpec& spec, std::size_t smallest_limit);

// For reading committed records without a consumer group.
[[nodiscard]] Settings ConsumerSettings();

[[nodiscard]] Duration TransactionTimeout(const KafkaSpec& spec);

}  // namespace vastcdc::kafka
