#pragma once

#include "common/base/setup_script.h"
#include "common/db/postgres/admin/statements.h"

namespace vastcdc::db {

// What to ask of the DBA. It connects to nothing.
[[nodiscard]] SetupScript WriteSetupScript(const Pipeline& pipeline, Family family);

}  // namespace vastcdc::db
