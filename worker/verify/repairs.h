#pragma once

#include <memory>

#include "common/base/wait_context.h"
#include "common/spec/pipeline.h"
#include "worker/format/format.h"
#include "worker/sink/sink_reader.h"
#include "worker/snapshot/repair_finder.h"
#include "worker/subscription/subscription.h"

// The comparison of tables with topics, as a resync uses it. The pipeline and the format must
// outlive what is made here, which shares no mutable state with a sink.
namespace vastcdc::verify {

// Without `topics`, all records count as expired.
[[nodiscard]] std::unique_ptr<snapshot::RepairFinder> NewRepairFinder(
    const Pipeline& pipeline, Subscription subscription, const Format& format,
    std::unique_ptr<SinkReader> topics, WaitContext wait);

// Throws RuleMismatch.
[[nodiscard]] std::unique_ptr<snapshot::RowFormatter> NewRowFormatter(
    const Subscription& subscription, const Format& format,
    std::shared_ptr<const TableSchema> schema);

}  // namespace vastcdc::verify
