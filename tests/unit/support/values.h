#pragma once

#include "worker/model/change.h"

namespace vastcdc {

inline Value Text(std::string_view text) { return {Value::State::kText, text}; }

}  // namespace vastcdc
