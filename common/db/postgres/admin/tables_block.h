#pragma once

#include "common/db/postgres/admin/statements.h"

namespace vastcdc::db {

// The setup script's DO block. The manifest has only patterns, so the server finds the tables, lets
// the role read them, sets their replica identity and publishes them. It can be run again.
[[nodiscard]] Fix TablesBlock(const Pipeline& pipeline, Family family);

}  // namespace vastcdc::db
