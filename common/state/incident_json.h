#pragma once

#include <nlohmann/json.hpp>

#include "common/kube/encoding.h"
#include "common/state/checkpoint.h"

namespace vastcdc {

// As a pipeline's status shows it. The caller links common/kube.
[[nodiscard]] inline nlohmann::json IncidentJson(const Incident& incident) {
  return {{"reason", incident.reason},
          {"message", incident.message},
          {"time", kube::FormatTime(incident.time)}};
}

}  // namespace vastcdc
