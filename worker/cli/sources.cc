#include "worker/cli/sources.h"

#include "common/state/source_in_effect.h"
#include "worker/cli/message_types.h"

namespace vastcdc::cli {

OneSource::OneSource(const Pipeline& whole, const SecretReader& secrets, bool to_stdout)
    : pipeline(WithOneSource(whole)), connectors(pipeline, secrets, to_stdout) {}

handover::Side OneSource::AsSide() {
  return {pipeline, connectors, connectors.Probes().inspect_tables, MessageTypesFor};
}

Sources::Sources(const Pipeline& manifest, const SecretReader& secrets, bool to_stdout)
    : first(manifest, secrets, to_stdout) {
  if (!manifest.next) return;
  next.emplace(*manifest.next, secrets, to_stdout);
  sides.emplace(handover::Sides{first.AsSide(), next->AsSide(), secrets});
}

}  // namespace vastcdc::cli
