#pragma once

#include "common/db/database.h"
#include "common/db/server.h"

namespace vastcdc::db {

// Throws if the server's settings rule out streaming, or would make commits wait for us.
void CheckServer(const Server& server);

struct SystemFacts {
  std::string system_id;
  std::uint32_t timeline = 0;
};

// Succeeding also proves the replication port, the pg_hba line and the role's right.
[[nodiscard]] SystemFacts IdentifySystem(Connection& replication);

// All the checks that change nothing and need no table.
void Preflight(Database& database);

}  // namespace vastcdc::db
