#pragma once

#include <string>

#include "worker/cli/commands.h"
#include "worker/handover/side.h"

namespace vastcdc::cli {

struct FixedManifest {
  std::string text;  // The CdcPipeline alone: the file may also hold Secrets.
  bool is_ready = true;
};

// It logs the differences that the new manifest still has.
[[nodiscard]] FixedManifest FixHandover(const Arguments& arguments, const handover::Sides& sides,
                                        const Checkpoint& stored);

}  // namespace vastcdc::cli
