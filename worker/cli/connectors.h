#pragma once

#include "common/db/postgres/client/login_gate.h"
#include "worker/check/check.h"
#include "worker/pipeline/connectors.h"

namespace vastcdc::cli {

// The source, format and sink that a manifest names.
class ManifestConnectors : public Connectors {
 public:
  // The pipeline must outlive it. With `to_stdout`, records go there instead of to Kafka.
  ManifestConnectors(const Pipeline& pipeline, SecretReader secrets, bool to_stdout = false)
      : pipeline_(pipeline), secrets_(std::move(secrets)), to_stdout_(to_stdout) {}

  std::unique_ptr<Source> OpenSource(const WaitContext& wait) override;
  std::unique_ptr<db::SourceAdmin> OpenSourceAdmin(const WaitContext& wait) override;
  std::unique_ptr<const Format> NewFormat(const Pipeline& subscription) override;
  std::unique_ptr<const SchemaChangeEncoder> NewSchemaChangeEncoder(
      const Pipeline& subscription) override;
  std::unique_ptr<RecordSink> OpenRecordSink(const TopicOwners& topics,
                                             const WaitContext& wait) override;
  void ProbeTopics(const TopicOwners& topics, const WaitContext& wait) override;
  std::unique_ptr<SinkReader> OpenSinkReader(const Pipeline& subscription,
                                             const WaitContext& wait) override;
  std::unique_ptr<snapshot::RepairFinder> NewRepairFinder(const Subscription& subscription,
                                                          const Format& format,
                                                          const WaitContext& wait) override;
  std::unique_ptr<snapshot::RowFormatter> NewRowFormatter(
      const Subscription& subscription, const Format& format,
      std::shared_ptr<const TableSchema> schema) override;

  // All but the probe of the state folder.
  [[nodiscard]] check::Probes Probes();

 private:
  const Pipeline& pipeline_;
  const SecretReader secrets_;
  const bool to_stdout_;
  db::LoginGate login_gate_;
};

}  // namespace vastcdc::cli
