#pragma once

#include "common/base/error.h"
#include "common/db/postgres/client/database.h"

namespace vastcdc::db {

// A missing slot, a missing publication and an invalidated slot share their SQLSTATEs with other
// errors, so the catalog has to tell them apart. `error` is from starting or reading the slot's
// stream. It comes back as it is if it has a cause already, or the catalog shows none.
[[nodiscard]] Error ExplainStreamFailure(const Error& error, Database& database,
                                         const SourceSpec& source);

}  // namespace vastcdc::db
