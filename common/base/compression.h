#pragma once

#include <optional>
#include <string>
#include <string_view>

// One Zstandard frame.
namespace vastcdc {

[[nodiscard]] std::string Compress(std::string_view bytes);
// Nothing if the frame is damaged, or would give more than `limit` bytes.
[[nodiscard]] std::optional<std::string> Decompress(std::string_view frame, std::size_t limit);

}  // namespace vastcdc
