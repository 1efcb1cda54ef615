#include "common/base/bytes.h"

#include "common/base/error.h"

namespace vastcdc {

std::string_view ByteReader::TakeString() {
  const std::size_t length = rest_.find('\0');
  if (length == std::string_view::npos) ThrowCutShort(rest_.size() + 1);
  return Take(length + 1).substr(0, length);
}

void ByteReader::ExpectEnd() const {
  if (!rest_.empty()) throw Error(kBadMessage, "{} has {} bytes too many", what_, rest_.size());
}

void ByteReader::ThrowCutShort(std::size_t wanted) const {
  throw Error(kBadMessage, "{} is cut short: {} more bytes were expected, and {} are left", what_,
              wanted, rest_.size());
}

}  // namespace vastcdc
