#pragma once

#include <functional>
#include <set>
#include <string>

#include "common/base/checklist.h"
#include "common/spec/pipeline.h"
#include "worker/checkpoint/store.h"
#include "worker/pipeline/connectors.h"
#include "worker/source/inspected_table.h"

namespace vastcdc::check {

// What a check needs of the concrete source, sink and store, and a running pipeline does not.
struct Probes {
  // For an error of Connectors::OpenSourceAdmin.
  std::function<Problem(const Error&)> explain_login;
  std::function<InspectedTables(const std::map<TableId, TableName>&)> inspect_tables;
  // Throws CheckpointDamaged.
  std::function<void(const std::string&)> check_source_state;
  // It is given the subscriptions' topics.
  std::function<void(Checklist&, TopicOwners, const WaitContext&)> check_sink;
  // If there is one, it throws unless a worker could write its checkpoint.
  std::function<void()> check_state_dir;
  // If the pipeline has a schema registry. False if it is of no use to ask that about the tables.
  std::function<bool(Checklist&)> check_registry;
};

// Tests all that the pipeline needs of its source and its sink, and changes nothing.
[[nodiscard]] Checklist CheckPipeline(const Pipeline& pipeline, const SecretReader& secrets,
                                      Connectors& connectors, CheckpointStore& store,
                                      const Probes& probes);

}  // namespace vastcdc::check
