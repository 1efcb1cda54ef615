#pragma once

#include <memory>

#include "common/base/wait_context.h"
#include "common/db/postgres/client/login_gate.h"
#include "common/db/source_admin.h"
#include "common/spec/pipeline.h"

namespace vastcdc::db {

// For the pipeline's engine. The pipeline and the gate must outlive it.
[[nodiscard]] std::unique_ptr<SourceAdmin> OpenAdmin(const Pipeline& pipeline,
                                                     const SecretReader& secrets, LoginGate& gate,
                                                     const WaitContext& wait);

}  // namespace vastcdc::db
