#pragma once

#include <optional>

#include "worker/cli/connectors.h"
#include "worker/handover/side.h"

namespace vastcdc::cli {

// The pipeline on one source, with its connectors.
struct OneSource {
  OneSource(const Pipeline& whole, const SecretReader& secrets, bool to_stdout);

  [[nodiscard]] handover::Side AsSide();

  const Pipeline pipeline;
  ManifestConnectors connectors;
};

// A manifest's source, and its nextSource if it has one.
struct Sources {
  Sources(const Pipeline& manifest, const SecretReader& secrets, bool to_stdout = false);

  OneSource first;
  std::optional<OneSource> next;
  std::optional<handover::Sides> sides;
};

}  // namespace vastcdc::cli
