#pragma once

#include <set>
#include <string>
#include <vector>

#include "common/spec/pipeline.h"
#include "worker/format/format.h"

namespace vastcdc {

// The topics that a subscription's records go to besides the tables'.
[[nodiscard]] inline std::set<std::string> SideTopics(const Pipeline& pipeline,
                                                      const Format& format) {
  const std::vector<std::string> of_format = format.side_topics();
  std::set<std::string> topics(of_format.begin(), of_format.end());
  if (pipeline.dead_letters) topics.insert(pipeline.kafka.dead_letter_topic);
  const std::string& schema_changes = pipeline.kafka.schema_change_topic;
  if (!schema_changes.empty()) topics.insert(schema_changes);
  return topics;
}

}  // namespace vastcdc
