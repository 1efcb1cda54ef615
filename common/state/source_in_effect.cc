#include "common/state/source_in_effect.h"

namespace vastcdc {

bool IsOnNextSource(const Pipeline& manifest, const std::optional<Handover>& handover) {
  if (!manifest.next || !handover || !handover->switched()) return false;
  const std::string& first = manifest.source.address;
  // Either host may have been edited since.
  return first != handover->to &&
         (first == handover->from || manifest.next->source.address == handover->to);
}

Pipeline WithOneSource(Pipeline pipeline) {
  pipeline.next.reset();
  if (pipeline.request.action == RequestSpec::Action::kHandover) pipeline.request = {};
  return pipeline;
}

Pipeline PipelineInEffect(const Pipeline& manifest, const std::optional<Handover>& handover) {
  return WithOneSource(IsOnNextSource(manifest, handover) ? *manifest.next : manifest);
}

const Pipeline* FindIdleLog(const Pipeline& manifest, const std::optional<Handover>& handover) {
  if (!manifest.next || !handover || handover->released) return nullptr;
  const Pipeline* idle = IsOnNextSource(manifest, handover) ? &manifest : manifest.next.get();
  const std::string& address = handover->switched() ? handover->from : handover->to;
  return idle->source.address == address ? idle : nullptr;
}

}  // namespace vastcdc
