#pragma once

#include <librdkafka/rdkafka.h>

#include <string_view>

#include "common/base/error.h"

// What librdkafka's errors mean to us. Pure.
namespace vastcdc::kafka {

// For a request or a record that has failed for good.
[[nodiscard]] const Cause& CauseOf(rd_kafka_resp_err_t code);

// For an error of a connection. Null if librdkafka's own reconnecting may cure it.
[[nodiscard]] const Cause* LastingCauseOf(rd_kafka_resp_err_t code, std::string_view text);

}  // namespace vastcdc::kafka
