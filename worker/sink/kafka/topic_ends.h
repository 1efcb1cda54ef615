#pragma once

#include "worker/sink/kafka/kafka_client.h"
#include "worker/sink/sink_reader.h"

namespace vastcdc::kafka {

// As SinkReader::EndsOf, with a consumer.
[[nodiscard]] TopicEnds AskEnds(const Client& client, const std::set<std::string>& topics);

}  // namespace vastcdc::kafka
