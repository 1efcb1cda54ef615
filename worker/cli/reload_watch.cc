#include "worker/cli/reload_watch.h"

#include <filesystem>

#include "common/base/log.h"
#include "common/spec/causes.h"
#include "common/spec/subscriptions.h"
#include "worker/cli/connectors.h"
#include "worker/sink/kafka/kafka_client.h"
#include "worker/subscription/subscription.h"

namespace vastcdc::cli {
namespace {

// It never leaves the process.
std::string DigestWithSecrets(const ManifestFile& manifest) {
  std::string parts = manifest.revision;
  for (const SecretRef& ref : SecretRefs(manifest.pipeline)) {
    try {
      parts += Sha256Hex(manifest.secrets(ref));
    } catch (const Error&) {
      parts += "unreadable";  // The start reports that.
    }
  }
  return Sha256Hex(parts);
}

// A client reads its settings when it is made, and without brokers it connects to none.
void CheckKafkaSettings(KafkaSpec spec, const SecretReader& secrets) {
  spec.brokers.clear();
  const WaitContext wait;
  const kafka::Client client(RD_KAFKA_PRODUCER, kafka::Access(spec, secrets),
                             kafka::ProducerSettings(spec, spec.max_message_bytes), wait);
}

}  // namespace

ReloadWatch::ReloadWatch(const Arguments& arguments, const ManifestFile& first,
                         StatusTracker& tracker, std::stop_token shutdown)
    : arguments_(arguments),
      first_(first.pipeline),
      tracker_(tracker),
      shutdown_(std::move(shutdown)),
      digest_(DigestWithSecrets(first)) {}

std::stop_token ReloadWatch::end_of_stream() const {
  const std::scoped_lock lock(mutex_);
  return end_of_stream_.get_token();
}

std::optional<ManifestFile> ReloadWatch::Take() {
  const std::scoped_lock lock(mutex_);
  if (shutdown_.stop_requested() || !waiting_) return std::nullopt;
  end_of_stream_ = std::stop_source();
  return std::exchange(waiting_, std::nullopt);
}

void ReloadWatch::OnSignal() {
  if (shutdown_.stop_requested()) return log::Info("not reloading, since the worker is stopping");
  const auto refuse = [&](const Error& error) {
    tracker_.NoteError(error);
    log::Warn("not reloading: the worker goes on with the manifest that it had");
  };
  try {
    ManifestFile manifest = LoadChecked();
    if (const std::string digest = DigestWithSecrets(manifest);
        std::exchange(digest_, digest) == digest) {
      return log::Info("not reloading, since neither the manifest nor its secrets have changed");
    }
    log::Info("reloading the manifest, once the stream has drained");
    const std::scoped_lock lock(mutex_);
    waiting_ = std::move(manifest);
    end_of_stream_.request_stop();
  } catch (const Error& error) {
    refuse(error);
  } catch (const std::exception& error) {
    refuse(Error(kInternalError, "{}", error.what()));
  }
}

// All that can be checked without a server.
ManifestFile ReloadWatch::LoadChecked() const {
  const std::string& path = arguments_.manifest;
  if (std::error_code unknown; std::filesystem::is_other(path, unknown)) {
    throw Error(kInvalidManifest, "{} is no file that can be read again. Restart the worker", path);
  }
  ManifestFile manifest = LoadManifest(path, arguments_.secrets_dir, arguments_.cluster_name);
  const Pipeline& pipeline = manifest.pipeline;
  if (std::tie(pipeline.kube_namespace, pipeline.name, pipeline.uid) !=
      std::tie(first_.kube_namespace, first_.name, first_.uid)) {
    throw Error(
        kInvalidManifest,
        "{} now names another pipeline than {}/{}. Put its metadata back, or start a worker "
        "for it",
        path, first_.kube_namespace, first_.name);
  }
  for (const SecretRef& ref : SecretRefs(pipeline)) manifest.secrets(ref);
  ManifestConnectors connectors(pipeline, manifest.secrets);
  std::ignore = Subscription(pipeline, manifest.secrets);
  std::ignore = connectors.NewFormat(pipeline);
  for (const Pipeline& one : pipeline.subscriptions) std::ignore = connectors.NewFormat(one);
  if (!arguments_.to_stdout) CheckKafkaSettings(pipeline.kafka, manifest.secrets);
  return manifest;
}

void ReloadWatch::EndStream() {
  const std::scoped_lock lock(mutex_);
  end_of_stream_.request_stop();
}

}  // namespace vastcdc::cli
