#pragma once

#include <string>
#include <string_view>

namespace vastcdc {

// Appends the flat message that says what a packet of MakePacketLayout says, as far as a decoder
// cares. False if the bytes are no such packet.
[[nodiscard]] bool FlattenPacket(std::string_view bytes, std::string& out);

}  // namespace vastcdc
