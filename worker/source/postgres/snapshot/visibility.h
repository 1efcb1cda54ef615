#pragma once

#include <string_view>

#include "common/db/postgres/client/database.h"
#include "worker/source/snapshot_reader.h"

// A snapshot is no prefix of the stream, so each transaction has to be judged by itself.
namespace vastcdc::postgres {

// From PostgreSQL's "xmin:xmax:running,...". The commit id is the transaction's id.
[[nodiscard]] Visibility SeenByXid(std::string_view snapshot);
// From openGauss's commit sequence number, in hex. The commit id is the transaction's own.
[[nodiscard]] Visibility SeenByCsn(std::string_view csn);

// Of the session's snapshot, which it takes if the transaction has none yet.
[[nodiscard]] Visibility ReadVisibility(db::Database& database);

}  // namespace vastcdc::postgres
