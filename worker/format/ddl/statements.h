#pragma once

#include <vector>

#include "common/spec/canal_spec.h"
#include "worker/format/format.h"
#include "worker/format/time_zone.h"

namespace vastcdc::ddl {

// What takes a MysqlTable through the change, in order.
[[nodiscard]] std::vector<DdlStatement> StatementsOf(const SchemaChange& change,
                                                     const CanalSpec& spec, const TimeZone& zone);

}  // namespace vastcdc::ddl
