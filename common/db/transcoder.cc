#include "common/db/transcoder.h"

#include <cstdint>

#include "common/db/causes.h"

namespace vastcdc::db {

Transcoder::Transcoder(const std::string& from, const std::string& to)
    : handle_(iconv_open(to.c_str(), from.c_str())) {
  if (reinterpret_cast<std::intptr_t>(handle_) == -1) {
    throw Error(kBadEncoding,
                "there is no conversion from {} to {}; `iconv --list` gives the names", from, to);
  }
}

Transcoder::~Transcoder() { iconv_close(handle_); }

std::optional<std::string_view> Transcoder::Convert(std::string_view text) {
  constexpr std::size_t kMaxGrowth = 4;
  buffer_.resize(text.size() * kMaxGrowth);
  // iconv does not write to its input.
  char* in = const_cast<char*>(text.begin());
  char* out = buffer_.data();
  std::size_t in_left = text.size();
  std::size_t out_left = buffer_.size();
  if (in_left > 0 && iconv(handle_, &in, &in_left, &out, &out_left) != 0) return std::nullopt;
  return std::string_view(buffer_.data(), out);
}

}  // namespace vastcdc::db
