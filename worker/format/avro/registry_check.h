#pragma once

#include "common/base/checklist.h"
#include "common/spec/pipeline.h"

namespace vastcdc::avro {

// For a pipeline that has a registry. False if that does not answer, or refuses the login.
bool CheckRegistry(Checklist& list, const Pipeline& pipeline, const SecretReader& secrets);

}  // namespace vastcdc::avro
