#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "worker/model/record.h"
#include "worker/sink/kafka/kafka_client.h"

namespace vastcdc::kafka {

// Gives `take` the last record with that origin near each partition's end, committed or not.
void ReadLastRecords(const Access& access, const WaitContext& wait, const std::string& topic,
                     const std::map<std::int32_t, std::int64_t>& ends, std::string_view origin,
                     const std::function<void(const Record&)>& take);

}  // namespace vastcdc::kafka
