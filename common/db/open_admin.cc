#include "common/db/open_admin.h"

#include "common/db/mysql/admin/mysql_admin.h"
#include "common/db/postgres/admin/postgres_admin.h"

namespace vastcdc::db {

std::unique_ptr<SourceAdmin> OpenAdmin(const Pipeline& pipeline, const SecretReader& secrets,
                                       LoginGate& gate, const WaitContext& wait) {
  if (pipeline.source.engine == Engine::kMysql) {
    return mysql::OpenAdmin(pipeline, {pipeline.source, secrets, wait});
  }
  return OpenPostgresAdmin(pipeline, Database::Open(pipeline.source, secrets, gate, wait));
}

}  // namespace vastcdc::db
