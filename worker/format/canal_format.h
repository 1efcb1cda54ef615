#pragma once

#include <memory>
#include <string>

#include "worker/format/format.h"

namespace vastcdc {

// Canal's flat JSON message, one row each; docs/formats.md describes it.
// `time_zone` is an IANA name or an offset such as "+08:00". Throws UnknownTimeZone.
[[nodiscard]] std::unique_ptr<Format> MakeCanalFormat(const std::string& time_zone);

}  // namespace vastcdc
