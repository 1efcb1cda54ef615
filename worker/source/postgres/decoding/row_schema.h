#pragma once

#include <cstdint>

#include "worker/source/postgres/decoding/relation.h"
#include "worker/source/postgres/decoding/row_checker.h"

namespace vastcdc::postgres {

// Checks a row by the key, labels and NOT NULL of its own time, which today's catalog may have
// lost. The relation must have a schema, and is left with the row's. `xid` is that of the row's
// transaction, or zero if the stream has not told it.
[[nodiscard]] const Change& CheckByOwnSchema(RowChecker& checker, const RowMessage& row,
                                             Relation& relation, TableCatalog& catalog,
                                             std::uint64_t xid);

}  // namespace vastcdc::postgres
