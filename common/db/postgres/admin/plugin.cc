#include "common/db/postgres/admin/plugin.h"

namespace vastcdc::db {

bool HidesTruncate(const Server& server, const SourceSpec& source) {
  // openGauss began to log it when publications came to have it. wal2json is not known to follow.
  return server.is_gauss() &&
         (source.plugin == kWal2json || !server.Has("pg_publication.pubtruncate"));
}

}  // namespace vastcdc::db
