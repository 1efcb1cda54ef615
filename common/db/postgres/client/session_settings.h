#pragma once

#include <map>
#include <string>

#include "common/db/postgres/client/server.h"

// What our connections set, so that no default of the server, the database or the role changes
// what they do. Each needs only `Server::settings`.
namespace vastcdc::db {

using Settings = std::map<std::string, std::string>;

// Statements mean what they mean on PostgreSQL, and the session is not ended for its age.
[[nodiscard]] Settings SqlSettings(const Server& server);
// Values come in the one form that we parse.
[[nodiscard]] Settings ValueSettings(const Server& server);
// All of the above, and decoding a transaction may take any time.
[[nodiscard]] Settings ReplicationSettings(const Server& server);

}  // namespace vastcdc::db
