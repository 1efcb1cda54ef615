#include "common/base/compression.h"

#include <zstd.h>

#include "common/base/error.h"

namespace vastcdc {

std::string Compress(std::string_view bytes) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size =
      ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) throw Error(kInternalError, "zstd: {}", ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

std::optional<std::string> Decompress(std::string_view frame, std::size_t limit) {
  // Its codes for errors are above any limit.
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > limit) return std::nullopt;
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size()) != size) {
    return std::nullopt;
  }
  return bytes;
}

}  // namespace vastcdc
