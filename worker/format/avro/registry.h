#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/http/transport.h"
#include "common/spec/pipeline.h"
#include "worker/format/avro/binary.h"

namespace vastcdc::avro {

// A client of Confluent's API, for any number of threads. Each call is one request, which throws
// SchemaRegistryUnreachable, SchemaRegistryDenied or SchemaRegistryMisconfigured if it fails.
class Registry {
 public:
  using Connect = std::function<std::unique_ptr<http::Transport>(const http::Server&)>;

  struct Version {
    SchemaId id = 0;
    std::string schema;
  };

  // What the registry says to a schema. Without an id, `refusal` has its words, if any.
  struct Verdict {
    bool accepted = false;
    SchemaId id = 0;
    std::string refusal;
  };

  // It reads no secret and opens no connection before the first request.
  Registry(SchemaRegistrySpec spec, SecretReader secrets,
           Connect connect = http::MakeHttpsTransport)
      : spec_(std::move(spec)), secrets_(std::move(secrets)), connect_(std::move(connect)) {}

  // The oldest comes first. Empty for an unknown subject.
  [[nodiscard]] std::vector<int> VersionsOf(const std::string& subject);
  // The latest, if `version` is not given.
  [[nodiscard]] std::optional<Version> Fetch(const std::string& subject,
                                             std::optional<int> version = std::nullopt);
  [[nodiscard]] std::optional<std::string> SchemaOf(SchemaId id);
  // Its id, if it is a version of the subject.
  [[nodiscard]] std::optional<SchemaId> LookUp(const std::string& subject,
                                               const std::string& schema);
  [[nodiscard]] Verdict Register(const std::string& subject, const std::string& schema);
  // Whether it may follow the subject's latest version. It registers nothing, and gives no id.
  [[nodiscard]] Verdict Test(const std::string& subject, const std::string& schema);
  // Throws unless a registry answers, and accepts the login.
  void Ping();

 private:
  struct Reply;

  // A POST if there is a schema. It returns a success, a refusal, or that something is unknown.
  Reply Ask(const std::string& target, const std::string& schema = "");
  void Open();

  const SchemaRegistrySpec spec_;
  const SecretReader secrets_;
  const Connect connect_;
  std::mutex mutex_;  // For opening.
  std::unique_ptr<http::Transport> transport_;
  std::string authorization_;
};

}  // namespace vastcdc::avro
