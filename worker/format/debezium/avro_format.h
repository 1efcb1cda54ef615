#pragma once

#include <memory>

#include "common/spec/pipeline.h"
#include "worker/format/avro/registry.h"
#include "worker/format/format.h"

namespace vastcdc {

// The records of Debezium's connector, as Confluent's AvroConverter writes them. The subscription
// must outlive it.
//
// Only the tables of PrepareToSend get Avro. Those of Prepare get JSON with the same values, which
// is also what the decoder makes of Avro. So comparing rows registers nothing, and a topic's older
// records can have any schema, or be JSON.
[[nodiscard]] std::unique_ptr<Format> MakeDebeziumAvroFormat(
    const Pipeline& subscription, std::shared_ptr<avro::Registry> registry);

}  // namespace vastcdc
