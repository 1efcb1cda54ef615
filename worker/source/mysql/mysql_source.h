#pragma once

#include <memory>

#include "common/db/mysql/client/server.h"
#include "worker/source/source.h"

namespace vastcdc::mysql {

// MySQL or MariaDB. The pipeline must outlive it. Throws if the server's settings would lose
// changes.
[[nodiscard]] std::unique_ptr<Source> OpenSource(const Pipeline& pipeline,
                                                 const SecretReader& secrets,
                                                 const WaitContext& wait);

}  // namespace vastcdc::mysql
