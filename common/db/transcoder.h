#pragma once

#include <iconv.h>

#include <optional>
#include <string>
#include <string_view>

namespace vastcdc::db {

// Converts text between two character sets, for one thread.
class Converter {
 public:
  virtual ~Converter() = default;

  // Nothing if `text` is not valid, or cannot be represented. The view lasts until the next call.
  [[nodiscard]] virtual std::optional<std::string_view> Convert(std::string_view text) = 0;
};

// By iconv's tables.
class Transcoder : public Converter {
 public:
  // Throws BadEncoding if either is unknown.
  Transcoder(const std::string& from, const std::string& to);
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder() override;

  [[nodiscard]] std::optional<std::string_view> Convert(std::string_view text) override;

 private:
  iconv_t handle_;
  std::string buffer_;
};

}  // namespace vastcdc::db
