#pragma once

#include <cstdint>
#include <string_view>

namespace vastcdc::mysql {

// The CRC-32 that an event ends in.
[[nodiscard]] std::uint32_t EventChecksum(std::string_view bytes);

}  // namespace vastcdc::mysql
