#pragma once

#include <memory>
#include <set>
#include <string>

#include "common/base/wait_context.h"
#include "common/db/source_admin.h"
#include "common/spec/subscriptions.h"
#include "worker/format/format.h"
#include "worker/sink/record_sink.h"
#include "worker/sink/sink_reader.h"
#include "worker/snapshot/repair_finder.h"
#include "worker/source/source.h"
#include "worker/subscription/subscription.h"

namespace vastcdc {

// Makes the concrete parts that one pipeline's manifest asks for. Any thread may call it, and it
// must outlive what it makes.
class Connectors {
 public:
  virtual ~Connectors() = default;

  [[nodiscard]] virtual std::unique_ptr<Source> OpenSource(const WaitContext& wait) = 0;
  [[nodiscard]] virtual std::unique_ptr<db::SourceAdmin> OpenSourceAdmin(
      const WaitContext& wait) = 0;
  // Throws UnknownTimeZone.
  [[nodiscard]] virtual std::unique_ptr<const Format> NewFormat(const Pipeline& subscription) = 0;
  // Null if the manifest asks for no schema changes.
  [[nodiscard]] virtual std::unique_ptr<const SchemaChangeEncoder> NewSchemaChangeEncoder(
      const Pipeline& subscription) = 0;
  // `topics` are those that are known to be needed.
  [[nodiscard]] virtual std::unique_ptr<RecordSink> OpenRecordSink(const TopicOwners& topics,
                                                                   const WaitContext& wait) = 0;
  // Makes the topics ready. Throws for one that could not be written to, naming its subscription.
  virtual void ProbeTopics(const TopicOwners& topics, const WaitContext& wait) = 0;
  // It takes that subscription's records for its own. Null if the sink cannot be read back.
  [[nodiscard]] virtual std::unique_ptr<SinkReader> OpenSinkReader(const Pipeline& subscription,
                                                                   const WaitContext& wait) = 0;
  // For a resync. The format must outlive these.
  [[nodiscard]] virtual std::unique_ptr<snapshot::RepairFinder> NewRepairFinder(
      const Subscription& subscription, const Format& format, const WaitContext& wait) = 0;
  [[nodiscard]] virtual std::unique_ptr<snapshot::RowFormatter> NewRowFormatter(
      const Subscription& subscription, const Format& format,
      std::shared_ptr<const TableSchema> schema) = 0;
};

}  // namespace vastcdc
