#pragma once

#include "common/db/activity.h"
#include "common/db/mysql/client/connection.h"

namespace vastcdc::mysql {

// The binlog gets a transaction whole at its commit, so one that is open holds up only itself.
[[nodiscard]] db::Activity ReadActivity(Connection& session);

}  // namespace vastcdc::mysql
