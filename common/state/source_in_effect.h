#pragma once

#include <optional>

#include "common/spec/pipeline.h"
#include "common/state/checkpoint.h"

// Which of a manifest's two sources the stream reads. Only the checkpoint can tell.
namespace vastcdc {

// Whether the stream has been handed over, and nextSource has not been moved to source yet.
[[nodiscard]] bool IsOnNextSource(const Pipeline& manifest,
                                  const std::optional<Handover>& handover);

// The pipeline as an attempt runs it: with one source, and without a request for a Handover.
[[nodiscard]] Pipeline WithOneSource(Pipeline pipeline);
[[nodiscard]] Pipeline PipelineInEffect(const Pipeline& manifest,
                                        const std::optional<Handover>& handover);

// The pipeline of the source that is not in effect, if a handover may have left a log there. It
// borrows from the manifest, and is null otherwise.
[[nodiscard]] const Pipeline* FindIdleLog(const Pipeline& manifest,
                                          const std::optional<Handover>& handover);

}  // namespace vastcdc
