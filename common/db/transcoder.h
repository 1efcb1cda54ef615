#pragma once

#include <iconv.h>

#include <optional>
#include <string>
#include <string_view>

namespace vastcdc::db {

// Converts text between two character sets, for one thread.
class Transcoder {
 public:
  // Throws BadEncoding if either is unknown.
  Transcoder(const std::string& from, const std::string& to);
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder();

  // Nothing if `text` is not valid, or cannot be represented. The view lasts until the next call.
  [[nodiscard]] std::optional<std::string_view> Convert(std::string_view text);

 private:
  iconv_t handle_;
  std::string buffer_;
};

}  // namespace vastcdc::db
